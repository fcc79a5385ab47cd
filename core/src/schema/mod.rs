//! A schema document, the schemas it may refer to, and how it is read.

pub(crate) mod bounds;
mod diagnosis;
mod error;
pub mod graph;
mod options;
pub(crate) mod outline;
pub(crate) mod pattern;
mod resources;

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub use error::SchemaError;
pub use options::{Dialect, ENVELOPE_FIELDS, Options, is_database_field};
pub use resources::Resources;

use crate::json::{self, Document, Locator};

pub const MAX_SCHEMA_BYTES: usize = 16 << 20;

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
        let value: Value = json::parse(within_limit(text)?)?;
        Ok(Self { text: Some(String::from_utf8_lossy(text).into()), ..Self::new(value) })
    }

    /// For text that a program made, whose lines nobody has seen.
    pub fn parse_generated(text: &[u8]) -> Result<Self, SchemaError> {
        Ok(Self::new(Document::parse(within_limit(text)?)?.to_value()))
    }

    #[must_use]
    pub fn with_resources(self, resources: Resources) -> Self {
        Self { resources, ..self }
    }

    /// One of the subschemas in its graph, as a schema by itself.
    pub(crate) fn part(&self, node: &graph::Node) -> Self {
        const HOLDER: &str = "docschema-holder";
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');
        let resource = node.document.as_deref().and_then(|name| self.resources.find(name));
        let holder = resource.map_or(&self.value, |(_, holder)| holder);
        let is_reference =
            |name: &str, _: &Value| matches!(name, "$ref" | "$dynamicRef" | "$recursiveRef");
        let mut part = match holder.pointer(&node.pointer) {
            // Compiling it within its holder costs as much as the whole holder.
            Some(own) if !any_member(own, is_reference) => json!({"allOf": [own]}),
            _ => {
                json!({"$ref": format!("{HOLDER}#{}", utf8_percent_encode(&node.pointer, ESCAPED))})
            }
        };
        if let Some(draft) = holder.get("$schema").or(self.value.get("$schema")) {
            part["$schema"] = draft.clone();
        }
        Self::new(part).with_resources(self.resources.with(HOLDER, holder))
    }

    /// Whether a member at any depth passes `test`, which is much cheaper to ask than a graph.
    pub(crate) fn mentions(&self, test: fn(&str, &Value) -> bool) -> bool {
        any_member(&self.value, test)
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

/// Whether a member is a reference that may lead to another document.
pub(crate) fn refers_outward(name: &str, value: &Value) -> bool {
    matches!(name, "$ref" | "$dynamicRef")
        && value.as_str().is_some_and(|uri| !uri.starts_with('#'))
}

fn any_member(value: &Value, test: fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Object(members) => {
            members.iter().any(|(name, it)| test(name, it) || any_member(it, test))
        }
        Value::Array(items) => items.iter().any(|item| any_member(item, test)),
        _ => false,
    }
}

fn within_limit(text: &[u8]) -> Result<&[u8], SchemaError> {
    (text.len() <= MAX_SCHEMA_BYTES).then_some(text).ok_or_else(|| SchemaError {
        pointer: String::new(),
        position: None,
        cause: format!("the schema is larger than {} MiB", MAX_SCHEMA_BYTES >> 20),
    })
}
