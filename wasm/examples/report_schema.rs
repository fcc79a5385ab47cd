//! Prints the JSON Schema of what `docschema/tools` returns. Its TypeScript types are made from it.

use docschema_core::compact::{Definition, EncodingKind, LayoutReport};
use docschema_core::compat::{Policy, Report};
use docschema_core::migrate::{Migration, Proposal};
use serde_json::{Value, json};
use utoipa::OpenApi;

#[derive(OpenApi)]
#[openapi(components(schemas(
    Report,
    Policy,
    Definition,
    EncodingKind,
    LayoutReport,
    Migration,
    Proposal
)))]
struct Reports;

fn main() {
    let mut schemas = json!(Reports::openapi().components)["schemas"].take();
    members(&mut schemas).for_each(adapt);
    let root = schemas.as_object_mut().and_then(|schemas| schemas.remove("Report"));
    let mut root = root.unwrap_or_default();
    root["title"] = json!("Report");
    root["definitions"] = schemas;
    println!("{root}");
}

/// Rewrites a schema for json-schema-to-typescript, in which `tsType` gives a type outright.
fn adapt(schema: &mut Value) {
    // utoipa lets every `Option` be `null`, but reports leave such fields out.
    for (keyword, null) in [("type", json!("null")), ("oneOf", json!({ "type": "null" }))] {
        if let Some(Value::Array(choices)) = schema.get_mut(keyword) {
            choices.retain(|choice| *choice != null);
        }
    }
    if let Some(Value::String(target)) = schema.as_object_mut().and_then(|it| it.remove("$ref")) {
        schema["tsType"] = json!(target.rsplit('/').next());
    } else if schema.get("type").is_none() && schema.get("oneOf").is_none() {
        schema["tsType"] = json!("unknown");
    }
    schema.get_mut("properties").into_iter().flat_map(members).for_each(adapt);
    schema.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten().for_each(adapt);
    schema.get_mut("items").into_iter().for_each(adapt);
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|members| members.values_mut())
}
