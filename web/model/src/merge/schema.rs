//! Merges schemas, where changes in different keywords can still contradict each other.

use docschema_core::json::pointer;
use serde_json::Value;

use super::align::{align, is_twin};
use super::{Merging, Side, Sides, is_contested, is_in_place, lists};
use crate::edit::{Edit, apply, mentions};
use crate::kind::Kind;

/// Keywords that say nothing about which values pass.
const NOTES: [&str; 7] =
    ["title", "description", "$comment", "deprecated", "readOnly", "$defs", "definitions"];

const RANGES: [[&str; 2]; 7] = [
    ["minimum", "maximum"],
    ["minimum", "exclusiveMaximum"],
    ["exclusiveMinimum", "maximum"],
    ["exclusiveMinimum", "exclusiveMaximum"],
    ["minLength", "maxLength"],
    ["minItems", "maxItems"],
    ["minProperties", "maxProperties"],
];

impl Merging<'_> {
    pub(super) fn schema(&mut self, at: &str, sides: Sides<'_>) -> Option<Value> {
        let [base, Some(mine @ Value::Object(_)), Some(theirs @ Value::Object(_))] = sides else {
            return self.whole(at, sides);
        };
        let either = |merging: &mut Self, cause| {
            let side = merging.settle(at, Some(mine), Some(theirs), Some(cause));
            Some(if side == Side::Mine { mine } else { theirs }.clone())
        };
        let is_constrained =
            |side| base.is_none_or(|base| !constraints(base).eq(constraints(side)));
        if Kind::of(mine) != Kind::of(theirs) && is_constrained(mine) && is_constrained(theirs) {
            return either(self, "The two have different types, each with its own settings.");
        }
        let earlier = self.conflicts.len();
        let mut both = [mine.clone(), theirs.clone()];
        if let Some(base) = base.filter(|_| is_contested(sides)) {
            self.settle_removals(at, base, &mut both);
        }
        let merged = self.members(at, [base, Some(&both[0]), Some(&both[1])], Self::keyword);
        if is_absurd(&merged) && !is_absurd(mine) && !is_absurd(theirs) {
            self.conflicts.truncate(earlier);
            return either(self, "Together, the settings would contradict each other.");
        }
        Some(merged)
    }

    fn keyword(&mut self, at: &str, keyword: &str, sides: Sides<'_>) -> Option<Value> {
        let are = |test: fn(&Value) -> bool| sides[1..].iter().all(|side| side.is_some_and(test));
        match keyword {
            // It carries the version, which publishing sets.
            _ if at == "/title" => sides[2].cloned(),
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas"
                if are(Value::is_object) =>
            {
                Some(self.members(at, sides, |merging, at, _, sides| merging.schema(at, sides)))
            }
            "dependentRequired" | "dependencies" if are(Value::is_object) => {
                Some(self.members(at, sides, |merging, at, _, sides| {
                    match sides.iter().flatten().all(|side| side.is_array()) {
                        true => merging.keyword(at, "required", sides),
                        false => merging.schema(at, sides),
                    }
                }))
            }
            "items"
            | "additionalProperties"
            | "additionalItems"
            | "unevaluatedProperties"
            | "unevaluatedItems"
            | "propertyNames"
            | "contains"
            | "not"
            | "if"
            | "then"
            | "else"
                if are(Value::is_object) =>
            {
                self.schema(at, sides)
            }
            _ if !is_contested(sides) => self.whole(at, sides),
            "required" | "enum" | "examples" | "x-dropped"
                if let Some(items) = set(sides, keyword != "enum") =>
            {
                (!items.is_empty()).then_some(items.into())
            }
            "oneOf" | "anyOf" | "allOf" if let Some(lists) = lists(sides) => {
                let earlier = self.conflicts.len();
                Some(self.variants(at, lists))
                    .filter(|all| !all.is_empty())
                    .map(Value::from)
                    .or_else(|| {
                        self.conflicts.truncate(earlier);
                        self.whole(at, sides)
                    })
            }
            // What both append would claim the same position.
            "items" | "prefixItems"
                if let Some(lists @ [base, mine, theirs]) = lists(sides)
                    && is_in_place(lists)
                    && mine.len().min(theirs.len()) == base.len() =>
            {
                Some(self.by_position(at, lists, Self::schema))
            }
            "const" | "default" => self.whole(at, sides),
            _ if are(Value::is_object) => self.data(at, sides),
            _ => self.whole(at, sides),
        }
    }

    /// Where one side removed a field that the other built on, brings the losing side into line.
    fn settle_removals(&mut self, at: &str, base: &Value, both: &mut [Value; 2]) {
        for (name, old) in base["properties"].as_object().into_iter().flatten() {
            let (keeper, kept) = match both.each_ref().map(|side| side["properties"].get(name)) {
                [Some(kept), None] => (0, kept.clone()),
                [None, Some(kept)] => (1, kept.clone()),
                _ => continue,
            };
            let uses = |schema: &Value| mentions(schema, "", name).len();
            let is_needed = uses(&both[keeper]) > uses(base);
            if kept == *old && !is_needed {
                continue;
            }
            let field = pointer::join("/properties", name);
            let shown = [0, 1].map(|side| (side == keeper).then_some(&kept));
            let cause =
                is_needed.then_some("One removes the field, and the other now relies on it.");
            let chosen = self.settle(&format!("{at}{field}"), shown[0], shown[1], cause);
            if (chosen == Side::Mine) != (keeper == 0) {
                both[keeper] = edited(&both[keeper], &field, &Edit::Remove);
                continue;
            }
            let required = both[keeper]["required"].as_array();
            let is_required = required.is_some_and(|all| all.iter().any(|it| it == name));
            let remover = &mut both[1 - keeper];
            if remover.get("properties").is_none_or(Value::is_object) {
                remover["properties"][name] = kept;
                *remover = edited(remover, &field, &Edit::Require(is_required));
            }
        }
    }

    fn variants(&mut self, at: &str, [base, mine, theirs]: [&[Value]; 3]) -> Vec<Value> {
        let (in_mine, in_theirs) = (align(base, mine), align(base, theirs));
        let is_my_order = !in_mine.iter().flatten().is_sorted();
        let mut kept = Vec::new();
        for (index, old) in base.iter().enumerate() {
            let (my, their) = (in_mine[index], in_theirs[index]);
            let sides = [Some(old), my.map(|it| &mine[it]), their.map(|it| &theirs[it])];
            let place = if is_my_order { my } else { their }.unwrap_or(index);
            kept.extend(self.schema(&format!("{at}/{index}"), sides).map(|it| (place, it)));
        }
        kept.sort_by_key(|(place, _)| *place);
        let mut merged: Vec<Value> = kept.into_iter().map(|(_, schema)| schema).collect();

        let added = |side: &[Value], known: &[Option<usize>]| -> Vec<(usize, Value)> {
            side.iter().cloned().enumerate().filter(|(at, _)| !known.contains(&Some(*at))).collect()
        };
        let mut my_own = added(mine, &in_mine);
        for (place, their) in added(theirs, &in_theirs) {
            // Two new variants with one tag would both match every such document.
            let twin = my_own.iter().position(|(_, my)| is_twin(my, &their));
            let schema = match twin.map(|index| my_own.remove(index).1) {
                Some(my) => self.schema(&format!("{at}/+{place}"), [None, Some(&my), Some(&their)]),
                None => Some(their),
            };
            merged.splice(place.min(merged.len())..place.min(merged.len()), schema);
        }
        merged.extend(my_own.into_iter().map(|(_, schema)| schema));
        merged
    }
}

