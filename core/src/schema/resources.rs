//! The schemas a `$ref` may reach outside its own document. Nothing is ever fetched.

use std::sync::Arc;

use jsonschema::{Retrieve, Uri};
use serde_json::Value;

use super::keywords::{Within, subschemas};
use super::standard::{translate, unescape};
use super::{Schema, SchemaError};
use crate::json::pointer;

pub(super) const NOT_FOUND: &str =
    "no schema has that name or $id, and references are never fetched";

/// The base `jsonschema` gives a schema without `$id`.
pub(super) const DEFAULT_BASE: &str = "json-schema:///";

/// Schemas by name: the members of a set, files the user named, or absolute URIs.
#[derive(Debug, Clone, Default)]
pub struct Resources(Arc<Vec<(String, Arc<Value>)>>);

impl<V: Into<Arc<Value>>> FromIterator<(String, V)> for Resources {
    fn from_iter<I: IntoIterator<Item = (String, V)>>(schemas: I) -> Self {
        Self(Arc::new(schemas.into_iter().map(|(name, schema)| (name, schema.into())).collect()))
    }
}

impl Resources {
    pub(super) fn has_vocabulary(&self) -> bool {
        self.0.iter().any(|(_, schema)| schema.get("$vocabulary").is_some())
    }

    /// These, and before them `schema` under `name`.
    pub(super) fn with(&self, name: &str, schema: &Arc<Value>) -> Self {
        std::iter::once((name.to_owned(), schema.clone())).chain(self.0.iter().cloned()).collect()
    }

    /// The schema whose name or `$id` is `uri`. Failing that, the one named like the end of its
    /// path, so that `"$ref": "address"` works whatever the `$id` of the schema that holds it.
    /// Where the names are paths, a relative reference must lead to one exactly.
    pub fn find(&self, uri: &str) -> Option<&(String, Arc<Value>)> {
        let relative = unescape(uri.strip_prefix(DEFAULT_BASE).unwrap_or(uri));
        let paths = [&*relative, relative.strip_suffix(".json").unwrap_or(&relative)];
        let named = |path: &str| {
            self.0.iter().find(|(name, _)| name.strip_prefix("./").unwrap_or(name) == path)
        };
        let has_id = |schema: &Value| {
            let id = schema.get("$id").or_else(|| schema.get("id")).and_then(Value::as_str);
            id.is_some_and(|id| unescape(id.trim_end_matches('#')) == relative)
        };
        let is_path = |name: &str| name.ends_with(".json") || name.contains('/');
        let by_end = || {
            let is_exact = uri.starts_with(DEFAULT_BASE)
                && self.0.iter().any(|(name, _)| is_path(name) && !name.contains(':'));
            let ends =
                |path: &str, name| path.strip_suffix(name).is_some_and(|it| it.ends_with('/'));
            let ends_path = |name| !is_exact && paths.iter().any(|path| ends(path, name));
            let found = self.0.iter().filter(|(name, _)| ends_path(name.as_str()));
            found.max_by_key(|(name, _)| name.len())
        };
        named(paths[0])
            .or_else(|| self.0.iter().find(|(_, schema)| has_id(schema)))
            .or_else(|| named(paths[1]))
            .or_else(by_end)
    }
}

impl Schema {
    /// Refuses references to different files that would all reach one resource by its name.
    pub fn require_distinct_references(&self) -> Result<(), SchemaError> {
        let mut reached: Vec<(&str, &str)> = Vec::new();
        for place in subschemas(self.value(), Within::Keywords, |it| it["$ref"].is_string()) {
            let place = pointer::join(&place, "$ref");
            let reference = self.value().pointer(&place).and_then(Value::as_str);
            let address = reference.and_then(|uri| uri.split('#').next()).unwrap_or_default();
            let path = address.trim_start_matches("./").rsplit_once('/');
            let Some((folder, _)) = path.filter(|_| !address.contains(':')) else { continue };
            let Some((name, _)) = self.resources().find(address) else { continue };
            match reached.iter().find(|(own, _)| own == name) {
                Some((_, other)) if *other != folder => {
                    let cause = format!(
                        "cannot resolve {address:?}: it and the file of that name in {other}/ would \
                         both be the schema {name}; only the command line follows references to files"
                    );
                    return Err(SchemaError::at(self, &place, cause));
                }
                None => reached.push((name, folder)),
                Some(_) => {}
            }
        }
        Ok(())
    }
}

impl Retrieve for Resources {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Ok(Arc::unwrap_or_clone(translate(&self.find(uri.as_str()).ok_or(NOT_FOUND)?.1)))
    }
}

/// The same resources, with their patterns as `jsonschema` needs them.
pub(super) struct Respelt(pub Resources);

impl Retrieve for Respelt {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let schema = self.0.retrieve(uri)?;
        Ok(super::pattern::respell_all(&schema).map_err(|(_, cause)| cause)?.into_owned())
    }
}
