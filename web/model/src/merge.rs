//! Three-way merge of a draft with a version that someone else published meanwhile.

use docschema_core::json::pointer;
use serde_json::{Map, Value};

/// Keywords whose arrays are sets, so that both sides' additions and removals can be kept.
const SETS: [&str; 2] = ["required", "enum"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Mine,
    Theirs,
}

/// A place both sides changed, differently. `None` means removed.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflict {
    pub pointer: String,
    pub mine: Option<Value>,
    pub theirs: Option<Value>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Merged {
    pub schema: Value,
    pub conflicts: Vec<Conflict>,
}

/// `choose` settles each conflict, given its pointer.
pub fn merge(base: &Value, mine: &Value, theirs: &Value, choose: &dyn Fn(&str) -> Side) -> Merged {
    let mut merging = Merging { choose, conflicts: Vec::new() };
    let schema = merging.value("", Some(base), Some(mine), Some(theirs)).unwrap_or_default();
    Merged { schema, conflicts: merging.conflicts }
}

struct Merging<'a> {
    choose: &'a dyn Fn(&str) -> Side,
    conflicts: Vec<Conflict>,
}

impl Merging<'_> {
    fn value(
        &mut self,
        at: &str,
        base: Option<&Value>,
        mine: Option<&Value>,
        theirs: Option<&Value>,
    ) -> Option<Value> {
        let is_set = SETS.iter().any(|name| at.rsplit('/').next() == Some(name));
        match (mine, theirs) {
            // The title carries the version, which publishing sets.
            _ if at == "/title" => theirs.cloned(),
            (Some(Value::Object(mine)), Some(Value::Object(theirs))) => {
                Some(self.object(at, base.and_then(Value::as_object), mine, theirs).into())
            }
            _ if mine == base => theirs.cloned(),
            _ if theirs == base || theirs == mine => mine.cloned(),
            _ if is_set && let Some(items) = set(at, base, mine, theirs) => {
                (!items.is_empty()).then_some(items.into())
            }
            _ => {
                let (mine, theirs) = (mine.cloned(), theirs.cloned());
                let chosen = if (self.choose)(at) == Side::Mine { &mine } else { &theirs }.clone();
                self.conflicts.push(Conflict { pointer: at.to_owned(), mine, theirs });
                chosen
            }
        }
    }

    fn object(
        &mut self,
        at: &str,
        base: Option<&Map<String, Value>>,
        mine: &Map<String, Value>,
        theirs: &Map<String, Value>,
    ) -> Map<String, Value> {
        let i_kept_order = base.is_some_and(|base| {
            let kept = base.keys().filter(|key| mine.contains_key(*key));
            kept.eq(mine.keys().filter(|key| base.contains_key(*key)))
        });
        let (first, second) = if i_kept_order { (theirs, mine) } else { (mine, theirs) };
        let keys = first.keys().chain(second.keys().filter(|key| !first.contains_key(*key)));
        keys.filter_map(|key| {
            let old = base.and_then(|base| base.get(key));
            let merged = self.value(&pointer::join(at, key), old, mine.get(key), theirs.get(key));
            Some((key.clone(), merged?))
        })
        .collect()
    }
}

/// An absent `required` is an empty one, but an absent `enum` allows everything, so there both
/// sides must have started from a list and must keep something of it.
fn set(
    at: &str,
    base: Option<&Value>,
    mine: Option<&Value>,
    theirs: Option<&Value>,
) -> Option<Vec<Value>> {
    let may_be_empty = at.ends_with("/required");
    let items = |side: Option<&Value>| match side {
        Some(value) => value.as_array().cloned(),
        None => may_be_empty.then(Vec::new),
    };
    let (base, mine, mut merged) = (items(base)?, items(mine)?, items(theirs)?);
    merged.retain(|item| mine.contains(item) || !base.contains(item));
    let added: Vec<_> =
        mine.into_iter().filter(|item| !base.contains(item) && !merged.contains(item)).collect();
    merged.extend(added);
    (may_be_empty || !merged.is_empty()).then_some(merged)
}
