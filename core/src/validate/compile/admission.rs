//! Refuses a schema that is too large to compile, or that would be misread.

use serde_json::Value;

use crate::json::{MAX_DEPTH, pointer};
use crate::schema::keywords::{Within, subschemas};
use crate::schema::{Schema, SchemaError};

/// Each value of a schema may be a subschema, which takes most of a kilobyte while it is compiled.
const MAX_VALUES: usize = 500_000;

pub fn check(schema: &Schema) -> Result<(), SchemaError> {
    let cause = match values_within(schema.value(), 0) {
        None => format!("nested more than {MAX_DEPTH} levels deep"),
        Some(..=MAX_VALUES) => return refuse_data_references(schema),
        Some(_) => format!("the schema holds more than {MAX_VALUES} values"),
    };
    Err(SchemaError::at(schema, "", cause))
}

/// Ajv's `{"const": {"$data": "1/password"}}` would otherwise ask for that very object.
fn refuse_data_references(schema: &Schema) -> Result<(), SchemaError> {
    fn keyword(subschema: &Value) -> Option<&String> {
        let is_reference = |value: &Value| {
            value.as_object().is_some_and(|it| it.len() == 1) && value["$data"].is_string()
        };
        let is_data = |name: &str| name == "default" || name.starts_with("x-");
        subschema
            .as_object()?
            .iter()
            .find(|(name, value)| is_reference(value) && !is_data(name))
            .map(|(name, _)| name)
    }
    if !schema.mentions(|name, _| name == "$data") {
        return Ok(());
    }
    let places = subschemas(schema.value(), Within::Keywords, |it| keyword(it).is_some());
    let found = places
        .iter()
        .find_map(|place| Some(pointer::join(place, keyword(schema.value().pointer(place)?)?)));
    let cause =
        "$data is Ajv's own, and not part of JSON Schema: state a rule across fields with refine";
    found.map_or(Ok(()), |place| Err(SchemaError::at(schema, &place, cause.to_owned())))
}

/// `None` for a value nested deeper than text can be.
fn values_within(value: &Value, depth: usize) -> Option<usize> {
    let add = |sum, child| Some(sum + 1 + values_within(child, depth + 1)?);
    match value {
        Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => None,
        Value::Array(items) => items.iter().try_fold(0, add),
        Value::Object(members) => members.values().try_fold(0, add),
        _ => Some(0),
    }
}
