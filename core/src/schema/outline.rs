//! The places in a document that a schema declares, whichever of its subschemas does.

use indexmap::IndexMap;

use super::graph::{Edge, Graph, NodeId};
use crate::json::pointer;

/// A schema that reuses its definitions can declare any number of paths.
const MAX_PATHS: usize = 10_000;

impl Graph {
    /// The subschemas under `edge`, of a value that `nodes` describe.
    pub fn declared_under(&self, nodes: &[NodeId], edge: &Edge) -> Vec<NodeId> {
        self.describing(nodes).into_iter().filter_map(|node| self[node].child(edge)).collect()
    }

    /// Every declared place in a document, as a JSON Pointer with `*` for each item or entry.
    /// Outer ones come first, and recursion is followed once.
    pub fn declared_paths(&self) -> IndexMap<String, Vec<NodeId>> {
        let mut paths = IndexMap::new();
        self.collect_paths("", &[NodeId::ROOT], &mut Vec::new(), &mut paths);
        paths
    }

    fn collect_paths(
        &self,
        path: &str,
        nodes: &[NodeId],
        open: &mut Vec<NodeId>,
        paths: &mut IndexMap<String, Vec<NodeId>>,
    ) {
        let mut children = self.declared_fields(nodes);
        let each =
            [Edge::Items, Edge::AdditionalProperties].map(|it| self.declared_under(nodes, &it));
        let each: Vec<_> = each.concat().into_iter().filter(|it| !self[*it].rejects_all).collect();
        children.extend((!each.is_empty()).then_some(("*", each)));
        for (name, nodes) in children {
            let may_descend = open.len() < crate::json::MAX_DEPTH && paths.len() < MAX_PATHS;
            let (path, outer) = (pointer::join(path, name), open.len());
            paths.insert(path.clone(), nodes.clone());
            if may_descend && !nodes.iter().any(|node| open.contains(node)) {
                open.extend(&nodes);
                self.collect_paths(&path, &nodes, open, paths);
                open.truncate(outer);
            }
        }
    }
}
