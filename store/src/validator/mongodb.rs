//! MongoDB's validator: one `$jsonSchema` that picks each document's rule by its tags.

use serde_json::{Value, json};

use super::objects::Fields;
use super::{Database, LAYOUT_PATTERN, Rule, incomparable_kinds, kinds};
use docschema_core::compact::Encodings;
use docschema_core::set::{SCHEMA_FIELD, Settings, VERSION_FIELD, keys};

/// Tells our `$jsonSchema` from any other.
pub const TITLE: &str = "written by docschema enforce";
/// Tells that it was we who set the collection's `validationAction`.
const WARN_ONLY: &str = "warn only";

/// MongoDB explains a rejection by every clause that failed, but says nothing of what lies under a
/// `not`. So each rule is its schema, and one `not` for all that decides where the schema applies.
pub fn validator(rules: &[Rule<'_>], settings: &Settings, encodings: &Encodings) -> Value {
    let not_data = json!({"not": {"anyOf": exemptions(settings, encodings)}});
    let mut clauses = Vec::new();
    let mut require = |choices: &[&Rule<'_>], versions: Value| {
        let applies = json!({"allOf": [named(choices[0], settings), versions, not_data]});
        let choices = choices.iter().map(|rule| json!(rule.relaxed.schema));
        clauses.push(choices.chain([json!({"not": applies})]).collect::<Value>());
    };
    for rules in rules.chunk_by(|a, b| a.name == b.name) {
        let current: Vec<_> = rules.iter().filter(|rule| rule.current).collect();
        let mut open = rules[0].retired.clone();
        for rule in rules {
            match rule.current && current.len() == 1 {
                true => open.extend(&rule.versions),
                false => require(&[rule], has(VERSION_FIELD, json!({"enum": rule.versions}))),
            }
        }
        let listed = if open.is_empty() { json!({"not": {}}) } else { json!({"enum": open}) };
        if !current.is_empty() {
            require(&current, json!({"properties": {VERSION_FIELD: listed}}));
        }
    }
    let mut schema = json!({"title": TITLE});
    match &clauses[..] {
        [] => {}
        [only] => schema["anyOf"] = only.clone(),
        _ => schema["allOf"] = clauses.iter().map(|it| json!({"anyOf": it})).collect(),
    }
    json!({"$jsonSchema": schema})
}

pub fn mark_warn_only(validator: &mut Value) {
    validator["$jsonSchema"]["description"] = WARN_ONLY.into();
}

pub fn is_warn_only(validator: &Value) -> bool {
    validator["$jsonSchema"]["description"] == WARN_ONLY
}

/// Each matches documents that are not data, or whose fields MongoDB cannot see.
fn exemptions(settings: &Settings, encodings: &Encodings) -> Vec<Value> {
    let mut all = vec![
        has("_id", json!({"type": "string", "pattern": keys::reserved_pattern()})),
        has("_deleted", json!({"enum": [true]})),
    ];
    if !encodings.layouts.is_empty() {
        all.push(json!({"allOf": [
            has("datatype", json!({"type": "string", "pattern": LAYOUT_PATTERN})),
            has("data", json!({"type": ["array", "string"]})),
        ]}));
    }
    if !encodings.names.is_empty() {
        all.push(json!({"allOf": [has("~", json!({"enum": [1]})), lacks(SCHEMA_FIELD)]}));
    }
    // Only such fields stay outside the wrapper.
    if settings.kind_field.starts_with('_') {
        all.push(json!({
            "required": ["~plain"], "properties": {"~plain": {"type": "object"}},
            "patternProperties": {"^_": {}}, "additionalProperties": false,
        }));
    }
    all
}

/// Matches the documents of the rule's schema.
fn named(rule: &Rule<'_>, settings: &Settings) -> Value {
    let tagged = has(SCHEMA_FIELD, json!({"enum": [rule.name]}));
    let (own, others): (Vec<_>, Vec<_>) = kinds(settings).partition(|(_, it)| *it == rule.name);
    let any_of = |kinds: Vec<(Value, &str)>| {
        let values: Vec<_> = kinds.into_iter().map(|(kind, _)| kind).collect();
        (!values.is_empty()).then(|| has(&settings.kind_field, json!({"enum": values})))
    };
    let mut mapped = Vec::new();
    if settings.default_schema() == Some(rule.name) {
        let unsure = (incomparable_kinds(settings).next())
            .map(|_| has(&settings.kind_field, json!({"not": {"type": "string"}})));
        mapped.extend(any_of(others).into_iter().chain(unsure).map(|it| json!({"not": it})));
    } else if let Some(own) = any_of(own) {
        mapped.push(own);
    } else {
        return tagged;
    }
    mapped.push(lacks(SCHEMA_FIELD));
    json!({"anyOf": [tagged, {"allOf": mapped}]})
}

fn lacks(field: &str) -> Value {
    json!({"not": {"required": [field]}})
}

/// Matches documents whose `field` is there and matches `schema`.
fn has(field: &str, schema: Value) -> Value {
    if !super::objects::is_odd(field) {
        return json!({"required": [field], "properties": {field: schema}});
    }
    let mut lacking = Fields::default();
    lacking.name(Database::MongoDb, field, json!({"not": schema}));
    json!({"not": lacking.into_keywords()})
}
