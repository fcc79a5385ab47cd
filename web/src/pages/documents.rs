//! A bucket's documents, a page at a time, each with its validity.

use docschema_api::{DocumentPage, ListedDocument};
use docschema_core::json::Document;
use docschema_core::schema::ENVELOPE_FIELDS;
use docschema_web_model::analysis::{Examine, Validity};
use docschema_web_model::kind::Kind;
use docschema_web_model::route::{Page, Route, Tab};
use leptos::prelude::*;
use serde_json::{Map, Value};

use super::document::validity_badge;
use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::fetched::Fetched;
use crate::navigation;
use crate::ui::controls::{Menu, options};
use crate::ui::{count, empty, heading, icon};

const PAGE_SIZE: usize = 50;
const PREVIEW_FIELDS: usize = 5;
const PREVIEW_LETTERS: usize = 40;

#[component]
pub fn Documents(bucket: Bucket) -> impl IntoView {
    let query = Memo::new(|_| match navigation::current() {
        Route::Bucket(_, Page::Documents { schema, after }) => (schema, after),
        _ => (None, None),
    });
    let page = Fetched::new(move || {
        let (schema, after) = query.get();
        bucket.client().documents(schema, after, PAGE_SIZE)
    });
    let analysis = analyse(Some(bucket), move || {
        Some(Examine(page.get()?.documents.iter().map(|it| it.document.get().to_owned()).collect()))
    });

    let at =
        move |after: Option<String>| bucket.href(Page::Documents { schema: query.get().0, after });
    let next_page = move |after: String| {
        view! { <a class="button" href=at(Some(after))>"Next page"{icon("arrow")}</a> }
    };
    let table = move |page: &DocumentPage| {
        let rows = page.documents.iter().enumerate().map(|(index, listed)| {
            row(bucket, listed, Signal::derive(move || analysis.answer.get()?.get(index).cloned()))
        });
        view! {
            <table class="card documents">
                <thead>
                    <tr><th>"Key"</th><th>"Schema"</th><th>"Validity"</th><th>"Content"</th></tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
            <nav class="paging" aria-label="Pages">
                <p class="muted">
                    {count(page.documents.len() as u64, "document")}
                    " on this page"
                </p>
                {query.get().1.map(|_| view! { <a class="button" href=at(None)>"First page"</a> })}
                {page.next.clone().map(next_page)}
            </nav>
        }
        .into_any()
    };
    let content = page.show(move |page| {
        if !page.documents.is_empty() || page.next.is_some() || query.read().1.is_some() {
            return table(page);
        }
        let advice = "Add one with a schema's form, or load a file with docschema import.";
        empty("files", "No documents here", advice, ().into_any())
    });
    let filter = move |schema: String| {
        let schema = Some(schema).filter(|name| !name.is_empty());
        navigation::go(&bucket.route(Page::Documents { schema, after: None }));
    };
    let add = move |schema: String| {
        view! {
            <a class="button primary" href=bucket.schema_href(&schema, Tab::Form)>
                {icon("plus")}
                "New document"
            </a>
        }
    };
    let actions = view! {
        <div class="actions">
            <label class="inline">"Schema"
                <Menu options=Signal::derive(move || options("All", bucket.schema_names()))
                    value=Signal::derive(move || query.get().0.unwrap_or_default()) choose=filter />
            </label>
            {move || query.get().0.map(add)}
        </div>
    };
    view! {
        {heading("Documents".into(), actions.into_any())}
        <div class="page wide">{content}</div>
    }
}

fn row(bucket: Bucket, listed: &ListedDocument, validity: Signal<Option<Validity>>) -> AnyView {
    let (text, loaded) = (listed.document.get(), bucket.loaded());
    let document = Document::parse(text.as_bytes());
    let tags = document.as_ref().map(|it| loaded.catalog.tags(it)).unwrap_or_default();
    let schema = tags.schema_name(loaded.catalog.settings()).map(str::to_owned);
    let members: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
    let data = members.iter().filter(|(name, _)| !ENVELOPE_FIELDS.contains(&name.as_str()));
    let preview = data.take(PREVIEW_FIELDS).map(|(name, value)| {
        let value: String = Kind::Text.write(value).chars().take(PREVIEW_LETTERS).collect();
        view! { <span class="muted">{name.clone()}</span><span>{value}</span> }
    });
    view! {
        <tr>
            <th scope="row">{bucket.document_link(listed.key.clone())}</th>
            <td>
                {schema}
                " "
                <span class="muted">{tags.version.as_deref().map(str::to_owned)}</span>
            </td>
            <td>{move || validity.get().as_ref().map(validity_badge)}</td>
            <td class="preview">{preview.collect_view()}</td>
        </tr>
    }
    .into_any()
}
