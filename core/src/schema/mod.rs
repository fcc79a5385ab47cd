//! A schema document, the schemas it may refer to, and how it is read.

mod diagnosis;
mod error;
pub mod graph;
mod options;
pub(crate) mod outline;
pub(crate) mod pattern;
mod resources;

use std::sync::Arc;

use serde_json::Value;

pub use error::SchemaError;
pub use options::{Dialect, ENVELOPE_FIELDS, Options};
pub use resources::Resources;

use crate::json::{self, Locator};

/// A JSON Schema. Cloning is cheap. It is checked when it is first compiled or compared.
#[derive(Debug, Clone)]
pub struct Schema {
    value: Arc<Value>,
    text: Option<Arc<str>>,
    resources: Resources,
}

impl Schema {
    pub fn new(value: impl Into<Arc<Value>>) -> Self {
        Self { value: value.into(), text: None, resources: Resources::default() }
    }

    /// Keeps the text, so that errors and changes carry lines and columns.
    pub fn parse(text: &[u8]) -> Result<Self, SchemaError> {
        let value: Value = json::parse(text)?;
        Ok(Self { text: Some(String::from_utf8_lossy(text).into()), ..Self::new(value) })
    }

    #[must_use]
    pub fn with_resources(self, resources: Resources) -> Self {
        Self { resources, ..self }
    }

    pub fn value(&self) -> &Arc<Value> {
        &self.value
    }

    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    pub fn locator(&self) -> Option<Locator<'_>> {
        self.text().map(Locator::new)
    }
}
