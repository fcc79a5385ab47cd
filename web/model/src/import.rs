//! Reads what users bring: a schema set, or example documents.

use docschema_core::json::{self, SyntaxError};
use serde_json::{Map, Value};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("the value of {0:?} is no schema; to add a single schema, paste it into a new one")]
    NotASchema(String),
    #[error("the file holds no schemas")]
    Empty,
}

/// Schemas by name. The fields that a database adds to the set's document are passed over.
pub fn schema_set(text: &str) -> Result<Vec<(String, Value)>, ImportError> {
    let mut members: Map<String, Value> = json::parse(text.as_bytes())?;
    members.retain(|name, _| !name.starts_with('_'));
    match members.iter().find(|(_, schema)| !schema.is_object()) {
        Some((name, _)) => Err(ImportError::NotASchema(name.clone())),
        None if members.is_empty() => Err(ImportError::Empty),
        None => Ok(members.into_iter().collect()),
    }
}

/// Any number of JSON values, one after another. A list stands for its items.
pub fn documents(text: &str) -> Result<Vec<Value>, SyntaxError> {
    let text = json::without_byte_order_mark(text.as_bytes());
    let mut documents = Vec::new();
    for value in serde_json::Deserializer::from_slice(text).into_iter() {
        match value.map_err(|error| SyntaxError::new(&error, text))? {
            Value::Array(items) => documents.extend(items),
            document => documents.push(document),
        }
    }
    Ok(documents)
}
