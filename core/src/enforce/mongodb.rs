//! MongoDB's validator: one `$jsonSchema` that picks each document's rule by its tags.

use serde_json::{Value, json};

use super::objects::Fields;
use super::{Database, Rule};
use crate::set::{SCHEMA_FIELD, Settings, VERSION_FIELD, keys};

/// Tells our `$jsonSchema` from any other.
pub const TITLE: &str = "written by docschema enforce";

pub fn validator(rules: &[Rule<'_>], settings: &Settings) -> Value {
    let unless_other = |rule: &Rule<'_>| json!({"anyOf": [rule.relaxed.schema, {"not": selector(rule, settings)}]});
    // A list may not be empty.
    let all: Vec<_> =
        rules.iter().map(unless_other).chain(rules.is_empty().then(|| json!({}))).collect();
    json!({"$jsonSchema": {"title": TITLE, "anyOf": [
        {"allOf": all},
        has("_id", json!({"type": "string", "pattern": keys::reserved_pattern()})),
        has("_deleted", json!({"enum": [true]})),
        {"required": ["~"]},
        {"required": ["datatype", "data"], "properties": {"datatype": {"type": "string"}}},
    ]}})
}

/// Matches the documents that answer to `rule`.
fn selector(rule: &Rule<'_>, settings: &Settings) -> Value {
    let mut named = has(SCHEMA_FIELD, json!({"enum": [rule.name]}));
    let kinds: Vec<_> =
        settings.kinds.iter().filter(|(_, it)| *it == rule.name).map(|(it, _)| it).collect();
    if !kinds.is_empty() {
        let mapped = has(&settings.kind_field, json!({"enum": kinds}));
        named =
            json!({"anyOf": [named, {"allOf": [mapped, {"not": {"required": [SCHEMA_FIELD]}}]}]});
    }
    let versions = json!({"enum": rule.versions});
    let version = match rule.current {
        true => json!({"properties": {VERSION_FIELD: versions}}),
        false => has(VERSION_FIELD, versions),
    };
    json!({"allOf": [named, version]})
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
