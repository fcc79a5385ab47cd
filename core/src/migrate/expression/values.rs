//! Between JSON's values and the expression language's.

use std::collections::HashMap;
use std::sync::Arc;

use cel::objects::{Key, Opaque};
use serde_json::{Number, Value};

/// Below this, a whole float is written as an integer.
const EXACT_BELOW: f64 = 9_007_199_254_740_992.0;

/// A number beyond the language's range. It can be passed on and compared for equality, where a
/// float in its place would lose digits unnoticed.
#[derive(Debug, PartialEq, Eq)]
struct Digits(Number);

impl Opaque for Digits {
    fn runtime_type_name(&self) -> &str {
        "number beyond 64 bits"
    }
}

pub fn from_json(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::String(text) => text.clone().into(),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or_else(|| number.as_u64().map(cel::Value::UInt))
            .or_else(|| number.as_f64().filter(|_| number.is_f64()).map(cel::Value::Float))
            .unwrap_or_else(|| cel::Value::Opaque(Arc::new(Digits(number.clone())))),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(from_json).collect())),
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| (name.clone(), from_json(value)));
            cel::Value::Map(members.collect::<HashMap<_, _>>().into())
        }
    }
}

pub fn to_json(value: &cel::Value) -> Result<Value, String> {
    let unfit = || format!("the result is a {}, which JSON does not have", value.type_of());
    Ok(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(truth) => (*truth).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) if number.fract() == 0.0 && number.abs() < EXACT_BELOW => {
            (*number as i64).into()
        }
        cel::Value::Float(number) => {
            Number::from_f64(*number).ok_or_else(|| format!("the result is {number}"))?.into()
        }
        cel::Value::Opaque(other) => {
            other.downcast_ref::<Digits>().ok_or_else(unfit)?.0.clone().into()
        }
        cel::Value::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        cel::Value::Map(members) => {
            let member = |(key, value): (&Key, _)| match key {
                Key::String(name) => Ok((name.to_string(), to_json(value)?)),
                _ => Err("the result is a map whose keys are not strings".to_owned()),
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
