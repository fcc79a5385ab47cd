//! Finds schemas whose references multiply.
//!
//! `jsonschema` remembers a subschema's verdict on a value, but collects its errors anew for each
//! way that leads there. Definitions that each use the next one twice make that exponential.

use super::depth::children_first;
use crate::schema::graph::{Graph, NodeId};

/// How many more subschemas may apply to one value than the schema has.
const MAX_REPEATS: usize = 10_000;

pub fn is_excessive(graph: &Graph) -> bool {
    let (ordered, cyclic) = children_first(graph);
    let mut applied = vec![1; graph.nodes().len()];
    let from = |id: NodeId, applied: &[usize]| {
        let in_place = graph[id].edges.iter().filter(|(edge, _)| edge.is_in_place());
        in_place.map(|(_, child)| applied[child.index()]).fold(0, usize::saturating_add)
    };
    for id in ordered {
        applied[id.index()] = from(id, &applied).saturating_add(1);
    }
    // A way through a cycle enters each of its subschemas at most once.
    let in_cycles = cyclic.iter().map(|id| from(*id, &applied)).fold(1, usize::saturating_mul);
    applied.iter().chain([&in_cycles]).any(|count| *count > applied.len() + MAX_REPEATS)
}
