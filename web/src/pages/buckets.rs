//! The first page: the store's buckets.

use docschema_web_model::route::{Page, Route};
use leptos::prelude::*;

use crate::client::{self, Client};
use crate::navigation;
use crate::task::Task;
use crate::ui::controls::NameForm;
use crate::ui::{Dialog, empty, heading, icon, loading};

#[component]
pub fn Buckets() -> impl IntoView {
    let (names, task) = (RwSignal::new(None::<Vec<String>>), Task::new());
    let load = move || task.start(client::buckets(), move |listed| names.set(Some(listed)));
    load();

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
    let card = |name: String| {
        let href = Route::Bucket(name.clone(), Page::Overview).href();
        view! {
            <li>
                <a href=href>
                    {icon("database")}
                    <span class="name">{name}</span>
                    {icon("arrow")}
                </a>
            </li>
        }
    };
    let listed = move || match names.get() {
        None => loading(task, load),
        Some(names) if names.is_empty() => {
            let advice = "A bucket holds documents, together with the schemas that describe them.";
            empty("database", "No buckets yet", advice, ().into_any())
        }
        Some(names) => {
            view! { <ul class="buckets">{names.into_iter().map(card).collect_view()}</ul> }
                .into_any()
        }
    };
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
