//! A schema document, the schemas it may refer to, and how it is read.

pub mod bson;
mod diagnosis;
mod error;
pub mod file;
pub mod graph;
pub(crate) mod keywords;
mod options;
mod origin;
mod outline;
pub mod pattern;
mod resources;
mod standard;

use std::sync::{Arc, OnceLock};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub use error::SchemaError;
pub use options::{Dialect, ENVELOPE_FIELDS, Options, UnknownDialect, is_database_field};
pub use origin::{Origin, SchemaLocator, Spans};
pub use resources::Resources;
pub use standard::from_draft4_dialect;

use crate::json;
use file::SchemaFile;

pub const MAX_SCHEMA_BYTES: usize = 16 << 20;

/// A JSON Schema. Cloning is cheap. It is checked when it is first compiled or compared.
#[derive(Debug, Clone)]
pub struct Schema {
    value: Arc<Value>,
    standard: Arc<OnceLock<Arc<Value>>>,
    origins: Arc<[Origin]>,
    resources: Resources,
}

impl Schema {
    pub fn new(value: impl Into<Arc<Value>>) -> Self {
        let (standard, origins, resources) = Default::default();
        Self { value: value.into(), standard, origins, resources }
    }

    /// Reads JSON that is, or wraps, one schema. Errors and changes carry lines and columns.
    pub fn parse(text: &[u8]) -> Result<Self, SchemaError> {
        Self::of_file(SchemaFile::new(text, json::parse(within_limit(text)?)?))
    }

    /// For text that a program made, whose lines nobody has seen.
    pub fn parse_generated(text: &[u8]) -> Result<Self, SchemaError> {
        Self::of_file(SchemaFile::parse_generated(text)?)
    }

    /// The only schema of a file, whose references are left as they are.
    pub fn of_file(file: SchemaFile) -> Result<Self, SchemaError> {
        let file = Arc::new(file);
        file.lone().and_then(|place| file.alone(place)).map_err(|fault| fault.error)
    }

    #[must_use]
    pub fn with_resources(self, resources: Resources) -> Self {
        Self { resources, ..self }
    }

    /// The same schema after an edit that moves none of its parts.
    pub(crate) fn with_value(&self, value: Value) -> Self {
        Self {
            origins: self.origins.clone(),
            resources: self.resources.clone(),
            ..Self::new(value)
        }
    }

    pub(crate) fn without_origins(&self) -> Self {
        Self { origins: Arc::default(), ..self.clone() }
    }

    /// One of the subschemas in its graph, as a schema by itself.
    pub(crate) fn part(&self, node: &graph::Node) -> Self {
        const HOLDER: &str = "docschema-holder";
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');
        let holder = &self.holder_of(node).unwrap_or_else(|| self.standard().clone());
        let is_reference =
            |name: &str, _: &Value| matches!(name, "$ref" | "$dynamicRef" | "$recursiveRef");
        let mut part = match holder.pointer(&node.pointer) {
            // Compiling it within its holder costs as much as the whole holder.
            Some(own) if !any_member(own, is_reference) => json!({"allOf": [own]}),
            _ => {
                json!({"$ref": format!("{HOLDER}#{}", utf8_percent_encode(&node.pointer, ESCAPED))})
            }
        };
        if let Some(draft) = holder.get("$schema").or(self.standard().get("$schema")) {
            part["$schema"] = draft.clone();
        }
        Self::new(part).with_resources(self.resources.with(HOLDER, holder))
    }

    /// The document that holds one of the subschemas in its graph, unless that is a meta-schema.
    pub(crate) fn holder_of(&self, node: &graph::Node) -> Option<Arc<Value>> {
        let Some(name) = &node.document else { return Some(self.standard().clone()) };
        self.resources.find(name).map(|(_, holder)| standard::translate(holder))
    }

    /// Whether a member at any depth passes `test`, which is much cheaper to ask than a graph.
    pub(crate) fn mentions(&self, test: fn(&str, &Value) -> bool) -> bool {
        any_member(&self.value, test)
    }

    /// As it was written, and as a bucket stores it.
    pub fn value(&self) -> &Arc<Value> {
        &self.value
    }

    /// What it means, in standard JSON Schema. Validators and the graph read this.
    pub fn standard(&self) -> &Arc<Value> {
        self.standard.get_or_init(|| standard::translate(&self.value))
    }

    pub fn resources(&self) -> &Resources {
        &self.resources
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
