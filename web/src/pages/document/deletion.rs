//! Asks before deleting a document, and again if others refer to it.

use docschema_core::json::Document;
use docschema_web_model::route::Page;
use leptos::prelude::*;

use super::related::Related;
use super::saving::Stored;
use crate::bucket::Bucket;
use crate::navigation;
use crate::task::Task;
use crate::ui::{Tone, notice, toast};

#[component]
pub fn Deletion(bucket: Bucket, key: String, stored: Stored) -> impl IntoView {
    let Stored { document, revision, .. } = stored;
    let (loaded, text) = (untrack(|| bucket.loaded()), document.to_string());
    let schema = Document::parse(text.as_bytes()).ok().and_then(|document| {
        loaded.catalog.tags(&document).schema_name(loaded.catalog.settings()).map(str::to_owned)
    });
    let task = Task::new();
    // It stays so while the forced deletion is under way.
    let is_referred_to = Memo::new(move |was: Option<&bool>| {
        was == Some(&true) || task.problem.get().is_some_and(|problem| problem.status == 409)
    });
    let own = key.clone();
    let referrers = move || {
        let (schema, key) = (schema.clone().filter(|_| is_referred_to.get())?, own.clone());
        let advice = "Their keys would lead nowhere.";
        Some(view! {
            {notice(Tone::Bad, "Other documents refer to it", advice)}
            <Related bucket schema key referrers=true />
        })
    };
    let delete = move |_| {
        let done = format!("Deleted {key}");
        let request = bucket.client().delete(key.clone(), revision.clone(), is_referred_to.get());
        task.start(request, move |()| {
            toast(Tone::Good, done);
            navigation::go(&bucket.route(Page::DOCUMENTS));
        });
    };
    view! {
        <p>"This cannot be undone."</p>
        {referrers}
        <div hidden=move || task.problem.get().is_some_and(|it| it.status == 409)>{task.status()}</div>
        <footer>
            <button
                type="button"
                class="primary danger"
                disabled=move || task.is_running()
                on:click=delete
            >
                {move || if is_referred_to.get() { "Delete anyway" } else { "Delete" }}
            </button>
        </footer>
    }
}
