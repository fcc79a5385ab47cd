//! The first page: the whole database, bucket by bucket.

mod adopt;
mod health;
mod references;
mod table;

use docschema_web_model::route::{Page, Route};
use leptos::prelude::*;

use crate::client::{self, Client};
use crate::fetched::Fetched;
use crate::navigation;
use crate::task::Task;
use crate::ui::controls::NameForm;
use crate::ui::{Dialog, empty, heading, icon};
use health::Survey;

#[component]
pub fn Buckets() -> impl IntoView {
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
    let listed = Fetched::new(client::buckets).show(|found| {
        if found.buckets.is_empty() {
            let advice = "A bucket holds documents, together with the schemas that describe them.";
            return empty("database", "No buckets yet", advice, ().into_any());
        }
        untrack(|| database(Survey::new(found.clone())))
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

fn database(survey: Survey) -> AnyView {
    let adopted = Trigger::new();
    view! {
        <section aria-label="Health" aria-busy=move || survey.task.is_running().to_string()>
            <header>
                <h2 class="grow">"The whole database"</h2>
                <adopt::AdoptAll survey adopted />
                <button
                    type="button"
                    disabled=move || survey.task.is_running()
                    on:click=move |_| survey.audit_all()
                >
                    "Audit all buckets"
                </button>
            </header>
            {survey.task.status()}
            {move || table::totals(survey)}
            {table::buckets(survey)}
        </section>
        <references::References survey adopted />
    }
    .into_any()
}
