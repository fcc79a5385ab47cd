//! Schemas and their settings as JavaScript passes them. Schemas travel as text, to keep digits.

use docschema_core::json;
use docschema_core::schema::file::SchemaFile;
#[cfg(feature = "tools")]
use docschema_core::schema::file::{Contents, NoFiles};
use docschema_core::schema::{Dialect, Options, Resources, Schema, SchemaError};
use docschema_core::version::Version;
use serde::Deserialize;
use serde_json::Value;

use crate::failure::Failure;

#[cfg(feature = "tools")]
#[derive(Deserialize)]
pub struct Source {
    text: String,
    written: bool,
}

#[cfg(feature = "tools")]
impl Source {
    pub fn read(&self, resources: Resources) -> Result<Schema, SchemaError> {
        Ok(schema_of(self.text.as_bytes(), self.written)?.with_resources(resources))
    }

    /// One schema, or each that a set or an OpenAPI description holds.
    pub fn contents(&self, resources: &Resources) -> Result<Contents, SchemaError> {
        let file = std::sync::Arc::new(file_of(self.text.as_bytes(), self.written)?);
        Ok(match file.contents("", &NoFiles).map_err(|fault| fault.error)? {
            Contents::One(schema) => Contents::One(schema.with_resources(resources.clone())),
            set => set,
        })
    }
}

pub fn schema_of(text: &[u8], written: bool) -> Result<Schema, SchemaError> {
    Schema::of_file(file_of(text, written)?)
}

/// `written` is false for text made from an object, whose lines the caller has never seen.
fn file_of(text: &[u8], written: bool) -> Result<SchemaFile, SchemaError> {
    if written { SchemaFile::parse("", text) } else { SchemaFile::parse_generated(text) }
}

#[derive(Deserialize)]
pub struct Settings {
    formats: Option<bool>,
    draft: Option<Dialect>,
    stored: Option<bool>,
    schemas: Vec<(String, String)>,
}

impl Settings {
    pub fn options(&self, schema: &Schema) -> Options {
        let usual = Options::default();
        Options {
            formats: self.formats.unwrap_or(usual.formats),
            dialect: self.draft.unwrap_or(usual.dialect),
            stored: self.stored.unwrap_or_else(|| Version::of(schema.value()).is_some()),
        }
    }

    pub fn resources(&self) -> Result<Resources, Failure> {
        let read = |(name, text): &(String, String)| match json::parse::<Value>(text.as_bytes()) {
            Ok(schema) => Ok((name.clone(), schema)),
            Err(error) => Err(Failure::input(format!("schemas[{name:?}]: {error}"))),
        };
        self.schemas.iter().map(read).collect()
    }
}
