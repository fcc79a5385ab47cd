//! The settings that give a schema to documents which name none.

use leptos::prelude::*;

use super::change_settings;
use crate::bucket::Bucket;
use crate::task::Task;
use crate::ui::controls::{Menu, Tool, options};
use crate::ui::icon;

#[component]
pub fn Kinds(bucket: Bucket, saving: Task) -> impl IntoView {
    let settings = Memo::new(move |_| bucket.loaded().catalog.settings().clone());
    let set_field = move |event| {
        let field = event_target_value(&event);
        change_settings(bucket, saving, move |settings| settings.kind_field = field);
    };
    let (kind, schema) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let add = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let entry = (kind.get(), schema.get());
        change_settings(bucket, saving, move |settings| {
            settings.kinds.extend([entry]);
            kind.try_set(String::new());
        });
    };
    let mapping = move |(kind, schema): (String, String)| {
        let (label, shown) = (format!("Remove the kind {kind}"), kind.clone());
        let remove = move || {
            let kind = kind.clone();
            change_settings(bucket, saving, move |settings| drop(settings.kinds.remove(&kind)));
        };
        view! {
            <li>
                <code>{shown}</code>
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
                "A document that names no schema is held to the schema of its kind. This adopts existing data without rewriting it."
            </p>
            <div class="card kinds">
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
            </div>
        </section>
    }
}
