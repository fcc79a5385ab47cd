//! One document, as a form generated from its schema or as JSON, validated as it is typed.

mod inputs;
mod sheet;
mod values;

use docschema_api::Written;
use docschema_core::set::{self, Release};
use docschema_core::validate::Issue;
use docschema_web_model::analysis::Validity;
use docschema_web_model::form::{Shape, pointer_of};
use docschema_web_model::route::{Page, Tab};
use leptos::prelude::*;
use serde_json::{Map, Value};

use super::schema_heading;
use crate::bucket::Bucket;
use crate::navigation;
use crate::task::Task;
use crate::ui::controls::Switch;
use crate::ui::report::field_name;
use crate::ui::text::TextArea;
use crate::ui::{
    Dialog, Tone, badge, count, focus, heading, icon, loading, notice, toast, waiting,
};
use sheet::Sheet;

#[component]
pub fn NewDocument(bucket: Bucket, release: Release) -> impl IntoView {
    let start = Shape::new(&release.schema()).starting_value();
    let mut members: Map<String, Value> = start.as_object().cloned().unwrap_or_default();
    members.insert(set::SCHEMA_FIELD.into(), (*release.name).into());
    members.insert(set::VERSION_FIELD.into(), release.version.to_string().into());
    let sheet = Sheet::new(bucket, members.into(), false);
    let (key, task) = (RwSignal::new(String::new()), Task::new());
    let save = move || {
        task.start(
            bucket.client().save(key.get(), sheet.text(), None),
            move |Written { key, .. }| {
                toast(Tone::Good, format!("Saved {key}"));
                navigation::go(&bucket.route(Page::Document(key)));
            },
        );
    };
    let key_input = view! {
        <label class="stacked">"Key"<input required class="mono" placeholder="What it is stored under" bind:value=key /></label>
    };
    (
        schema_heading(bucket, &release.name, &Tab::Form, ().into_any()),
        panes(sheet, task, key_input.into_any(), save),
    )
}

#[component]
pub fn StoredDocument(bucket: Bucket, key: String) -> impl IntoView {
    let (own, reading) = (StoredValue::new(key.clone()), Task::new());
    let (opened, revision) = (RwSignal::new(None::<Value>), StoredValue::new(String::new()));
    let load = move || {
        reading.start(bucket.client().document(own.get_value()), move |stored| {
            revision.set_value(stored.revision);
            opened.set(Some(stored.document));
        });
    };
    load();
    let content = move || {
        let Some(document) = opened.get() else { return loading(reading, load) };
        untrack(|| {
            let (sheet, task) = (Sheet::new(bucket, document, true), Task::new());
            let save = move || {
                let write =
                    bucket.client().save(own.get_value(), sheet.text(), Some(revision.get_value()));
                // The database may have changed fields of its own.
                task.start(write, move |Written { key, .. }| {
                    toast(Tone::Good, format!("Saved {key}"));
                    load();
                });
            };
            panes(sheet, task, ().into_any(), save)
        })
    };
    let asking = RwSignal::new(false);
    let actions = view! {
        <div class="actions">
            <a class="button" href=bucket.href(Page::DOCUMENTS)>"All documents"</a>
            <button type="button" disabled=move || opened.read().is_none() on:click=move |_| asking.set(true)>
                {icon("trash")}"Delete"
            </button>
        </div>
    };
    view! {
        {heading(key.clone(), actions.into_any())}
        {content}
        <Dialog open=asking title=format!("Delete {key}?")>
            {deletion(bucket, own.get_value(), revision.get_value())}
        </Dialog>
    }
}

fn deletion(bucket: Bucket, key: String, revision: String) -> AnyView {
    let task = Task::new();
    let delete = move |_| {
        let done = format!("Deleted {key}");
        task.start(bucket.client().delete(key.clone(), revision.clone()), move |()| {
            toast(Tone::Good, done);
            navigation::go(&bucket.route(Page::DOCUMENTS));
        });
    };
    view! {
        <p>"This cannot be undone."</p>
        {task.status()}
        <footer><button type="button" class="primary danger" on:click=delete>"Delete"</button></footer>
    }
    .into_any()
}

