//! The keywords that docschema knows, and the subschemas that they hold.

use jsonschema::Draft;
use serde_json::Value;

use crate::json::pointer;

/// Each keyword that decides validity, with the first draft that defines it.
const ASSERTING: [(Draft, &str); 5] = [
    (
        Draft::Draft4,
        "$ref additionalItems additionalProperties allOf anyOf bsonType dependencies enum \
         exclusiveMaximum exclusiveMinimum format items maxItems maxLength maxProperties maximum \
         minItems minLength minProperties minimum multipleOf not oneOf pattern patternProperties \
         properties required type uniqueItems",
    ),
    (Draft::Draft6, "const contains propertyNames"),
    (Draft::Draft7, "if then else"),
    (
        Draft::Draft201909,
        "$recursiveRef dependentRequired dependentSchemas maxContains minContains \
         unevaluatedItems unevaluatedProperties",
    ),
    (Draft::Draft202012, "prefixItems $dynamicRef"),
];
const OTHERS: &str = "$anchor $comment $defs $dynamicAnchor $id $recursiveAnchor $schema \
    $vocabulary contentEncoding contentMediaType contentSchema default definitions deprecated \
    description examples id nullable readOnly title writeOnly x-dropped x-references";
/// In wide use by editors and OpenAPI, and one or two letters from a keyword.
const FOREIGN: [&str; 4] = ["comment", "example", "defaults", "enums"];

/// The keywords under which a schema keeps subschemas for `$ref` to reach.
pub const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

fn asserting() -> impl Iterator<Item = (&'static str, Draft)> {
    ASSERTING.iter().flat_map(|(since, names)| names.split(' ').map(|name| (name, *since)))
}

fn known() -> impl Iterator<Item = (&'static str, Draft)> {
    asserting().chain(OTHERS.split(' ').map(|name| (name, Draft::Draft4)))
}

pub fn is_keyword(name: &str) -> bool {
    known().any(|(keyword, _)| keyword == name)
}

/// Whether `schema` itself has a keyword that can make a document invalid.
pub fn has_rules(schema: &Value) -> bool {
    asserting().any(|(keyword, _)| schema.get(keyword).is_some())
}

/// The members of `schema` that are neither keywords nor marked as extensions.
pub fn unknown(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.as_object().into_iter().flatten().filter(|(name, _)| {
        !is_keyword(name) && !name.starts_with("x-") && !FOREIGN.contains(&name.as_str())
    })
}

/// The keyword that `word` is, or is a misspelling of, with the first draft that defines it.
pub fn closest(word: &str) -> Option<(&'static str, Draft)> {
    if let Some(exact) = known().find(|(name, _)| *name == word) {
        return Some(exact);
    }
    if FOREIGN.contains(&word) {
        return None;
    }
    let word = word.to_lowercase();
    let near = known().filter(|(name, _)| {
        name.len().abs_diff(word.len()) <= 2 && name.starts_with("x-") == word.starts_with("x-")
    });
    near.map(|keyword| (strsim::osa_distance(&word, &keyword.0.to_lowercase()), keyword))
        .filter(|(distance, (name, _))| *distance <= (name.len() / 4).min(2))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, keyword)| keyword)
}

/// Where a walk looks for subschemas.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    Keywords,
    /// Also unknown members, since a `$ref` can make a schema of anything in them.
    Anything,
}

/// Calls `visit` with `schema` and each subschema, outer ones first, and the pointer to it.
pub fn each_subschema<'a>(
    schema: &'a Value,
    within: Within,
    visit: &mut dyn FnMut(&str, &'a Value),
) {
    Walk { within, visit, at: String::new() }.schema(schema);
}

struct Walk<'v, 'a> {
    within: Within,
    visit: &'v mut dyn FnMut(&str, &'a Value),
    at: String,
}

impl<'a> Walk<'_, 'a> {
    fn schema(&mut self, schema: &'a Value) {
        if let Value::Array(items) = schema {
            for (index, item) in items.iter().enumerate() {
                self.enter(itoa::Buffer::new().format(index), item, Self::schema);
            }
        } else {
            (self.visit)(&self.at, schema);
        }
        for (name, member) in schema.as_object().into_iter().flatten() {
            let is_open = self.within == Within::Anything;
            match name.as_str() {
                "properties" | "patternProperties" | "definitions" | "$defs" | "dependencies"
                | "dependentSchemas" => self.enter(name, member, Self::named),
                "additionalItems"
                | "additionalProperties"
                | "allOf"
                | "anyOf"
                | "contains"
                | "contentSchema"
                | "else"
                | "if"
                | "items"
                | "not"
                | "oneOf"
                | "prefixItems"
                | "propertyNames"
                | "then"
                | "unevaluatedItems"
                | "unevaluatedProperties" => {
                    self.enter(name, member, Self::schema);
                }
                "const" | "enum" | "default" | "example" | "examples" | "required" => {}
                "schemas" if is_open => self.enter(name, member, Self::named),
                _ if is_open => self.enter(name, member, Self::schema),
                _ => {}
            }
        }
    }

    fn named(&mut self, schemas: &'a Value) {
        match schemas {
            Value::Object(schemas) => {
                schemas.iter().for_each(|(name, schema)| self.enter(name, schema, Self::schema));
            }
            Value::Array(_) => self.schema(schemas),
            _ => {}
        }
    }

    fn enter(&mut self, segment: &str, value: &'a Value, walk: fn(&mut Self, &'a Value)) {
        if matches!(value, Value::Object(_) | Value::Array(_) | Value::Bool(_)) {
            let length = self.at.len();
            pointer::push(&mut self.at, segment);
            walk(self, value);
            self.at.truncate(length);
        }
    }
}

/// The pointers to the subschemas that `wanted` picks.
pub fn subschemas(schema: &Value, within: Within, wanted: impl Fn(&Value) -> bool) -> Vec<String> {
    let mut found = Vec::new();
    each_subschema(schema, within, &mut |at, it| found.extend(wanted(it).then(|| at.to_owned())));
    found
}
