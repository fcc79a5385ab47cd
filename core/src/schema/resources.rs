//! The schemas a `$ref` may reach outside its own document. Nothing is ever fetched.

use std::sync::Arc;

use jsonschema::{Retrieve, Uri};
use serde_json::Value;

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
    pub fn find(&self, uri: &str) -> Option<&(String, Arc<Value>)> {
        let relative = uri.strip_prefix(DEFAULT_BASE).unwrap_or(uri);
        let has_id = |schema: &Value| {
            let id = schema.get("$id").or_else(|| schema.get("id")).and_then(Value::as_str);
            id.is_some_and(|id| id.trim_end_matches('#') == relative)
        };
        let ends_path = |name: &str| {
            let without_extension = uri.strip_suffix(".json").unwrap_or(uri);
            [uri, without_extension]
                .iter()
                .any(|path| path.strip_suffix(name).is_some_and(|folder| folder.ends_with('/')))
        };
        let exact = self.0.iter().find(|(name, schema)| name == relative || has_id(schema));
        exact.or_else(|| {
            self.0.iter().filter(|(name, _)| ends_path(name)).max_by_key(|(name, _)| name.len())
        })
    }
}

impl Retrieve for Resources {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let (_, schema) = self
            .find(uri.as_str())
            .ok_or("no schema has that name or $id, and references are never fetched")?;
        Ok(super::pattern::respell_all(schema).map_err(|(_, cause)| cause)?.into_owned())
    }
}
