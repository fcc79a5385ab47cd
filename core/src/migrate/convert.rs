//! Changes a value's type, only where nothing is lost.

use bigdecimal::BigDecimal;
use serde::Deserialize;
use serde_json::{Number, Value};

use super::error::StepError;
use crate::json::Document;
use crate::schema::bson;

/// As many digits as a `decimal` holds.
pub(super) const MAX_SCALE: u8 = 34;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Type {
    String,
    Number,
    Integer,
    Boolean,
    /// Puts a value that is no list into one.
    Array,
    Decimal,
    Date,
    ObjectId,
}

impl Type {
    /// The BSON type that a converted value gets, unless its JSON decides.
    pub fn in_bson(self) -> Option<bson::Type> {
        match self {
            Self::String => Some(bson::Type::String),
            Self::Decimal => Some(bson::Type::Decimal),
            Self::Date => Some(bson::Type::Date),
            Self::ObjectId => Some(bson::Type::ObjectId),
            _ => None,
        }
    }

    /// The BSON types that a program gets as this kind of number.
    pub fn number_types(self) -> Option<&'static [bson::Type]> {
        match self {
            Self::Integer => Some(&[bson::Type::Int, bson::Type::Long]),
            Self::Number => Some(&[bson::Type::Int, bson::Type::Long, bson::Type::Double]),
            _ => None,
        }
    }
}

/// Null stays null. A decimal's point moves `scale` places to the left.
pub(super) fn convert(value: &Value, to: Type, scale: u8) -> Result<Value, StepError> {
    let converted = match (value, to) {
        (Value::Null, _)
        | (Value::String(_), Type::String)
        | (Value::Bool(_), Type::Boolean)
        | (Value::Array(_), Type::Array) => Some(value.clone()),
        (_, Type::Array) => Some(Value::Array(vec![value.clone()])),
        (Value::Array(items), _) if items.len() == 1 => return convert(&items[0], to, scale),
        (Value::Array(_) | Value::Object(_), _) => None,
        (_, Type::String) => Some(value.to_string().into()),
        (_, Type::Number) => number(value).map(Value::Number),
        (_, Type::Integer) => number(value).and_then(integer).map(Value::Number),
        (Value::Bool(_), Type::Decimal | Type::Date | Type::ObjectId) => None,
        (_, Type::Decimal) => number(value).and_then(|it| scaled(it, scale)).map(Value::Number),
        (_, Type::Date) => value.as_str().map(date),
        (_, Type::ObjectId) => value.as_str().map(|text| text.trim().to_ascii_lowercase().into()),
        (_, Type::Boolean) => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
            match text.trim() {
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            }
        }
    };
    let is_held = |it: &Value| {
        it.is_null() || to.in_bson().is_none_or(|own| own.holds(Document::of_value(it).root()))
    };
    converted.filter(is_held).ok_or_else(|| {
        let hint = match to {
            Type::Date => "; a date is written like 2030-12-31T14:30:00Z or 2030-12-31, to the millisecond at most",
            Type::ObjectId => "; an ObjectId is 24 hexadecimal digits",
            Type::Boolean => "",
            _ if value.is_string() && number(value).is_none() => "; it is not written as a JSON number",
            _ => "",
        };
        let to = to.in_bson().map_or_else(|| format!("{to:?}").to_lowercase(), |it| it.name().into());
        StepError::Lossy { value: value.to_string(), to, hint }
    })
}

/// A day alone stands for its start in UTC, as it does in MongoDB and JavaScript.
fn date(text: &str) -> Value {
    let text = text.trim();
    match jsonschema::formats::is_valid_date(text) {
        true => format!("{text}T00:00:00.000Z").into(),
        false => text.replacen(' ', "T", 1).into(),
    }
}

/// It keeps every digit, so that 1990 cents become 19.90.
fn scaled(number: Number, scale: u8) -> Option<Number> {
    if scale == 0 {
        return Some(number);
    }
    let text = crate::json::whole(number.as_str()).unwrap_or_else(|| number.to_string());
    let (digits, own) = text.parse::<BigDecimal>().ok()?.into_bigint_and_scale();
    let scale = Some(own.checked_add(scale.into())?)
        .filter(|it| (0..=2 * i64::from(MAX_SCALE)).contains(it))?;
    BigDecimal::new(digits, scale).to_plain_string().parse().ok()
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
