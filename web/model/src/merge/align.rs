//! Recognises the variants of a list after they were edited, reordered, added to or removed.

use serde_json::Value;

use crate::kind::constant;

/// For each of `base`, its position in `edited`.
pub fn align(base: &[Value], edited: &[Value]) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (from, old) in base.iter().enumerate() {
        for (to, new) in edited.iter().enumerate() {
            pairs.extend(likeness(old, new).map(|likeness| (likeness, from, to)));
        }
    }
    pairs.sort_by_key(|&(likeness, from, to)| (std::cmp::Reverse(likeness), from.abs_diff(to)));
    let mut found = vec![None; base.len()];
    for (_, from, to) in pairs {
        if found[from].is_none() && !found.contains(&Some(to)) {
            found[from] = Some(to);
        }
    }
    found
}

/// `None` when one cannot be taken for an edit of the other.
fn likeness(old: &Value, new: &Value) -> Option<(bool, bool, usize)> {
    let fields = old["properties"].as_object().into_iter().flatten();
    let fields = fields.map(|(name, field)| (constant(field), constant(&new["properties"][name])));
    let own = [(constant(old), constant(new)), (old.get("$ref"), new.get("$ref"))];
    let tags: Vec<_> = fields.chain(own).filter_map(|(old, new)| old.zip(new)).collect();
    if tags.iter().any(|(old, new)| old != new) {
        return None;
    }
    let has_title = old.get("title").is_some_and(|title| *title == new["title"]);
    let is_named = has_title || !tags.is_empty();
    let (places, values) = overlap(old, new);
    let smaller = overlap(old, old).0.min(overlap(new, new).0);
    (old == new || is_named || 2 * places > smaller).then_some((
        old == new,
        is_named,
        places + values,
    ))
}

/// How many places within them both have, and at how many of those they have the same value.
fn overlap(old: &Value, new: &Value) -> (usize, usize) {
    let members = old.as_object().into_iter().flatten();
    let shared = members.filter_map(|(key, old)| Some((old, new.get(key)?)));
    shared.fold((0, 0), |(places, values), (old, new)| {
        let inner = overlap(old, new);
        (places + 1 + inner.0, values + usize::from(old == new) + inner.1)
    })
}

/// Whether two new variants are the same one.
pub fn is_twin(one: &Value, other: &Value) -> bool {
    likeness(one, other).is_some_and(|(is_equal, is_named, _)| is_equal || is_named)
}
