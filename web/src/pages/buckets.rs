//! The first page: the store's buckets.

use docschema_web_model::route::{Page, Route};
use leptos::prelude::*;

use crate::client::{self, Client};
use crate::fetched::Fetched;
use crate::navigation;
use crate::task::Task;
use crate::ui::controls::NameForm;
use crate::ui::{Dialog, empty, heading, icon};

#[component]
pub fn Buckets() -> impl IntoView {
    let names = Fetched::new(|| async { Ok(client::buckets().await?.buckets) });
    let (naming, creating) = (RwSignal::new(false), Task::new());
    let create = move |name: String| {
        let route = Route::Bucket(name.clone(), Page::Overview);
        creating.start(Client(name).create(), move |()| navigation::go(&route));
    };
    let new_bucket = view! {
        <div class="actions">
            <button type="button" class="primary" on:click=move |_| naming.set(true)>
                {icon("plus")}
                "New bucket"
            </button>
        </div>
    };
    let card = |name: &String| {
        let href = Route::Bucket(name.clone(), Page::Overview).href();
        view! {
            <li>
                <a href=href>
                    {icon("database")}
                    <span class="name">{name.clone()}</span>
                    {icon("arrow")}
                </a>
            </li>
        }
    };
    let listed = names.show(move |names| {
        if names.is_empty() {
            let advice = "A bucket holds documents, together with the schemas that describe them.";
            return empty("database", "No buckets yet", advice, ().into_any());
        }
        view! { <ul class="buckets">{names.iter().map(card).collect_view()}</ul> }.into_any()
    });
    view! {
        {heading("Buckets".into(), new_bucket.into_any())}
        <div class="page">
            <div class="welcome">
                <h2>"Change a schema without breaking anyone"</h2>
                <p>
                    "Before you publish, you see a proof that the change is safe, or a document it breaks and how many stored ones it affects."
                </p>
            </div>
            {listed}
        </div>
        <Dialog open=naming title="New bucket">
            <NameForm label="Bucket name" example="inventory" task=creating create />
        </Dialog>
    }
}
