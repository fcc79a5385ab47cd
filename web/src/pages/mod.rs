//! One module for each view that has an address.

mod buckets;
mod compare;
mod document;
mod documents;
mod editor;
mod fields;
mod fix;
mod history;
mod lineage;
mod load;
mod migration;
mod overview;
mod sign_in;
mod storage;
mod usage;

use docschema_core::select::Search;
use docschema_core::version::Version;
use docschema_web_model::draft::{Origin, SavedDraft};
use docschema_web_model::edit::retitle;
use docschema_web_model::route::{Page, Tab};
use leptos::prelude::*;
use wasm_split_helpers::wasm_split;

pub use sign_in::SignIn;

use crate::bucket::Bucket;
use crate::kept::Kept;
use crate::navigation;
use crate::parts::{Part, lazy, part};
use crate::ui::text::with_editor;
use crate::ui::{Tone, badge, confirm, empty, heading};

pub fn page(bucket: Bucket, page: Page) -> AnyView {
    match page {
        Page::Overview => lazy(move || overview(bucket)),
        Page::Schema(name, Tab::Edit) => lazy(move || with_editor(editor(bucket, name.clone()))),
        Page::Schema(name, _) if bucket.current(&name).is_none() => {
            not_found(&format!("The bucket has no published schema named {name}."))
        }
        Page::Schema(name, Tab::History { .. }) => lazy(move || history(bucket, name.clone())),
        Page::Schema(name, Tab::Form) => lazy(move || schema_form(bucket, name.clone())),
        Page::Schema(name, Tab::Lineage) => lazy(move || lineage(bucket, name.clone())),
        Page::Schema(name, Tab::Migration) => lazy(move || migrations(bucket, name.clone())),
        Page::Schema(name, Tab::Usage) => lazy(move || use_in_app(bucket, name.clone())),
        Page::Fields { .. } => lazy(move || fields(bucket)),
        Page::Storage { name } => lazy(move || savings(bucket, name.clone())),
        Page::LayoutForm(id) => lazy(move || layout_form(bucket, id.clone())),
        Page::Documents(..) => lazy(move || documents(bucket)),
        Page::Fix(search) => lazy(move || fix(bucket, search.clone())),
        Page::Load => lazy(move || load(bucket)),
        Page::Document(key) => lazy(move || stored_document(bucket, key.clone())),
    }
}

#[wasm_split(overview, fallible)]
fn overview(bucket: Bucket) -> Part {
    part(move || view! { <overview::Overview bucket /> })
}

#[wasm_split(overview, fallible)]
pub fn buckets() -> Part {
    part(|| view! { <buckets::Buckets /> })
}

#[wasm_split(editor, fallible)]
fn editor(bucket: Bucket, name: String) -> Part {
    part(move || view! { <editor::Editor bucket name=name.clone() /> })
}

#[wasm_split(versions, fallible)]
pub fn compare() -> Part {
    part(|| view! { <compare::Compare /> })
}

#[wasm_split(versions, fallible)]
fn history(bucket: Bucket, name: String) -> Part {
    part(move || view! { <history::History bucket name=name.clone() /> })
}

#[wasm_split(documents, fallible)]
fn schema_form(bucket: Bucket, name: String) -> Part {
    let form = move |release| view! { <document::SchemaForm bucket release /> };
    part(move || bucket.current(&name).map(form))
}

#[wasm_split(documents, fallible)]
fn documents(bucket: Bucket) -> Part {
    part(move || view! { <documents::Documents bucket /> })
}

#[wasm_split(data, fallible)]
fn fix(bucket: Bucket, search: Search) -> Part {
    part(move || view! { <fix::Fix bucket search=search.clone() /> })
}

#[wasm_split(data, fallible)]
fn load(bucket: Bucket) -> Part {
    part(move || view! { <load::Load bucket /> })
}

#[wasm_split(documents, fallible)]
fn stored_document(bucket: Bucket, key: String) -> Part {
    part(move || view! { <document::StoredDocument bucket key=key.clone() /> })
}

#[wasm_split(documents, fallible)]
fn layout_form(bucket: Bucket, id: String) -> Part {
    part(move || view! { <document::LayoutForm bucket id=id.clone() /> })
}

#[wasm_split(versions, fallible)]
fn lineage(bucket: Bucket, name: String) -> Part {
    part(move || view! { <lineage::FieldLineage bucket name=name.clone() /> })
}

#[wasm_split(publishing, fallible)]
fn migrations(bucket: Bucket, name: String) -> Part {
    part(move || view! { <migration::Migrations bucket name=name.clone() /> })
}

#[wasm_split(usage, fallible)]
fn use_in_app(bucket: Bucket, name: String) -> Part {
    part(move || view! { <usage::UseInApp bucket name=name.clone() /> })
}

#[wasm_split(surveys, fallible)]
fn fields(bucket: Bucket) -> Part {
    part(move || view! { <fields::Fields bucket /> })
}

#[wasm_split(surveys, fallible)]
fn savings(bucket: Bucket, name: Option<String>) -> Part {
    part(move || view! { <storage::Storage bucket name=name.clone() /> })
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
        let tabs = [
            (Tab::Edit, "Edit"),
            (Tab::HISTORY, "History"),
            (Tab::Lineage, "Lineage"),
            (Tab::Migration, "Rollout"),
            (Tab::Form, "New document"),
            (Tab::Usage, "Use in your app"),
        ];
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

/// Makes `text` the draft of a schema, and goes to it.
fn open_as_draft(bucket: Bucket, name: String, text: &str) {
    let question = format!("Replace your unpublished draft of {name}?");
    let kept = Kept::draft(&bucket.name(), &name);
    if kept.open::<SavedDraft>().is_some() && !confirm(&question) {
        return;
    }
    let base = bucket.current(&name).map(|release| release.version);
    let text = retitle(text, &base.unwrap_or(Version::FIRST).title(&name));
    if kept.keep(Some(&SavedDraft { text, origin: Origin::new(base), ..SavedDraft::default() })) {
        navigation::go(&bucket.route(Page::Schema(name, Tab::Edit)));
    }
}
