//! One module for each view that has an address.

mod buckets;
mod compare;
mod document;
mod documents;
mod editor;
mod history;
mod overview;
mod sign_in;

use docschema_web_model::route::Tab;
use leptos::prelude::*;

pub use buckets::Buckets;
pub use compare::Compare;
pub use document::StoredDocument;
pub use documents::Documents;
pub use overview::Overview;
pub use sign_in::SignIn;

use crate::bucket::Bucket;
use crate::ui::{Tone, badge, empty, heading};

#[component]
pub fn SchemaPage(bucket: Bucket, name: String, tab: Tab) -> impl IntoView {
    match (tab, bucket.current(&name)) {
        (Tab::Edit, _) => view! { <editor::Editor bucket name /> }.into_any(),
        (_, None) => not_found(&format!("The bucket has no published schema named {name}.")),
        (Tab::History { .. }, _) => view! { <history::History bucket name /> }.into_any(),
        (Tab::Form, Some(release)) => view! { <document::NewDocument bucket release /> }.into_any(),
    }
}

pub fn not_found(cause: &str) -> AnyView {
    let home = view! { <a class="button" href="/">"See the buckets"</a> }.into_any();
    (heading("Not found".into(), ().into_any()), empty("search", "Nothing here", cause, home))
        .into_any()
}

/// The heading that a schema's views share, with the actions of the open one.
fn schema_heading(bucket: Bucket, name: &str, open: &Tab, actions: AnyView) -> AnyView {
    let (own, open) = (name.to_owned(), open.clone());
    let published = move || {
        let Some(release) = bucket.current(&own) else {
            return badge(Tone::Caution, "unpublished");
        };
        let tabs = [(Tab::Edit, "Edit"), (Tab::HISTORY, "History"), (Tab::Form, "New document")];
        let links = tabs.map(|(tab, label)| {
            let current = (tab == open).then_some("page");
            view! { <a href=bucket.schema_href(&own, tab) aria-current=current>{label}</a> }
        });
        let version = badge(Tone::Plain, release.version.to_string());
        view! { {version}<nav class="tabs" aria-label="Views of the schema">{links}</nav> }
            .into_any()
    };
    heading(name.to_owned(), view! { {published}<div class="actions">{actions}</div> }.into_any())
}