fn constraints(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let members = schema.as_object().into_iter().flatten();
    let mut found: Vec<_> = members.filter(|(key, _)| !NOTES.contains(&key.as_str())).collect();
    found.sort_by_key(|(key, _)| *key);
    found.into_iter()
}

/// Whether a range is empty, or a value that the schema names is not among those it allows.
fn is_absurd(schema: &Value) -> bool {
    let is_empty = |[low, high]: &[&str; 2]| {
        schema[low].as_f64().zip(schema[high].as_f64()).is_some_and(|(low, high)| low > high)
    };
    let is_barred = |keyword: &str| {
        let named = schema.get(keyword).zip(schema["enum"].as_array());
        named.is_some_and(|(value, allowed)| !allowed.contains(value))
    };
    RANGES.iter().any(is_empty) || is_barred("const") || is_barred("default")
}

fn edited(schema: &Value, at: &str, edit: &Edit) -> Value {
    let edited = apply(&schema.to_string(), at, edit).ok();
    edited.and_then(|it| serde_json::from_str(&it.text).ok()).unwrap_or_else(|| schema.clone())
}

/// Keeps both sides' additions and removals. An absent `required` is an empty one, but an absent
/// `enum` allows everything, so there all must have a list, and something of it must be left.
fn set([base, mine, theirs]: Sides<'_>, may_be_empty: bool) -> Option<Vec<Value>> {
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
