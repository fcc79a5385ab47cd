//! The key and the schema under which a file's documents are stored.

use docschema_api::{FilePreview, ImportMode};
use docschema_core::infer::schema_name;
use docschema_web_model::import::{likely_key, stem};
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::roles::{self, Role};
use crate::ui::controls::{Menu, options};

/// Stands for a new schema in the menu. No schema's name holds a `|`.
const NEW: &str = "|new";

#[derive(Clone, Copy)]
pub struct Choices {
    /// Empty to leave the keys to the file, or to have them made up.
    key: RwSignal<String>,
    /// Empty for none.
    pub schema: RwSignal<String>,
    name: RwSignal<String>,
    replaces: RwSignal<bool>,
    /// Whether the documents have keys although no field is chosen.
    has_own_keys: bool,
}

impl Choices {
    pub fn new(bucket: Bucket, file: &str, preview: &FilePreview) -> Self {
        let name = schema_name(stem(file));
        let has_own_keys =
            preview.marked > 0 || preview.first.iter().any(|it| it.get("_id").is_some());
        let key = likely_key(&preview.keys).filter(|_| !has_own_keys).unwrap_or_default();
        let schema = match bucket.current(&name) {
            _ if preview.tagged == preview.documents => "",
            Some(_) => &name,
            None if roles::lacks(Role::Publish, bucket) => "",
            None => NEW,
        };
        let [key, schema, name] = [key, schema, &name].map(|text| RwSignal::new(text.to_owned()));
        Self { key, schema, name, replaces: RwSignal::new(false), has_own_keys }
    }

    pub fn key(self) -> Option<String> {
        Some(self.key.get()).filter(|key| !key.is_empty())
    }

    /// The name under which to publish the inferred schema, if that is the choice.
    pub fn new_schema(self) -> Option<String> {
        (*self.schema.read() == NEW).then(|| self.name.read().trim().to_owned())
    }

    pub fn mode(self) -> ImportMode {
        if self.replaces.get() && self.has_keys() { ImportMode::Upsert } else { ImportMode::Insert }
    }

    fn has_keys(self) -> bool {
        self.has_own_keys || self.key().is_some()
    }

    pub fn controls(self, bucket: Bucket, preview: &FilePreview, is_table: bool) -> AnyView {
        let Self { key, schema, name, replaces, has_own_keys } = self;
        // A field with repeats may still be the key, and the import then lists them.
        let first = preview.first.first().and_then(|it| it.as_object()).into_iter().flatten();
        let scalars =
            first.filter(|(name, it)| *name != "_id" && (it.is_string() || it.is_number()));
        let mut keys = options(if has_own_keys { "As in the file" } else { "Make up keys" }, []);
        keys.extend(scalars.map(|(name, _)| {
            let note = if preview.keys.contains(name) { "" } else { " (not unique in all)" };
            (name.clone(), format!("{name}{note}"))
        }));
        let none = if preview.tagged > 0 { "The one that each document names" } else { "None" };
        let schemas = Signal::derive(move || {
            let mut all = options(none, bucket.schema_names());
            if !roles::lacks(Role::Publish, bucket) {
                all.insert(0, (NEW.into(), "The inferred one".into()));
            }
            all
        });
        let effect = move || match &*schema.get() {
            NEW => {
                "The inferred schema is published as a first version, and each document is tagged with it."
            }
            "" if is_table => {
                "A row is checked only if it names a schema, or its kind is mapped to one. Otherwise its cells are stored as text."
            }
            "" => "A document is checked only if it names a schema, or its kind is mapped to one.",
            _ => {
                "Each document that names no schema is checked against this one, and tagged with it."
            }
        };
        view! {
            <div class="choices">
                <label class="stacked">
                    "Key"
                    <Menu options=keys value=key choose=move |chosen| key.set(chosen) />
                </label>
                <label class="stacked">
                    "Schema"
                    <Menu options=schemas value=schema choose=move |chosen| schema.set(chosen) />
                </label>
                <Show when=move || *schema.read() == NEW>
                    <label class="stacked">"Name of the schema"<input required bind:value=name /></label>
                </Show>
            </div>
            <p class="muted">{effect}</p>
            <p class="muted" hidden=move || self.has_keys()>
                "Each document gets a new key, so loading the file a second time would store it twice."
            </p>
            <label class="inline" hidden=move || !self.has_keys()>
                <input type="checkbox" bind:checked=replaces />
                "Replace stored documents that have the same key"
            </label>
        }
        .into_any()
    }
}
