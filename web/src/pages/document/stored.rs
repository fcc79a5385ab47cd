//! A stored document, with its encoding and its related documents.

use std::sync::Arc;

use docschema_core::compact::{EncodingKind, Encodings, LayoutId};
use docschema_core::json::Document;
use docschema_web_model::form::schema_of_layout;
use docschema_web_model::route::Page;
use leptos::prelude::*;

use super::deletion::Deletion;
use super::panes;
use super::related::Related;
use super::saving::{Saving, Stored};
use super::sheet::Sheet;
use crate::bucket::Bucket;
use crate::client::{Answer, Client};
use crate::fetched::Fetched;
use crate::pages::storage::describe;
use crate::roles::{self, Role};

use crate::task::Task;
use crate::ui::{Dialog, bytes, heading, icon};

/// A document as the database holds it.
struct Raw {
    text: String,
    encodings: Encodings,
}

async fn raw(client: Client, key: String) -> Answer<Raw> {
    Ok(Raw { text: client.clone().raw(key).await?, encodings: client.encodings().await? })
}

async fn open(client: Client, key: String) -> Answer<(Stored, Arc<Raw>)> {
    let (document, revision) = client.clone().document(key.clone()).await?;
    Ok((Stored { key: key.clone(), document, revision }, raw(client, key).await?.into()))
}

#[component]
pub fn StoredDocument(bucket: Bucket, key: String) -> impl IntoView {
    let (own, asking) = (StoredValue::new(key.clone()), RwSignal::new(false));
    let opened = Fetched::new(move || open(bucket.client(), own.get_value()));
    let base = RwSignal::new(None::<Stored>);
    let content = opened.show(move |(stored, raw)| {
        base.set(Some(stored.clone()));
        untrack(|| editing(bucket, stored, raw.clone(), base))
    });

    let actions = view! {
        <div class="actions">
            <a class="button" href=bucket.href(Page::DOCUMENTS)>"All documents"</a>
            <button
                type="button"
                disabled=move || opened.get().is_none() || roles::lacks(Role::Write, bucket)
                on:click=move |_| asking.set(true)
            >
                {icon("trash")}
                "Delete"
            </button>
        </div>
    };
    view! {
        {heading(key.clone(), actions.into_any())}
        {content}
        <Dialog open=asking title=format!("Delete {key}?")>
            {base.get_untracked().map(|stored| view! { <Deletion bucket key=own.get_value() stored /> })}
        </Dialog>
    }
}

fn editing(
    bucket: Bucket,
    stored: &Stored,
    first: Arc<Raw>,
    base: RwSignal<Option<Stored>>,
) -> AnyView {
    let layout = encoding(&first).and_then(|(_, layout)| layout);
    let outline = layout.map(|id| schema_of_layout(&first.encodings.layouts.definitions(), &id));
    let sheet = Sheet::new(bucket, stored.document.clone(), outline, true);
    let (key, held, task) =
        (StoredValue::new(stored.key.clone()), RwSignal::new(first), Task::new());
    // The form stays as it is through a save. Only what is beside it is read again.
    let refresh =
        move || task.start(raw(bucket.client(), key.get_value()), move |raw| held.set(raw.into()));
    let revision = Memo::new(move |_| base.get().map(|base| base.revision));
    Effect::watch(move || revision.get(), move |_, _, _| refresh(), false);
    let facts = move || {
        let (raw, release) = (held.get(), untrack(|| sheet.release()));
        let related = release
            .map(|it| view! { <Related bucket schema=it.name.to_string() key=key.get_value() /> });
        (related, stored_encoding(&raw))
    };
    let saving = Saving::new(sheet, base);
    panes(saving, [facts.into_any(), ().into_any()], move || {
        saving.save(key.get_value(), Ok(sheet.text()))
    })
}

fn stored_encoding(raw: &Raw) -> AnyView {
    let (kind, layout) = encoding(raw).unwrap_or((EncodingKind::Plain, None));
    let layout = layout.map(|id| format!(" in {id}")).unwrap_or_default();
    view! {
        <section class="related" aria-label="Stored form">
            <h3>"Stored form"</h3>
            <details>
                <summary>
                    {format!("{}{layout}, {}", describe(kind).0, bytes(raw.text.len() as u64))}
                </summary>
                <pre>{raw.text.clone()}</pre>
            </details>
        </section>
    }
    .into_any()
}

fn encoding(Raw { text, encodings }: &Raw) -> Option<(EncodingKind, Option<LayoutId>)> {
    let encoding = encodings.decode(&mut Document::parse(text.as_bytes()).ok()?).ok()?;
    Some((encoding.kind(), encoding.layout().map(|layout| layout.id.clone())))
}
