//! Between JSON's values and the expression language's.

use std::collections::HashMap;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use cel::objects::{Key, Opaque};
use serde_json::{Number, Value};

use super::ExpressionError;
use crate::json::EXACT_INTEGERS;

/// A number that the language would round. It keeps its digits while it is only passed on. A
/// decimal can be computed with, but an integer is an id and cannot.
#[derive(Debug, PartialEq, Eq)]
struct Digits(Number);

impl Opaque for Digits {
    fn runtime_type_name(&self) -> &str {
        if self.0.is_f64() { "double" } else { "number beyond 64 bits" }
    }
}

pub fn digits(value: &cel::Value) -> Option<&Number> {
    let cel::Value::Opaque(other) = value else { return None };
    other.downcast_ref::<Digits>().map(|digits| &digits.0)
}

/// The nearest float to a decimal that has more digits than one.
pub fn long_decimal(value: &cel::Value) -> Option<f64> {
    digits(value).filter(|number| number.is_f64())?.as_f64()
}

/// With floats for its long decimals.
pub fn rounded(value: &cel::Value) -> cel::Value {
    match value {
        cel::Value::List(items) => cel::Value::List(Arc::new(items.iter().map(rounded).collect())),
        cel::Value::Map(members) => {
            let members = members.map.iter().map(|(key, value)| (key.clone(), rounded(value)));
            cel::Value::Map(members.collect::<HashMap<_, _>>().into())
        }
        _ => long_decimal(value).map_or_else(|| value.clone(), cel::Value::Float),
    }
}

/// With a string of its digits for a number that the language would round.
pub fn spelt(value: &cel::Value) -> cel::Value {
    digits(value).map_or_else(|| value.clone(), |number| number.to_string().into())
}

fn exact_float(number: &Number) -> Option<f64> {
    let float = number.as_f64().filter(|_| number.is_f64())?;
    let (written, mut buffer) = (number.as_str(), zmij::Buffer::new());
    let (printed, exact) = (buffer.format(float), |text: &str| text.parse::<BigDecimal>().ok());
    (printed == written || exact(printed) == exact(written)).then_some(float)
}

pub fn from_json(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::String(text) => text.clone().into(),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or_else(|| number.as_u64().map(cel::Value::UInt))
            .or_else(|| exact_float(number).map(cel::Value::Float))
            .unwrap_or_else(|| cel::Value::Opaque(Arc::new(Digits(number.clone())))),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(from_json).collect())),
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| (name.clone(), from_json(value)));
            cel::Value::Map(members.collect::<HashMap<_, _>>().into())
        }
    }
}

pub fn to_json(value: &cel::Value) -> Result<Value, ExpressionError> {
    let unfit = || ExpressionError::ResultType(value.type_of().to_string());
    Ok(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(truth) => (*truth).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) if number.fract() == 0.0 && number.abs() < EXACT_INTEGERS => {
            (*number as i64).into()
        }
        cel::Value::Float(number) => {
            Number::from_f64(*number).ok_or(ExpressionError::NotFinite(*number))?.into()
        }
        cel::Value::Opaque(_) => digits(value).ok_or_else(unfit)?.clone().into(),
        cel::Value::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        cel::Value::Map(members) => {
            let member = |(key, value): (&Key, _)| match key {
                Key::String(name) => Ok((name.to_string(), to_json(value)?)),
                _ => Err(ExpressionError::ResultKeys),
            };
            let mut members: serde_json::Map<_, _> =
                members.map.iter().map(member).collect::<Result<_, _>>()?;
            // The language's maps have no order, and every run is to give the same text.
            members.sort_keys();
            members.into()
        }
        _ => return Err(unfit()),
    })
}
