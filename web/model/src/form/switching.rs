//! Changes a value from one variant to another, and back without loss.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Control, Shape};

/// What one value was under the variants that it has left.
#[derive(Debug, Clone, Default)]
pub struct Switching {
    left: BTreeMap<usize, Value>,
    /// The variant that was last filled in, and what the last switch made of it.
    last: Option<(usize, Value)>,
}

impl Switching {
    pub fn switch(&mut self, shape: &Shape, value: &Value, from: usize, to: usize) -> Value {
        // A variant that was only passed through takes nothing away.
        let passed = self.last.take().filter(|(_, made)| made == value);
        if passed.is_none() {
            self.left.insert(from, value.clone());
        }
        let from = passed.map_or(from, |(origin, _)| origin);
        let (value, variants) = (self.left.get(&from).unwrap_or(value), shape.variants());
        let made = match (variants.get(from), variants.get(to)) {
            (Some(old), Some(new)) if from != to => convert(value, old, new, self.left.get(&to)),
            _ => value.clone(),
        };
        self.last = Some((from, made.clone()));
        made
    }
}

/// `value` without the members that its old variant alone declared, and with those that it had
/// `earlier` under the new one.
fn convert(value: &Value, old: &Shape, new: &Shape, earlier: Option<&Value>) -> Value {
    let start = earlier.cloned().unwrap_or_else(|| new.starting_value());
    let (Value::Object(members), Value::Object(starting)) = (value, &start) else {
        return start;
    };
    let (mut members, fields) = (members.clone(), new.fields());
    for gone in old.fields().iter().filter(|old| fields.iter().all(|new| new.name != old.name)) {
        members.shift_remove(&gone.name);
    }
    for field in fields {
        let fits = members.get(&field.name).is_some_and(|held| !field.shape.rules_out(held));
        let value = match field.shape.control() {
            Control::Choice(mut tag) if tag.len() == 1 => tag.pop(),
            _ => starting.get(&field.name).filter(|_| !fits).cloned(),
        };
        members.extend(value.map(|value| (field.name, value)));
    }
    members.into()
}
