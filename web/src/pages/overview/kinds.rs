//! The settings that give a schema to documents which name none.

use docschema_core::set::ANY_KIND;
use leptos::prelude::*;

use super::change_settings;
use crate::bucket::Bucket;
use crate::roles::{self, Role};
use crate::task::Task;
use crate::ui::controls::{Menu, Tool, options};
use crate::ui::{confirm, icon};

/// What the kind `*` stands for.
pub const OTHER_DOCUMENTS: &str = "All other documents";

#[component]
pub fn KindFieldHint(bucket: Bucket) -> impl IntoView {
    let (likely, looking, saving) = (RwSignal::new(None), Task::new(), Task::new());
    if untrack(|| bucket.lacks_kinds() && bucket.schema_names().is_empty()) {
        looking.start(bucket.client().likely_kind_field(), move |field| likely.set(field));
    }
    move || {
        let own = bucket.loaded().catalog.settings().kind_field.clone();
        let field: &str = likely.get().filter(|field| bucket.lacks_kinds() && *field != own)?;
        let take = move |_| change_settings(bucket, saving, |it| it.kind_field = field.to_owned());
        Some(view! {
            <p class="muted">
                "The documents seem to keep their kind in " <code>{field}</code> ". "
                <button type="button" class="link" disabled=move || roles::lacks(Role::Publish, bucket) on:click=take>
                    "Count them by it"
                </button>
            </p>
            {saving.status()}
        })
    }
}

#[component]
pub fn Kinds(bucket: Bucket) -> impl IntoView {
    let saving = Task::new();
    let settings = Memo::new(move |_| bucket.loaded().catalog.settings().clone());
    let set_field = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        let (field, old) = (input.value().trim().to_owned(), settings.get());
        let question = format!(
            "Documents will keep the schema of their kind only if the kind is in “{field}” too. Go on?"
        );
        input.set_value(&old.kind_field);
        if field != old.kind_field
            && (old.named_kinds().next().is_none() || field.is_empty() || confirm(&question))
        {
            change_settings(bucket, saving, move |settings| settings.kind_field = field);
        }
    };
    let (kind, schema) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let add = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let entry = (kind.get().trim().to_owned(), schema.get());
        change_settings(bucket, saving, move |settings| {
            settings.kinds.extend([entry]);
            kind.try_set(String::new());
        });
    };
    let mapping = move |(kind, schema): (String, String)| {
        let label = format!("Remove the kind {kind}");
        let shown = match kind == ANY_KIND {
            true => view! { <span>{OTHER_DOCUMENTS}</span> }.into_any(),
            false => view! { <code>{kind.clone()}</code> }.into_any(),
        };
        let remove = move || {
            let kind = kind.clone();
            change_settings(bucket, saving, move |settings| drop(settings.kinds.remove(&kind)));
        };
        view! {
            <li>
                {shown}
                {icon("arrow")}
                <span class="grow">{schema}</span>
                <Tool symbol="x" label act=remove />
            </li>
        }
    };
    view! {
        <section aria-label="Kinds">
            <h2>"Kinds"</h2>
            <p class="muted">
                "A document that names no schema is held to the schema of its kind. This adopts existing data without rewriting it. The kind * stands for all other documents."
            </p>
            <fieldset class="card kinds" disabled=move || roles::lacks(Role::Publish, bucket)>
                <label class="inline">
                    "The kind is in the field"
                    <input prop:value=move || settings.get().kind_field on:change=set_field />
                </label>
                <ul>{move || settings.get().kinds.into_iter().map(mapping).collect_view()}</ul>
                <form on:submit=add>
                    <input required aria-label="Kind" placeholder="Kind" bind:value=kind />
                    {icon("arrow")}
                    <Menu
                        options=Signal::derive(move || options("Choose a schema", bucket.schema_names()))
                        value=schema
                        choose=move |name: String| schema.set(name)
                        attr:required=""
                        attr:aria-label="Its schema"
                    />
                    <button>"Add kind"</button>
                </form>
                {saving.status()}
            </fieldset>
        </section>
    }
}
