//! Keeps validation within the stack.
//!
//! The evaluator recurses once for each subschema it enters. At each level of a document it can
//! follow the schema's longest chain of subschemas that apply to one value, so the longer that
//! chain, the less deeply documents may nest.

use crate::json::MAX_DEPTH;
use crate::schema::graph::{Edge, Graph, Node, NodeId};
use crate::schema::{Schema, SchemaError};

/// Subschemas entered at once. Tests run this many on half of WebAssembly's 1 MiB stack.
const MAX_ENTERED: usize = 1024;

/// A subschema with an `unevaluated` keyword takes the stack of this many others.
const UNEVALUATED_WEIGHT: usize = 8;

pub fn too_long(schema: &Schema) -> SchemaError {
    let cause = format!("more than {MAX_ENTERED} subschemas in a row apply to the same value");
    SchemaError::at(schema, "", cause)
}

/// How deeply documents may nest; `None` if even a scalar would not fit.
pub fn limit(graph: &Graph, order: &Order) -> Option<usize> {
    let Order { children_first, cyclic } = order;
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
        for &id in children_first {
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
        // Each further level adds at most the longest chain at one value.
        let fits_always = || entered.iter().all(|chain| chain * (MAX_DEPTH + 1) <= MAX_ENTERED);
        if entered == shallower || depth == 0 && fits_always() {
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

pub struct Order {
    /// The subschemas, each after those it applies in place.
    pub children_first: Vec<NodeId>,
    /// The rest, which lead to a cycle.
    pub cyclic: Vec<NodeId>,
}

impl Order {
    pub fn of(graph: &Graph) -> Self {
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
        Self {
            children_first: ordered,
            cyclic: ids().filter(|id| waiting[id.index()] > 0).collect(),
        }
    }
}
