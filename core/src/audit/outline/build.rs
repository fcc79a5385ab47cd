//! Lays an outline out from a schema's graph.

use std::sync::Arc;

use ahash::AHashMap;
use indexmap::IndexSet;
use serde_json::json;

use super::{Link, Outline, Place};
use crate::schema::Schema;
use crate::schema::graph::{Applies, Edge, Graph, NodeId};
use crate::set::OPTIONS;
use crate::validate::Validator;

/// Recursive unions can combine without end. Places past this many are not looked into.
const MAX_PLACES: usize = 10_000;

impl Outline {
    pub fn new(graph: &Graph) -> Self {
        let mut builder = Builder { graph, scopes: IndexSet::new(), patterns: AHashMap::new() };
        builder.scopes.insert(builder.scope([NodeId::ROOT]));
        let mut places = Vec::new();
        while let Some(scope) = builder.scopes.get_index(places.len()).cloned() {
            places.push(builder.place(&scope));
        }
        Self(places)
    }
}

struct Builder<'a> {
    graph: &'a Graph,
    /// The subschemas of each place.
    scopes: IndexSet<Vec<NodeId>>,
    patterns: AHashMap<&'a str, Option<Arc<Validator>>>,
}

impl<'a> Builder<'a> {
    /// Of `seeds` and what may apply with them, those that describe contents.
    fn scope(&self, seeds: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let mut scope = self.graph.applying(seeds, Applies::AsTest);
        scope.retain(|id| self.graph[*id].describes_contents());
        scope.sort_unstable();
        scope
    }

    fn link(&mut self, seeds: Vec<NodeId>) -> Link {
        let scope = Some(self.scope(seeds)).filter(|scope| !scope.is_empty())?;
        match self.scopes.len() < MAX_PLACES {
            true => Some(self.scopes.insert_full(scope).0),
            false => self.scopes.get_index_of(&scope),
        }
    }

    fn place(&mut self, scope: &[NodeId]) -> Place {
        let (graph, mut place) = (self.graph, Place::default());
        let (mut entries, mut items) = (Vec::new(), Vec::new());
        for node in scope.iter().map(|id| &graph[*id]) {
            for (edge, child) in &node.edges {
                match edge {
                    Edge::PatternProperty(pattern) => {
                        place.patterns.extend(self.matcher(pattern));
                        entries.push(*child);
                    }
                    Edge::AdditionalProperties | Edge::UnevaluatedProperties => {
                        place.takes_any_name |= !graph[*child].is_boolean();
                        entries.push(*child);
                    }
                    Edge::Item(_) | Edge::Items | Edge::UnevaluatedItems => items.push(*child),
                    _ => {}
                }
            }
        }
        let fields = graph.fields(scope).into_iter();
        place.fields = fields.map(|(name, seeds)| (name.to_owned(), self.link(seeds))).collect();
        Place { entries: self.link(entries), items: self.link(items), ..place }
    }

    fn matcher(&mut self, pattern: &'a str) -> Option<Arc<Validator>> {
        let compile = || Validator::new(&Schema::new(json!({ "pattern": pattern })), OPTIONS).ok();
        self.patterns.entry(pattern).or_insert_with(|| compile().map(Arc::new)).clone()
    }
}
