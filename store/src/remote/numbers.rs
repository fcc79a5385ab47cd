//! Keeps numbers exact in databases that hold them as doubles.
//!
//! Data with a number that would change is refused. A schema cannot be, so it is stored with the
//! nearest double in place, for programs that know only the convention, and the digits beside it.

use bigdecimal::BigDecimal;
use docschema_core::json::pointer;
use serde_json::{Number, Value, json};

use super::{Members, members};
use crate::Metadata;

/// At the top of a schema: pairs of a JSON Pointer and the digits of the number there.
const DIGITS: &str = "x-exact-numbers";
/// Longer than any double written without padding.
const MAX_DOUBLE_LENGTH: usize = 400;

pub fn is_integer(number: &Number) -> bool {
    !number.as_str().contains(['.', 'e', 'E'])
}

/// The double that prints as the same value, though perhaps spelt otherwise.
pub fn exact_double(number: &Number) -> Option<f64> {
    let text = Some(number.as_str()).filter(|text| text.len() <= MAX_DOUBLE_LENGTH)?;
    let double = number.as_f64()?;
    let printed = Number::from_f64(double)?;
    let value = |text: &str| text.parse::<BigDecimal>().ok();
    (printed.as_str() == text || value(printed.as_str()) == value(text)).then_some(double)
}

/// Calls `visit` with each number in `value` and its JSON Pointer, which continues `path`.
pub fn each(value: &mut Value, path: &mut String, visit: &mut impl FnMut(&str, &mut Number)) {
    let mut descend = |name: &str, child: &mut Value| {
        if child.is_number() || child.is_array() || child.is_object() {
            let length = path.len();
            pointer::push(path, name);
            each(child, path, visit);
            path.truncate(length);
        }
    };
    match value {
        Value::Object(members) => members.iter_mut().for_each(|(name, it)| descend(name, it)),
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, it)| descend(&index.to_string(), it));
        }
        Value::Number(number) => visit(path, number),
        Value::Null | Value::Bool(_) | Value::String(_) => {}
    }
}

/// Prepares one of our documents for a database that keeps the integers `holds` picks.
pub fn protect(document: &mut Members, holds: fn(&Number) -> bool) {
    for schema in document.values_mut().filter(|member| member.is_object()) {
        let mut digits = Vec::new();
        each(schema, &mut String::new(), &mut |path, number| {
            let near = nearest(number.as_str());
            // Databases differ on when to print an exponent.
            let plain = near.as_str() == number.as_str() && (1e-3..1e15).contains(&size(&near));
            if !(plain || (is_integer(number) && number.as_str() != "-0" && holds(number))) {
                digits.push(json!([path, number.as_str()]));
                *number = near;
            }
        });
        if !digits.is_empty() {
            schema[DIGITS] = digits.into();
        }
    }
}

/// One of our documents as it was written. A number that another program has changed since stays.
pub fn restore(stored: &[u8]) -> Vec<u8> {
    let Ok(document) = members(stored) else { return stored.to_vec() };
    let mut document = Metadata::KeyAndRevision.strip(document);
    for schema in document.values_mut() {
        let noted = schema.as_object_mut().and_then(|members| members.shift_remove(DIGITS));
        let noted = noted.and_then(|it| serde_json::from_value::<Vec<(String, String)>>(it).ok());
        for (path, digits) in noted.unwrap_or_default() {
            if let (Some(Value::Number(now)), Ok(exact)) =
                (schema.pointer_mut(&path), digits.parse())
                && now.as_f64() == nearest(&digits).as_f64()
            {
                *now = exact;
            }
        }
    }
    Value::Object(document).to_string().into_bytes()
}

fn size(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default().abs()
}

/// The closest of the doubles that every database keeps.
fn nearest(digits: &str) -> Number {
    let double = digits.parse::<f64>().unwrap_or_default().clamp(f64::MIN, f64::MAX);
    Number::from_f64(if double.is_normal() { double } else { 0.0 }).unwrap_or_else(|| 0.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_another_program_changed_is_not_put_back() {
        let text = br#"{"a":{"minimum":0.10000000000000000001,"maximum":1.50}}"#;
        let mut document = members(text).unwrap();
        protect(&mut document, Number::is_i64);
        assert_eq!(document["a"]["minimum"], json!(0.1));
        document["a"]["maximum"] = json!(7);
        let restored = restore(json!(document).to_string().as_bytes());
        assert_eq!(restored, br#"{"a":{"minimum":0.10000000000000000001,"maximum":7}}"#);
    }
}
