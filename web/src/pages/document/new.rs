//! An empty form, for a schema or for a positional layout.

use docschema_core::compact::{Encoding, Encodings};
use docschema_core::json::Document;
use docschema_core::set::{self, Release};
use docschema_web_model::form::{Shape, schema_of_layout};
use docschema_web_model::route::{Tab, has_address};
use leptos::prelude::*;
use serde_json::{Map, Value};

use super::panes;
use super::saving::Saving;
use super::sheet::Sheet;
use crate::bucket::Bucket;
use crate::client::{self, Answer};
use crate::fetched::Fetched;

use crate::pages::schema_heading;

use crate::ui::{Tone, heading, notice};

#[component]
pub fn SchemaForm(bucket: Bucket, release: Release) -> impl IntoView {
    let sheet = Sheet::new(bucket, start(&release), None, false);
    (schema_heading(bucket, &release.name, &Tab::Form, ().into_any()), form(sheet, Ok))
}

#[component]
pub fn LayoutForm(bucket: Bucket, id: String) -> impl IntoView {
    let encodings = Fetched::new(move || bucket.client().encodings::<Encodings>());
    let title = heading(format!("New {id} document"), ().into_any());
    (
        title,
        encodings
            .show(move |encodings| untrack(|| in_layout(bucket, encodings.clone(), id.clone()))),
    )
}

fn in_layout(bucket: Bucket, encodings: Encodings, id: String) -> AnyView {
    let layout = match encodings.layouts.get(&id) {
        Ok(layout) => layout,
        Err(error) => return notice(Tone::Bad, "No form", &error.to_string()),
    };
    let (loaded, tie) = (bucket.loaded(), layout.definition.tied_to.as_ref());
    let release = tie.and_then(|tie| loaded.catalog.history().release(&tie.schema, tie.version));
    let outline = schema_of_layout(&encodings.layouts.definitions(), &layout.id);
    let sheet =
        Sheet::new(bucket, release.map_or_else(|| Map::new().into(), start), Some(outline), false);
    form(sheet, move |text| {
        encode(&encodings, &id, &text)
            .map_err(|error| client::problem("Not saved", &error.to_string()))
    })
}

fn encode(
    encodings: &Encodings,
    id: &str,
    text: &str,
) -> Result<String, Box<dyn std::error::Error>> {
    let encoding = Encoding::Positional(encodings.layouts.get(id)?);
    let encoded =
        encodings.encode(&Document::parse(text.as_bytes())?, encoding, &Default::default())?;
    Ok(encoded.map_or(Ok(text.to_owned()), String::from_utf8)?)
}

fn start(release: &Release) -> Value {
    let start = Shape::new(&release.schema()).starting_value();
    let mut members: Map<String, Value> = start.as_object().cloned().unwrap_or_default();
    members.insert(set::SCHEMA_FIELD.into(), (*release.name).into());
    members.insert(set::VERSION_FIELD.into(), release.version.to_string().into());
    members.into()
}

/// `sent` turns the sheet's text into what the server is given.
fn form(sheet: Sheet, sent: impl Fn(String) -> Answer<String> + Send + Sync + 'static) -> AnyView {
    let (key, saving) = (RwSignal::new(String::new()), Saving::new(sheet, RwSignal::new(None)));
    let save = move || match key.get().trim() {
        key if !has_address(key) => {
            let advice = "A key cannot be blank, or only one or two dots.";
            saving.task.problem.set(Some(client::problem("Choose another key", advice)));
        }
        key => saving.save(key.to_owned(), sent(sheet.text())),
    };
    let key_input = view! {
        <label class="stacked">
            "Key"
            <input required class="mono" placeholder="What it is stored under" bind:value=key />
        </label>
    };
    panes(saving, [().into_any(), key_input.into_any()], save)
}
