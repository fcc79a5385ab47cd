//! The schemas of an OpenAPI description: the named ones, and those written into its operations.

use std::sync::Arc;

use ahash::AHashSet;
use serde_json::Value;

use super::bundle::Target;
use super::{FileError, Files, SchemaFile, Schemas, kind};
use crate::json::pointer;

/// Where operations and their parts are, in OpenAPI 3 and then in Swagger 2.
const SECTIONS: [&str; 5] = ["paths", "webhooks", "components", "parameters", "responses"];
/// The members that lead to schemas by name, so that `schema` or `example` is a name there.
const MAPS: [&str; 7] =
    ["callbacks", "content", "encoding", "headers", "parameters", "requestBodies", "responses"];

pub fn schemas(file: &Arc<SchemaFile>, files: &dyn Files) -> Result<Schemas, FileError> {
    let mut schemas = Schemas::new();
    for (name, place) in kind::components(&file.value) {
        schemas.insert(name.to_owned(), file.bundle(&place, file, files)?);
    }
    let mut pending: Vec<_> = (SECTIONS.iter().rev())
        .map(|section| (file.clone(), pointer::join("", section), vec![section.to_string()]))
        .collect();
    let mut followed = AHashSet::new();
    while let Some((holder, place, route)) = pending.pop() {
        let Some(value) = holder.value.pointer(&place) else { continue };
        let last = route.last().map_or("", String::as_str);
        let is_name = route.iter().rev().nth(1).is_some_and(|outer| MAPS.contains(&outer.as_str()));
        match last {
            "schema" | "itemSchema" if !is_name => {
                schemas.insert(name_of(&route), holder.bundle(&place, file, files)?);
                continue;
            }
            "schemas" | "example" | "examples" | "links" | "securitySchemes" if !is_name => {
                continue;
            }
            _ if last.starts_with("x-") && !is_name => continue,
            _ => {}
        }
        // The description's own components are reached without following anything.
        let reference = value["$ref"].as_str();
        if reference.is_some_and(|uri| !uri.starts_with('#') || !Arc::ptr_eq(&holder, file)) {
            let Some(Target { file, place }) = holder.follow(&place, files, &mut false)? else {
                let cause = format!("cannot resolve {}: there is no such file", value["$ref"]);
                return Err(holder.error(&pointer::join(&place, "$ref"), cause));
            };
            if followed.insert((Arc::as_ptr(&file), place.clone())) {
                pending.push((file, place, route.clone()));
            }
        }
        for (segment, name) in children(value).into_iter().rev() {
            let route = route.iter().cloned().chain([name]).collect();
            pending.push((holder.clone(), pointer::join(&place, &segment), route));
        }
    }
    match schemas.is_empty() {
        true => Err(file.error("", "this OpenAPI description holds no schema".to_owned())),
        false => Ok(schemas),
    }
}

/// Each child's segment and name. A parameter goes by its own name, as their order means nothing.
fn children(value: &Value) -> Vec<(String, String)> {
    let parameter = |(index, item): (usize, &Value)| {
        let name = item["in"].as_str().zip(item["name"].as_str());
        let name = name.map(|(within, name)| format!("{within} {name}"));
        let name = name.or(item["$ref"].as_str().map(String::from));
        (index.to_string(), name.unwrap_or_else(|| index.to_string()))
    };
    match value {
        Value::Object(members) => members.keys().map(|name| (name.clone(), name.clone())).collect(),
        Value::Array(items) => items.iter().enumerate().map(parameter).collect(),
        _ => Vec::new(),
    }
}

/// Such as `/pets post requestBody application/json`.
fn name_of(route: &[String]) -> String {
    let is_telling = |name: &&str| !matches!(*name, "paths" | "components" | "content" | "schema");
    route.iter().map(String::as_str).filter(is_telling).collect::<Vec<_>>().join(" ")
}
