//! Finds the renamed fields that a document holds under their old names.

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use crate::compat::Place;
use crate::json::{Document, Kind, Node};
use crate::schema::graph::{Applies, Edge, Graph, NodeId};

/// The subschemas for the contents of one value.
#[derive(Default)]
struct Contents {
    fields: AHashMap<String, Vec<NodeId>>,
    entries: Vec<NodeId>,
    items: Vec<NodeId>,
}

/// Follows the schema, not a path, as a definition may be used in many places and within itself.
pub(super) struct Holders {
    graph: Arc<Graph>,
    /// For the subschema of each renamed field, the index of its rename.
    renamed: AHashMap<NodeId, usize>,
    contents: Vec<OnceLock<Contents>>,
}

impl Holders {
    /// `fields` are places in the schema of `graph`.
    pub fn new<'a>(graph: Arc<Graph>, fields: impl Iterator<Item = &'a Place>) -> Self {
        let places = fields.map(|place| (&place.document, &place.pointer));
        let indexes: AHashMap<_, _> = places.zip(0..).collect();
        let renamed = (graph.nodes())
            .filter_map(|(id, node)| Some((id, *indexes.get(&(&node.document, &node.pointer))?)))
            .collect();
        let contents = graph.nodes().map(|_| OnceLock::new()).collect();
        Self { graph, renamed, contents }
    }

    /// The indexes of the fields, each once.
    pub fn held_by(&self, document: &Document<'_>) -> Vec<usize> {
        let mut held = Vec::new();
        self.visit(&[NodeId::ROOT], document.root(), &mut held);
        held.sort_unstable();
        held.dedup();
        held
    }

    fn visit(&self, schemas: &[NodeId], value: Node<'_>, held: &mut Vec<usize>) {
        let mut inner = Vec::new();
        for child in value.children() {
            inner.clear();
            for contents in schemas.iter().map(|id| self.contents(*id)) {
                inner.extend(match value.kind() {
                    Kind::Array => &contents.items,
                    _ => contents.fields.get(child.name()).unwrap_or(&contents.entries),
                });
            }
            inner.sort_unstable();
            inner.dedup();
            held.extend(inner.iter().filter_map(|id| self.renamed.get(id)));
            if child.is_container() && !inner.is_empty() {
                self.visit(&inner, child, held);
            }
        }
    }

    fn contents(&self, id: NodeId) -> &Contents {
        self.contents[id.index()].get_or_init(|| {
            let mut contents = Contents::default();
            let applying = self.graph.applying([id], Applies::AsTest);
            for (edge, child) in applying.into_iter().flat_map(|id| &self.graph[id].edges) {
                let list = match edge {
                    Edge::Property(name) => contents.fields.entry(name.clone()).or_default(),
                    Edge::PatternProperty(_)
                    | Edge::AdditionalProperties
                    | Edge::UnevaluatedProperties => &mut contents.entries,
                    Edge::Item(_) | Edge::Items | Edge::UnevaluatedItems | Edge::Contains => {
                        &mut contents.items
                    }
                    _ => continue,
                };
                list.push(*child);
            }
            contents
        })
    }
}
