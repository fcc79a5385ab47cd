//! Finds the patterns of a schema, holds them to their limits and respells them.

use std::borrow::Cow;

use ahash::AHashSet;
use serde_json::Value;

use super::cost::Budget;
use super::respell;
use crate::schema::keywords::{Within, each_subschema};

const PADDING: &str = "(?:)";

/// `schema` with all its patterns respelt. An error has the `pattern` or `patternProperties` that
/// passes a limit.
pub fn respell_all(schema: &Value) -> Result<Cow<'_, Value>, (&Value, String)> {
    let mut found = Vec::new();
    each_subschema(schema, Within::Anything, &mut |_, subschema| {
        if let holder @ Value::String(pattern) = &subschema["pattern"] {
            found.push((holder, pattern.as_str()));
        }
        if let holder @ Value::Object(patterns) = &subschema["patternProperties"] {
            found.extend(patterns.keys().map(|pattern| (holder, pattern.as_str())));
        }
    });
    let (mut budget, mut changes) = (Budget::default(), AHashSet::new());
    for (holder, pattern) in found {
        let respelt = respell(pattern);
        budget.spend(pattern, &respelt).map_err(|cause| (holder, cause.to_string()))?;
        changes.extend((respelt != pattern).then_some(std::ptr::from_ref(holder)));
    }
    Ok(if changes.is_empty() {
        Cow::Borrowed(schema)
    } else {
        Cow::Owned(copy_with(schema, &changes))
    })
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
