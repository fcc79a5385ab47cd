//! The `jsonschema` crate's verdict: a second opinion that shares no code with our evaluator.

use std::cell::OnceCell;

use serde_json::Value;

use crate::schema::graph::Graph;
use crate::schema::{Options, Schema};

/// It is compiled on first use.
pub struct Reference {
    schema: Schema,
    options: Options,
    /// With the top-level fields that the schema does not see.
    compiled: OnceCell<Option<(jsonschema::Validator, Vec<&'static str>)>>,
}

impl Reference {
    pub fn new(schema: &Schema, options: Options) -> Self {
        Self { schema: schema.clone(), options, compiled: OnceCell::new() }
    }

    /// `None` for a schema that `jsonschema` cannot compile, or not within its limits.
    pub fn accepts(&self, document: &Value) -> Option<bool> {
        let (compiled, hidden) = self.compiled.get_or_init(|| self.compile()).as_ref()?;
        let is_hidden = |name: &String| hidden.contains(&name.as_str());
        let Some(members) = document.as_object().filter(|members| members.keys().any(is_hidden))
        else {
            return Some(compiled.is_valid(document));
        };
        let visible = members.iter().filter(|(name, _)| !is_hidden(name));
        Some(compiled.is_valid(&visible.map(|(name, it)| (name, it.clone())).collect()))
    }

    fn compile(&self) -> Option<(jsonschema::Validator, Vec<&'static str>)> {
        let graph =
            self.options.stored.then(|| Graph::new(&self.schema, self.options)).transpose().ok()?;
        let hidden = graph.as_ref().map(Graph::undeclared_envelope).unwrap_or_default();
        Some((self.options.compile(&self.schema)?, hidden))
    }
}
