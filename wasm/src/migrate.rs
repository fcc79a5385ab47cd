//! The exports behind `docschema/migrate`.

use docschema_core::json;
use docschema_core::migrate::{self, Migration, MigrationError, Subject};
use docschema_core::set::VERSION_FIELD;
use serde_json::{Map, Value};
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::input;

#[wasm_bindgen]
pub struct Chain(migrate::Chain);

#[wasm_bindgen]
impl Chain {
    #[wasm_bindgen(constructor)]
    pub fn new(migrations: &str, name: String, is_layout: bool) -> Result<Self, Failure> {
        let migrations: Vec<Migration> = json::parse(migrations.as_bytes())?;
        let subject = if is_layout { Subject::Layout(name) } else { Subject::Schema(name) };
        Ok(Self(migrate::Chain::new(subject, &migrations)?))
    }

    /// Gives nothing for a document that is at `to` or beyond.
    pub fn upgrade(
        &self,
        length: usize,
        from: Option<String>,
        to: Option<String>,
    ) -> Result<Option<String>, Failure> {
        let mut document = Value::Object(input::read(length, json::parse::<Map<_, _>>)?);
        let subject = &self.0.subject;
        let named =
            document[VERSION_FIELD].as_str().filter(|_| matches!(subject, Subject::Schema(_)));
        let unknown = || Failure::input("the document names no version: give `from`".to_owned());
        let from = subject.version(from.as_deref().or(named).ok_or_else(unknown)?)?;
        let to = to.map(|to| subject.version(&to)).transpose()?.or(self.0.last());
        let Some(to) = to.filter(|to| from < *to) else { return Ok(None) };
        self.0.upgrade(&mut document, "", from, to)?;
        Ok(Some(document.to_string()))
    }
}

impl From<MigrationError> for Failure {
    fn from(error: MigrationError) -> Self {
        Self::input(error.0)
    }
}
