//! Asks before deleting a document, and again if others refer to it.

use docschema_web_model::route::Page;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::navigation;
use crate::task::Task;
use crate::ui::{Tone, toast};

#[component]
pub fn Deletion(bucket: Bucket, key: String, revision: String) -> impl IntoView {
    let task = Task::new();
    let is_referred_to = move || task.problem.get().is_some_and(|problem| problem.status == 409);
    let delete = move |_| {
        let done = format!("Deleted {key}");
        let request = bucket.client().delete(key.clone(), revision.clone(), is_referred_to());
        task.start(request, move |()| {
            toast(Tone::Good, done);
            navigation::go(&bucket.route(Page::DOCUMENTS));
        });
    };
    view! {
        <p>"This cannot be undone."</p>
        {task.status()}
        <footer>
            <button
                type="button"
                class="primary danger"
                disabled=move || task.is_running()
                on:click=delete
            >
                {move || if is_referred_to() { "Delete anyway" } else { "Delete" }}
            </button>
        </footer>
    }
}
