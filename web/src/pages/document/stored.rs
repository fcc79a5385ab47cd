//! A stored document, with its stored form and its related documents.

use docschema_api::Written;
use docschema_core::compact::{Form, Forms, LayoutId};
use docschema_core::json::Document;
use docschema_web_model::form::schema_of_layout;
use docschema_web_model::route::Page;
use leptos::prelude::*;
use serde_json::Value;

use super::deletion::Deletion;
use super::panes;
use super::related::Related;
use super::sheet::Sheet;
use crate::bucket::Bucket;
use crate::client::{Answer, Client};
use crate::fetched::Fetched;
use crate::pages::storage::describe;
use crate::task::Task;
use crate::ui::{Dialog, Tone, bytes, heading, icon, toast};

struct Opened {
    document: Value,
    revision: String,
    /// As the database holds it.
    raw: String,
    forms: Forms,
}

async fn open(client: Client, key: String) -> Answer<Opened> {
    let (document, revision) = client.clone().document(key.clone()).await?;
    Ok(Opened {
        document,
        revision,
        raw: client.clone().raw(key).await?,
        forms: client.forms().await?,
    })
}

#[component]
pub fn StoredDocument(bucket: Bucket, key: String) -> impl IntoView {
    let (own, asking) = (StoredValue::new(key.clone()), RwSignal::new(false));
    let opened = Fetched::new(move || open(bucket.client(), own.get_value()));
    let reload = opened.reload();
    let content = opened.show(move |it| untrack(|| editing(bucket, own.get_value(), it, reload)));
    let revision =
        move || untrack(|| opened.get()).map(|it| it.revision.clone()).unwrap_or_default();
    let actions = view! {
        <div class="actions">
            <a class="button" href=bucket.href(Page::DOCUMENTS)>"All documents"</a>
            <button
                type="button"
                disabled=move || opened.get().is_none()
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
            <Deletion bucket key=own.get_value() revision=revision() />
        </Dialog>
    }
}

fn editing(bucket: Bucket, key: String, opened: &Opened, reload: Callback<()>) -> AnyView {
    let (form, layout) = encoding(opened).unwrap_or((Form::Plain, None));
    let outline =
        layout.as_ref().map(|id| schema_of_layout(&opened.forms.layouts.definitions(), id));
    let (sheet, task) = (Sheet::new(bucket, opened.document.clone(), outline, true), Task::new());
    let related = sheet
        .release()
        .map(|it| view! { <Related bucket schema=it.name.to_string() key=key.clone() /> });
    let layout = layout.map(|id| format!(" in {id}")).unwrap_or_default();
    let facts = view! {
        {related}
        <section class="related" aria-label="Stored form">
            <h3>"Stored form"</h3>
            <details>
                <summary>
                    {format!("{}{layout}, {}", describe(form).0, bytes(opened.raw.len() as u64))}
                </summary>
                <pre>{opened.raw.clone()}</pre>
            </details>
        </section>
    };
    let revision = opened.revision.clone();
    let save = move || {
        let write = bucket.client().save(key.clone(), sheet.text(), Some(revision.clone()));
        // The database may have changed fields of its own.
        task.start(write, move |Written { key, .. }| {
            toast(Tone::Good, format!("Saved {key}"));
            reload.run(());
        });
    };
    panes(sheet, task, [facts.into_any(), ().into_any()], save)
}

fn encoding(Opened { raw, forms, .. }: &Opened) -> Option<(Form, Option<LayoutId>)> {
    let encoding = forms.decode(&mut Document::parse(raw.as_bytes()).ok()?).ok()?;
    Some((encoding.form(), encoding.layout().map(|layout| layout.id.clone())))
}
