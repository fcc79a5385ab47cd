//! The schemas of an OpenAPI description: the named ones, and those written into its operations.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::bundle::Target;
use super::{FileError, Files, SchemaFile, Schemas, kind};
use crate::json::pointer;
use crate::schema::Schema;
use crate::schema::origin::Origin;

/// Where operations and their parts are, in OpenAPI 3 and then in Swagger 2.
const SECTIONS: [&str; 5] = ["paths", "webhooks", "components", "parameters", "responses"];
/// The members that lead to schemas by name, so that `schema` or `example` is a name there.
const MAPS: [&str; 7] =
    ["callbacks", "content", "encoding", "headers", "parameters", "requestBodies", "responses"];
const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// Shared parts that refer to each other can be reached by exponentially many routes.
const MAX_REFERENCES: usize = 200_000;

/// A part of the description, and how it was reached.
#[derive(Clone)]
struct Part {
    holder: Arc<SchemaFile>,
    place: String,
    route: Vec<String>,
    /// Whether the route ends in a name that the author chose.
    is_name: bool,
    /// Whether it ends in a position in a list.
    is_listed: bool,
    /// The targets of the references on the route.
    followed: Vec<(*const SchemaFile, String)>,
    /// How much of the route leads to the innermost operation on it, or else 0.
    operation_length: usize,
}

/// What an operation cannot do without.
#[derive(Default)]
struct Operation {
    origin: Option<Origin>,
    /// Whether each of its parameters, its body and each header of its responses is required.
    required: IndexMap<String, bool>,
}

impl Operation {
    /// An object with a field for each part, so that the usual proof compares what is required.
    fn into_schema(self) -> Result<Schema, FileError> {
        let required: Vec<_> = self.required.iter().filter(|it| *it.1).map(|it| it.0).collect();
        let value = json!({"type": "object", "required": required});
        Schema::from_parts(Arc::new(value), self.origin.into_iter().collect())
    }
}

pub fn schemas(file: &Arc<SchemaFile>, files: &dyn Files) -> Result<Schemas, FileError> {
    let mut schemas = Schemas::new();
    for (name, place) in kind::components(&file.value) {
        schemas.insert(name.to_owned(), file.bundle(&place, file, files)?);
    }
    let (place, route, followed, is_name, is_listed, operation_length) = Default::default();
    let top =
        Part { holder: file.clone(), place, route, is_name, is_listed, followed, operation_length };
    let mut operations: IndexMap<String, Operation> = IndexMap::new();
    let mut pending: Vec<_> = SECTIONS.iter().rev().map(|section| top.member(section)).collect();
    let mut references = 0;
    while let Some(mut part) = pending.pop() {
        let holder = part.holder.clone();
        let Some(value) = holder.value.pointer(&part.place) else { continue };
        // A parameter goes by its own name, as their order means nothing.
        let own_name = value["in"].as_str().zip(value["name"].as_str());
        if let Some((within, name)) = own_name.filter(|_| part.is_listed) {
            part.route.pop();
            part.route.push(format!("{within} {name}"));
        }
        match part.keyword() {
            "schema" | "itemSchema" => {
                schemas.insert(name_of(&part.route), holder.bundle(&part.place, file, files)?);
                continue;
            }
            "schemas" | "example" | "examples" | "links" | "securitySchemes" => continue,
            keyword if keyword.starts_with("x-") => continue,
            _ => {}
        }
        let (outer, inner) = part.route.split_at(part.operation_length);
        if !outer.is_empty() && value.is_object() {
            let operation = operations.entry(name_of(outer)).or_default();
            if inner.is_empty() {
                let (file, pointer) = (holder.clone(), part.place.clone());
                operation.origin = Some(Origin { at: String::new(), file, pointer });
            } else if part.is_parameter() || part.keyword() == "requestBody" {
                operation.required.insert(inner.join(" "), value["required"] == true);
            }
        }
        if part.is_parameter() && value["type"].is_string() && value["schema"].is_null() {
            let parameter = holder.bundle(&part.place, file, files)?;
            schemas.insert(name_of(&part.route), of_swagger_parameter(&parameter)?);
            continue;
        }
        if value["$ref"].is_string() {
            references += part.followed.len() + 1;
            if references > MAX_REFERENCES {
                let cause = format!("its operations use over {MAX_REFERENCES} references");
                return Err(file.error("", cause));
            }
            pending.extend(part.target(value, files)?);
        }
        pending.extend(part.children(value).into_iter().rev());
    }
    if schemas.is_empty() {
        return Err(file.error("", "this OpenAPI description holds no schema".to_owned()));
    }
    for (name, operation) in operations {
        schemas.insert(name, operation.into_schema()?);
    }
    Ok(schemas)
}

