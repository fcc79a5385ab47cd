//! Nests the flat entries of a `FormData` by their names.

use serde_json::{Map, Value};

use super::FormError;

pub const MAX_PARTS: usize = 32;

/// Indexes stay names here, as only the schema says whether `rows.0` is an item or a field.
/// `is_field` tells a name that is taken whole, dots and all.
pub fn nest(
    entries: &[(String, Value)],
    is_field: impl Fn(&str) -> bool,
) -> Result<Value, FormError> {
    let mut root = Value::Object(Map::new());
    for (name, value) in entries {
        let parts = if is_field(name) { vec![name.as_str()] } else { parts(name) };
        if parts.len() > MAX_PARTS {
            return Err(FormError::LongName(name.clone()));
        }
        insert(&mut root, &parts, value).ok_or_else(|| FormError::Conflict(name.clone()))?;
    }
    Ok(root)
}

/// `items[0].qty` has the parts `items`, `0` and `qty`. The `[]` of `tags[]` is an empty part.
fn parts(name: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = name;
    while !rest.is_empty() {
        let (part, after) = match rest.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
            Some(bracketed) if !parts.is_empty() => bracketed,
            _ => match rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())) {
                ("", _) => return vec![name],
                dotted => dotted,
            },
        };
        parts.push(part);
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    if parts.is_empty() { vec![name] } else { parts }
}

/// `None` when a value and a group claim the same place. A free place holds null.
fn insert(place: &mut Value, parts: &[&str], value: &Value) -> Option<()> {
    let Some((part, rest)) = parts.split_first() else {
        match place {
            Value::Null => *place = value.clone(),
            Value::Object(_) => return None,
            Value::Array(repeats) => repeats.push(value.clone()),
            first => *first = Value::Array(vec![first.take(), value.clone()]),
        }
        return Some(());
    };
    if place.is_null() {
        *place = if part.is_empty() { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
    }
    match place {
        Value::Object(members) => insert(members.entry(*part).or_insert(Value::Null), rest, value),
        Value::Array(items) if part.is_empty() => {
            // With `items[].qty`, a row ends when one of its names comes again.
            if items.last().is_none_or(|row| is_taken(row, rest)) {
                items.push(Value::Null);
            }
            insert(items.last_mut()?, rest, value)
        }
        // A hidden input makes sure that a list of checkboxes is sent when none is checked.
        scalar if part.is_empty() => {
            *scalar = Value::Array(vec![scalar.take()]);
            insert(scalar, parts, value)
        }
        _ => None,
    }
}

fn is_taken(row: &Value, parts: &[&str]) -> bool {
    parts.iter().try_fold(row, |group, part| group.get(part)).is_some()
}
