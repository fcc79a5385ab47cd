//! Reads what users bring: a schema set, example documents, or a file to load.

use docschema_core::json::{self, SyntaxError};
use docschema_core::version::Version;
use serde_json::{Map, Value};

use crate::kind::{Kind, types};

const TABLE: &str = "text/csv";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("the value of {0:?} is no schema; to add a single schema, paste it into a new one")]
    NotASchema(String),
    #[error("the value of {0:?} looks like a document, and not like a schema")]
    Documents(String),
    #[error("the file holds no schemas")]
    Empty,
}

/// Schemas by name. The fields that a database adds to the set's document are passed over.
pub fn schema_set(text: &str) -> Result<Vec<(String, Value)>, ImportError> {
    let mut members: Map<String, Value> = json::parse(text.as_bytes())?;
    members.retain(|name, _| !name.starts_with('_'));
    if let Some((name, _)) = members.iter().find(|(_, schema)| !schema.is_object()) {
        return Err(ImportError::NotASchema(name.clone()));
    }
    match members.iter().find(|(_, schema)| !looks_like_schema(schema)) {
        Some((name, _)) => Err(ImportError::Documents(name.clone())),
        None if members.is_empty() => Err(ImportError::Empty),
        None => Ok(members.into_iter().collect()),
    }
}

/// Any object is a schema, as unknown keywords are ignored. One that is meant as such says what
/// its values are, has a version in its title, or is empty.
fn looks_like_schema(value: &Value) -> bool {
    let is_type = |name: &&str| Kind::CHOICES.iter().any(|kind| kind.type_name() == Some(name));
    let holds_schemas = |keyword: &&str| match &value[*keyword] {
        Value::Object(all) => all.values().all(|it| it.is_object() || it.is_boolean()),
        Value::Array(all) => all.iter().all(|it| it.is_object() || it.is_boolean()),
        _ => false,
    };
    let version = value["title"].as_str().and_then(|title| title.rsplit_once('|'));
    value.as_object().is_some_and(Map::is_empty)
        || ["$schema", "$ref", "bsonType", "enum", "const"].iter().any(|it| value.get(it).is_some())
        || types(value).iter().any(is_type)
        || ["properties", "patternProperties", "$defs", "definitions", "allOf", "anyOf", "oneOf"]
            .iter()
            .any(holds_schemas)
        || value["required"].is_array()
        || version.is_some_and(|(_, version)| version.trim().parse::<Version>().is_ok())
}

/// How the server is to read a file of documents, by its name.
pub fn media_type(file: &str) -> &'static str {
    match file.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "csv" | "tsv" => TABLE,
        "jsonl" | "ndjson" => "application/x-ndjson",
        _ => "application/json",
    }
}

pub fn is_table(file: &str) -> bool {
    media_type(file) == TABLE
}

/// A file's name without its extension.
pub fn stem(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

/// The one among the fields without repeats that is named like a key. Others may differ by chance.
pub fn likely_key(unique: &[String]) -> Option<&str> {
    let named = |name: &str| unique.iter().find(|field| field.eq_ignore_ascii_case(name));
    let ends_so =
        |field: &&String| ["_id", "Id", "ID", "_key"].iter().any(|it| field.ends_with(it));
    let found = ["id", "key", "uuid", "sku", "code"].into_iter().find_map(named);
    found.or_else(|| unique.first().filter(ends_so)).map(String::as_str)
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