impl Part {
    /// Empty where the route ends in a name.
    fn keyword(&self) -> &str {
        self.route.last().filter(|_| !self.is_name).map_or("", String::as_str)
    }

    /// A header is described as a parameter is.
    fn is_parameter(&self) -> bool {
        self.is_name
            && matches!(&self.route[..], [.., map, _] if map == "parameters" || map == "headers")
    }

    fn member(&self, name: &str) -> Self {
        let mut member = self.clone();
        member.place = pointer::join(&self.place, name);
        member.route.push(name.to_owned());
        let is_name = MAPS.contains(&self.keyword());
        if !is_name && METHODS.contains(&name) {
            member.operation_length = member.route.len();
        }
        Self { is_name, is_listed: false, ..member }
    }

    /// A path's parameters count for each of its operations. They come first, so that an
    /// operation's own replace them.
    fn children(&self, value: &Value) -> Vec<Self> {
        if let Some(items) = value.as_array() {
            let item = |index: usize| Self { is_listed: true, ..self.member(&index.to_string()) };
            return (0..items.len()).map(item).collect();
        }
        let methods = METHODS.into_iter().filter(|method| value[*method].is_object());
        let mut children: Vec<_> = (methods.filter(|_| value["parameters"].is_array()))
            .map(|method| Self {
                place: pointer::join(&self.place, "parameters"),
                ..self.member(method).member("parameters")
            })
            .collect();
        let is_shared = !children.is_empty();
        let names = value.as_object().into_iter().flat_map(Map::keys);
        let names = names.filter(|name| !is_shared || *name != "parameters");
        children.extend(names.map(|name| self.member(name)));
        children
    }

    /// What the `$ref` in `value` leads to, on the same route. `None` if that closes a circle.
    fn target(&self, value: &Value, files: &dyn Files) -> Result<Option<Self>, FileError> {
        let Some(Target { file, place }) = self.holder.follow(&self.place, files, &mut false)?
        else {
            let cause = format!("cannot resolve {}: there is no such file", value["$ref"]);
            return Err(self.holder.error(&pointer::join(&self.place, "$ref"), cause));
        };
        let address = (Arc::as_ptr(&file), place.clone());
        let is_new = !self.followed.contains(&address);
        let mut target = Self { holder: file, place, ..self.clone() };
        target.followed.push(address);
        Ok(is_new.then_some(target))
    }
}

/// Outside a body, Swagger 2 writes the keywords of a schema into the parameter itself.
fn of_swagger_parameter(parameter: &Schema) -> Result<Schema, FileError> {
    let mut value = Value::clone(parameter.value());
    if let Some(members) = value.as_object_mut() {
        members.retain(|name, _| !matches!(name.as_str(), "name" | "in" | "required"));
    }
    if value["type"] == "file" {
        value["type"] = "string".into();
    }
    Schema::from_parts(Arc::new(value), parameter.origins().to_vec())
}

/// Such as `/pets post requestBody application/json`.
fn name_of(route: &[String]) -> String {
    let is_telling = |name: &&str| !matches!(*name, "paths" | "components" | "content" | "schema");
    route.iter().map(String::as_str).filter(is_telling).collect::<Vec<_>>().join(" ")
}
