//! Translates what OpenAPI, MongoDB, Kubernetes and generators write into standard JSON Schema.
//!
//! Subschemas keep their pointers, and translating twice changes nothing more.

use std::borrow::Cow;
use std::sync::Arc;

use percent_encoding::percent_encode_byte;
use serde_json::{Map, Value, json};

use super::keywords::{Within, subschemas};
use super::{Dialect, any_member, bson};

pub const MONGODB_WRAPPER: &str = "$jsonSchema";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const LIST_TYPE: &str = "x-kubernetes-list-type";

pub fn translate(written: &Arc<Value>) -> Arc<Value> {
    let mut schema = match written.get(MONGODB_WRAPPER) {
        Some(inner @ Value::Object(_)) => from_draft4_dialect(inner),
        _ if any_member(written, is_foreign) => Value::clone(written),
        _ => return written.clone(),
    };
    let has_foreign =
        |it: &Value| it.as_object().is_some_and(|it| it.iter().any(|it| is_foreign(it.0, it.1)));
    edit(&mut schema, has_foreign, translate_members);
    Arc::new(schema)
}

fn is_foreign(name: &str, value: &Value) -> bool {
    match (name, value) {
        ("nullable" | INT_OR_STRING, Value::Bool(_)) | (LIST_TYPE, Value::String(_)) => true,
        (bson::KEYWORD, _) => !value.is_object(),
        ("$id", Value::String(uri)) => escape(uri) != *uri,
        ("$ref", Value::String(uri)) => reference(uri) != *uri,
        _ => false,
    }
}

fn edit(schema: &mut Value, wanted: fn(&Value) -> bool, change: fn(&mut Map<String, Value>)) {
    for place in subschemas(schema, Within::Anything, wanted) {
        schema.pointer_mut(&place).and_then(Value::as_object_mut).into_iter().for_each(change);
    }
}

fn translate_members(schema: &mut Map<String, Value>) {
    if let Some(Value::String(uri)) = schema.get_mut("$id") {
        *uri = escape(uri).into_owned();
    }
    if let Some(Value::String(uri)) = schema.get_mut("$ref") {
        *uri = reference(uri).into_owned();
    }
    let is_on = |schema: &Map<_, _>, keyword: &str| schema.get(keyword) == Some(&Value::Bool(true));
    if is_on(schema, INT_OR_STRING) {
        schema.entry("type").or_insert_with(|| json!(["integer", "string"]));
    }
    if schema.get(LIST_TYPE).is_some_and(|kind| kind == "set") {
        schema.insert("uniqueItems".to_owned(), true.into());
    }
    // It adds null to the types beside it. Without any it does nothing, and stays for the lint.
    if is_on(schema, "nullable") {
        let mut is_applied = false;
        for keyword in ["type", bson::KEYWORD] {
            let Some(types) = schema.get_mut(keyword) else { continue };
            let mut names = types.as_array().cloned().unwrap_or_else(|| vec![types.clone()]);
            if !names.iter().any(|name| name == "null") {
                names.push("null".into());
                *types = names.into();
            }
            is_applied = true;
        }
        schema.retain(|name, _| !is_applied || name != "nullable");
    }
    if let Some(Ok(types)) = schema.get(bson::KEYWORD).map(bson::TypeSet::of_keyword) {
        types.rules().into_iter().for_each(|(keyword, value)| add_rule(schema, keyword, value));
    }
}

/// Adds a rule, and keeps what the schema already says with the same keyword.
fn add_rule(schema: &mut Map<String, Value>, keyword: String, value: Value) {
    let Some(own) = schema.get(&keyword) else {
        schema.insert(keyword, value);
        return;
    };
    let is_implied = match (keyword.as_str(), own.as_f64().zip(value.as_f64())) {
        ("minimum", Some((own, new))) => own > new,
        ("maximum", Some((own, new))) => own < new,
        _ => false,
    };
    if is_implied || *own == value {
        return;
    }
    let rule = json!({ keyword: value });
    if let Value::Array(rules) = schema.entry("allOf").or_insert_with(|| json!([]))
        && !rules.contains(&rule)
    {
        rules.push(rule);
    }
}

/// A schema of OpenAPI 3.0, Kubernetes or MongoDB as one of draft 7. They all grew out of draft 4,
/// whose own meta-schema is stricter than they are.
pub fn from_draft4_dialect(schema: &Value) -> Value {
    const BOUNDS: [[&str; 2]; 2] =
        [["exclusiveMinimum", "minimum"], ["exclusiveMaximum", "maximum"]];
    let mut schema = schema.clone();
    if schema.get("$schema").is_some() {
        return schema;
    }
    let has_flag = |it: &Value| {
        [BOUNDS[0][0], BOUNDS[1][0], "x-nullable"].iter().any(|flag| it[flag].is_boolean())
    };
    edit(&mut schema, has_flag, |members| {
        for [flag, bound] in BOUNDS {
            let Some(is_exclusive) = members.get(flag).and_then(Value::as_bool) else { continue };
            match is_exclusive.then(|| members.shift_remove(bound)).flatten() {
                Some(bound) => members.insert(flag.to_owned(), bound),
                None => members.shift_remove(flag),
            };
        }
        if let Some(flag) = members.shift_remove("x-nullable") {
            members.entry("nullable").or_insert(flag);
        }
    });
    declare(&mut schema, Dialect::Draft7.uri());
    schema
}

/// Gives `schema` a `$schema`, unless it has one.
pub fn declare(schema: &mut Value, draft: &str) {
    if let Some(members) = schema.as_object_mut().filter(|it| !it.contains_key("$schema")) {
        members.shift_insert(0, "$schema".to_owned(), draft.into());
    }
}

/// A `$ref` as a valid URI. No anchor holds a slash, so `#definitions/a` can only be a pointer.
pub fn reference(written: &str) -> Cow<'_, str> {
    match written.split_once('#') {
        Some((address, fragment)) if fragment.find('/').is_some_and(|at| at > 0) => {
            escape(&format!("{address}#/{fragment}")).into_owned().into()
        }
        _ => escape(written),
    }
}

/// Percent-encodes what a URI may not hold, such as the brackets of `#/definitions/Page<Dog>`.
pub fn escape(uri: &str) -> Cow<'_, str> {
    let (bytes, fragment) = (uri.as_bytes(), uri.find('#'));
    let is_allowed = |(index, byte): (usize, &u8)| match byte {
        b'%' => {
            bytes.get(index + 1..index + 3).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit))
        }
        b'#' => fragment == Some(index),
        // Only an IPv6 host has brackets.
        b'[' | b']' => uri.contains("://[") && fragment.is_none_or(|start| index < start),
        _ => byte.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(byte),
    };
    if bytes.iter().enumerate().all(is_allowed) {
        return uri.into();
    }
    let mut escaped = String::new();
    for (index, byte) in bytes.iter().enumerate() {
        match is_allowed((index, byte)) {
            true => escaped.push(char::from(*byte)),
            false => escaped.push_str(percent_encode_byte(*byte)),
        }
    }
    escaped.into()
}

pub fn unescape(uri: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy()
}
