//! Finds the patterns of a schema, holds them to their limits and respells them.

use std::borrow::Cow;

use ahash::AHashSet;
use serde_json::Value;

use super::cost::Budget;
use super::respell;

const PADDING: &str = "(?:)";

/// Which of the `written` patterns of one `patternProperties` became `respelt`.
pub(crate) fn original<'a>(written: &[&'a str], respelt: &str) -> Option<&'a str> {
    let became = |pattern: &&&str| respell(pattern) == respelt.trim_end_matches(PADDING);
    written
        .iter()
        .find(|pattern| **pattern == respelt)
        .or_else(|| written.iter().find(became))
        .copied()
}

/// `schema` with all its patterns respelt. An error has the `pattern` or `patternProperties` that
/// passes a limit.
pub fn respell_all(schema: &Value) -> Result<Cow<'_, Value>, (&Value, String)> {
    let mut found = Vec::new();
    find_patterns(schema, false, &mut found);
    let (mut budget, mut changes) = (Budget::default(), AHashSet::new());
    for (holder, pattern) in found {
        let respelt = respell(pattern);
        budget.spend(pattern, &respelt).map_err(|cause| (holder, cause))?;
        changes.extend((respelt != pattern).then_some(std::ptr::from_ref(holder)));
    }
    Ok(if changes.is_empty() {
        Cow::Borrowed(schema)
    } else {
        Cow::Owned(copy_with(schema, &changes))
    })
}

/// With `by_name`, the members of `value` are schemas, whatever they are called.
fn find_patterns<'a>(value: &'a Value, by_name: bool, found: &mut Vec<(&'a Value, &'a str)>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| find_patterns(item, false, found)),
        Value::Object(members) => {
            for (name, member) in members {
                let keyword = if by_name { "" } else { name.as_str() };
                match (keyword, member) {
                    ("const" | "enum" | "default" | "examples", _) => continue,
                    ("pattern", Value::String(pattern)) => found.push((member, pattern)),
                    ("patternProperties", Value::Object(map)) => {
                        found.extend(map.keys().map(|pattern| (member, pattern.as_str())));
                    }
                    _ => {}
                }
                let by_name = matches!(
                    keyword,
                    "properties"
                        | "patternProperties"
                        | "definitions"
                        | "$defs"
                        | "dependencies"
                        | "dependentSchemas"
                );
                find_patterns(member, by_name, found);
            }
        }
        _ => {}
    }
}

fn copy_with(value: &Value, changes: &AHashSet<*const Value>) -> Value {
    let is_changed = changes.contains(&std::ptr::from_ref(value));
    match value {
        Value::String(pattern) if is_changed => respell(pattern).into(),
        Value::Array(items) => items.iter().map(|item| copy_with(item, changes)).collect(),
        Value::Object(members) => {
            let mut copy = serde_json::Map::new();
            for (original, member) in members {
                let mut name = if is_changed { respell(original) } else { original.clone() };
                // Two patterns may come to be spelt alike, and both must still apply.
                while name != *original && (members.contains_key(&name) || copy.contains_key(&name))
                {
                    name.push_str(PADDING);
                }
                copy.insert(name, copy_with(member, changes));
            }
            copy.into()
        }
        _ => value.clone(),
    }
}
