//! Changes a value's type, only where nothing is lost.

use serde::Deserialize;
use serde_json::{Number, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Type {
    String,
    Number,
    Integer,
    Boolean,
    /// Puts a value that is no list into one.
    Array,
}

/// Null stays null.
pub(super) fn convert(value: &Value, to: Type) -> Result<Value, String> {
    let converted = match (value, to) {
        (Value::Null, _)
        | (Value::String(_), Type::String)
        | (Value::Bool(_), Type::Boolean)
        | (Value::Array(_), Type::Array) => Some(value.clone()),
        (_, Type::Array) => Some(Value::Array(vec![value.clone()])),
        (Value::Array(items), _) if items.len() == 1 => return convert(&items[0], to),
        (Value::Array(_) | Value::Object(_), _) => None,
        (_, Type::String) => Some(value.to_string().into()),
        (_, Type::Number) => number(value).map(Value::Number),
        (_, Type::Integer) => number(value).and_then(integer).map(Value::Number),
        (_, Type::Boolean) => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
            match text.trim() {
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            }
        }
    };
    let to = format!("{to:?}").to_lowercase();
    converted.ok_or_else(|| {
        let hint = if value.is_string() && to != "boolean" && number(value).is_none() {
            "; it is not written as a JSON number"
        } else {
            ""
        };
        format!("{:.40} cannot be converted to {to} without loss{hint}", value.to_string())
    })
}

fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::Bool(truth) => Some(u8::from(*truth).into()),
        _ => value.as_str()?.trim().parse().ok(),
    }
}

fn integer(number: Number) -> Option<Number> {
    crate::json::whole(number.as_str())?.parse().ok()
}
