//! Keeps validation within the stack.
//!
//! `jsonschema` recurses once for each subschema it enters. At each level of a document it can
//! follow the schema's longest chain of subschemas that apply to one value, so the longer that
//! chain, the less deeply documents may nest.

use ahash::AHashMap;
use serde_json::Value;

use crate::json::MAX_DEPTH;
use crate::schema::graph::Graph;
use crate::schema::{Schema, SchemaError};

/// Subschemas entered at once. Tests run this many on half of WebAssembly's 1 MiB stack.
const MAX_ENTERED: usize = 1024;

const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependencies", "dependentSchemas"];

fn limit_for(chain: usize) -> Option<usize> {
    (MAX_ENTERED / chain).checked_sub(1)
}

pub fn too_long(schema: &Schema) -> SchemaError {
    let cause = format!("more than {MAX_ENTERED} subschemas in a row apply to the same value");
    SchemaError::at(schema, "", cause)
}

/// How deeply documents may nest; `None` if even a scalar would not fit.
pub fn limit(graph: &Graph) -> Option<usize> {
    let mut parents = vec![Vec::new(); graph.nodes().len()];
    let mut waiting = vec![0_usize; parents.len()];
    for (id, node) in graph.nodes() {
        for (_, child) in node.edges.iter().filter(|(edge, _)| edge.is_in_place()) {
            parents[child.index()].push(id.index());
            waiting[id.index()] += 1;
        }
    }
    let mut chains = vec![1; parents.len()];
    let mut ready: Vec<_> = (0..parents.len()).filter(|index| waiting[*index] == 0).collect();
    while let Some(child) = ready.pop() {
        for &parent in &parents[child] {
            chains[parent] = chains[parent].max(chains[child] + 1);
            waiting[parent] -= 1;
            if waiting[parent] == 0 {
                ready.push(parent);
            }
        }
    }
    // What still waits leads to a cycle, and a chain passes each such subschema at most once.
    let cyclic = waiting.iter().filter(|children| **children > 0).count();
    limit_for(chains.into_iter().max().unwrap_or(1) + cyclic)
}

/// A depth no greater than [`limit`], found without resolving references; `None` if there is none.
pub fn estimate(schema: &Schema) -> Result<Option<usize>, SchemaError> {
    let mut survey = Survey::default();
    if survey.visit(schema.value(), 0, 1, false).is_none() {
        return Err(SchemaError::at(
            schema,
            "",
            format!("nested more than {MAX_DEPTH} levels deep"),
        ));
    }
    if survey.leaves_document || (survey.has_inner_base && !survey.references.is_empty()) {
        return Ok(None);
    }
    // Within one resource a chain follows each reference at most once.
    Ok(limit_for(survey.longest + survey.references.values().sum::<usize>()))
}

/// Chains are counted within the text of the schema, up to each reference.
#[derive(Default)]
struct Survey<'a> {
    longest: usize,
    references: AHashMap<&'a str, usize>,
    leaves_document: bool,
    has_inner_base: bool,
}

impl<'a> Survey<'a> {
    /// `None` for a value nested deeper than text can be. With `by_field`, each member is a schema
    /// that continues the chain.
    fn visit(
        &mut self,
        value: &'a Value,
        depth: usize,
        chain: usize,
        by_field: bool,
    ) -> Option<()> {
        self.longest = self.longest.max(chain + 1);
        match value {
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => None,
            Value::Array(items) => {
                items.iter().try_for_each(|item| self.visit(item, depth + 1, chain, false))
            }
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                match (name.as_str(), member) {
                    ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(uri)) => {
                        self.leaves_document |= !uri.starts_with('#');
                        let longest = self.references.entry(uri).or_default();
                        *longest = chain.max(*longest);
                    }
                    ("$id" | "id", Value::String(uri)) => {
                        self.has_inner_base |= depth > 0 && !uri.starts_with('#');
                    }
                    (_, Value::Array(_) | Value::Object(_)) => {
                        let continues = by_field || IN_PLACE.contains(&name.as_str());
                        let chain = if continues { chain + 1 } else { 1 };
                        let by_field = matches!(name.as_str(), "dependencies" | "dependentSchemas");
                        self.visit(member, depth + 1, chain, by_field)?;
                    }
                    _ => {}
                }
                Some(())
            }),
            _ => Some(()),
        }
    }
}