pub fn validity_badge(validity: &Validity) -> AnyView {
    match validity {
        Validity::Untagged => badge(Tone::Plain, "no schema"),
        Validity::Unreadable(_) => badge(Tone::Caution, "unknown schema"),
        Validity::Checked(issues) if issues.is_empty() => badge(Tone::Good, "valid"),
        Validity::Checked(issues) => badge(Tone::Bad, count(issues.len() as u64, "issue")),
    }
}

fn panes(
    sheet: Sheet,
    task: Task,
    key_input: AnyView,
    save: impl Fn() + Send + Sync + 'static,
) -> AnyView {
    let save = Callback::new(move |()| save());
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        sheet.insisting.set(true);
        match sheet.issues().first().filter(|_| !sheet.analysis.pending.get()) {
            Some(issue) => focus(&inputs::id_of(&pointer_of(issue))),
            None => save.run(()),
        }
    };
    let content = move || match (sheet.as_text.get(), sheet.is_json.get()) {
        (true, _) => view! { <TextArea buffer=sheet.buffer label="Document text" /> }.into_any(),
        (false, false) => {
            notice(Tone::Bad, "The text is not JSON", "Mend it under JSON to use the form.")
        }
        (false, true) => {
            view! { <div class="scroll form">{move || values::document(sheet)}</div> }.into_any()
        }
    };
    view! {
        <form class="panes document" on:submit=submit>
            <section class="pane" aria-label="Content">
                <header><h2>"Content"</h2><Switch labels=["Form", "JSON"] second=sheet.as_text /></header>
                {content}
            </section>
            <section class="pane consequences" aria-label="Validity" aria-busy=move || sheet.analysis.pending.get().to_string()>
                <header><h2>"Validity"</h2></header>
                <div class="scroll" tabindex="0">{move || validity(sheet)}{move || upgrade(sheet)}</div>
                <div class="stack save">
                    {key_input}
                    {task.status()}
                    <button class="primary" disabled=move || task.is_running()>"Save document"</button>
                </div>
            </section>
        </form>
    }
    .into_any()
}

fn validity(sheet: Sheet) -> AnyView {
    let against = sheet
        .release()
        .map(|it| format!("Checked against {} {}.", it.name, it.version))
        .unwrap_or_default();
    let listed = |issue: &Issue| {
        let at = pointer_of(issue);
        let (name, id) = (field_name(&at), inputs::id_of(&at));
        view! {
            <li class="finding bad">
                {Tone::Bad.icon()}
                <div><button type="button" class="link" on:click=move |_| focus(&id)><code>{name}</code></button><p>{issue.message.clone()}</p></div>
            </li>
        }
    };
    match (
        sheet.analysis.answer.get().as_deref().and_then(|it| it.first()),
        sheet.analysis.failure.get(),
    ) {
        (None, None) => waiting("Validating…"),
        (None, Some(cause)) => notice(Tone::Bad, "The engine gave no answer", &cause),
        (Some(Validity::Untagged), _) => {
            notice(Tone::Plain, "No schema", "It names none, and its kind is mapped to none.")
        }
        (Some(Validity::Unreadable(cause)), _) => notice(Tone::Bad, "Cannot be checked", cause),
        (Some(Validity::Checked(issues)), _) if issues.is_empty() => {
            notice(Tone::Good, "Valid", &against)
        }
        (Some(Validity::Checked(issues)), _) => {
            let tone = if sheet.insisting.get() { Tone::Bad } else { Tone::Plain };
            let title = format!("{} to settle", count(issues.len() as u64, "issue"));
            view! { {notice(tone, &title, &against)}<ul class="findings">{issues.iter().map(listed).collect_view()}</ul> }.into_any()
        }
    }
}

/// Offers the current version to a document that names an older one.
fn upgrade(sheet: Sheet) -> Option<impl IntoView> {
    let own = sheet.release().filter(|_| !sheet.as_text.get())?;
    let current = sheet.bucket.current(&own.name)?.version;
    let adopt =
        move |_| sheet.write(&format!("/{}", set::VERSION_FIELD), Some(current.to_string().into()));
    (current != own.version).then(|| view! { <button type="button" on:click=adopt>{format!("Move to version {current}")}</button> })
}
