//! Keeps validation within the stack.
//!
//! `jsonschema` recurses once for each subschema it enters. At each level of a document it can
//! follow the schema's longest chain of subschemas that apply to one value, so the longer that
//! chain, the less deeply documents may nest.

use ahash::AHashMap;
use serde_json::{Map, Value};

use crate::json::MAX_DEPTH;
use crate::schema::graph::{Edge, Graph, Node, NodeId};
use crate::schema::{Schema, SchemaError};

/// Subschemas entered at once. Tests run this many on half of WebAssembly's 1 MiB stack.
const MAX_ENTERED: usize = 1024;

/// Each value of a schema may be a subschema, which takes a few kilobytes once compiled.
const MAX_VALUES: usize = 500_000;

/// A subschema with an `unevaluated` keyword takes the stack of this many others.
const UNEVALUATED_WEIGHT: usize = 8;

const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependencies", "dependentSchemas"];

pub fn too_long(schema: &Schema) -> SchemaError {
    let cause = format!("more than {MAX_ENTERED} subschemas in a row apply to the same value");
    SchemaError::at(schema, "", cause)
}

/// How deeply documents may nest; `None` if even a scalar would not fit.
pub fn limit(graph: &Graph) -> Option<usize> {
    let (ordered, cyclic) = children_first(graph);
    // For each subschema, the most that a value of the depth at hand can have entered from it.
    let mut entered = vec![0; graph.nodes().len()];
    for depth in 0..=MAX_DEPTH {
        let shallower = entered.clone();
        let beyond = |id: NodeId, entered: &[usize]| {
            let children = graph[id].edges.iter().map(|(edge, child)| {
                (if edge.is_in_place() { entered } else { &shallower })[child.index()]
            });
            children.max().unwrap_or(0)
        };
        for &id in &ordered {
            entered[id.index()] = weight(&graph[id]) + beyond(id, &entered);
        }
        // At one value, validation enters each subschema of a cycle at most once.
        cyclic.iter().for_each(|id| entered[id.index()] = 0);
        let exit = cyclic.iter().map(|id| beyond(*id, &entered)).max().unwrap_or(0);
        let within = cyclic.iter().map(|id| weight(&graph[*id])).sum::<usize>();
        cyclic.iter().for_each(|id| entered[id.index()] = within + exit);
        if entered[NodeId::ROOT.index()] > MAX_ENTERED {
            return depth.checked_sub(1);
        }
        if entered == shallower {
            break;
        }
    }
    Some(MAX_DEPTH)
}

fn weight(node: &Node) -> usize {
    let is_unevaluated =
        |edge: &Edge| matches!(edge, Edge::UnevaluatedProperties | Edge::UnevaluatedItems);
    if node.edges.iter().any(|(edge, _)| is_unevaluated(edge)) { UNEVALUATED_WEIGHT } else { 1 }
}

/// The subschemas, each after those it applies in place; and the rest, which lead to a cycle.
pub fn children_first(graph: &Graph) -> (Vec<NodeId>, Vec<NodeId>) {
    let mut parents = vec![Vec::new(); graph.nodes().len()];
    let mut waiting = vec![0_usize; parents.len()];
    for (id, node) in graph.nodes() {
        for (_, child) in node.edges.iter().filter(|(edge, _)| edge.is_in_place()) {
            parents[child.index()].push(id);
            waiting[id.index()] += 1;
        }
    }
    let ids = || graph.nodes().map(|(id, _)| id);
    let mut ordered: Vec<_> = ids().filter(|id| waiting[id.index()] == 0).collect();
    let mut next = 0;
    while let Some(child) = ordered.get(next).copied() {
        next += 1;
        for &parent in &parents[child.index()] {
            waiting[parent.index()] -= 1;
            ordered.extend((waiting[parent.index()] == 0).then_some(parent));
        }
    }
    (ordered, ids().filter(|id| waiting[id.index()] > 0).collect())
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
    if survey.values > MAX_VALUES {
        let cause = format!("the schema holds more than {MAX_VALUES} values");
        return Err(SchemaError::at(schema, "", cause));
    }
    if survey.leaves_document || (survey.has_inner_base && !survey.references.is_empty()) {
        return Ok(None);
    }
    // Within one resource a chain follows each reference at most once.
    let chain = survey.longest + survey.references.values().sum::<usize>();
    let heavy = chain.min(survey.unevaluated) * (UNEVALUATED_WEIGHT - 1);
    Ok((MAX_ENTERED / (chain + heavy)).checked_sub(1))
}

/// Chains are counted within the text of the schema, up to each reference.
#[derive(Default)]
struct Survey<'a> {
    values: usize,
    longest: usize,
    unevaluated: usize,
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
        self.values += value.as_object().map_or(0, Map::len) + value.as_array().map_or(0, Vec::len);
        match value {
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => None,
            Value::Array(items) => {
                items.iter().try_for_each(|item| self.visit(item, depth + 1, chain, false))
            }
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                self.unevaluated += usize::from(name.starts_with("unevaluated"));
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
