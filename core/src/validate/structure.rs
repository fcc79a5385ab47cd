//! Which subschemas describe a value: what labels, branch choice and forms ask of the graph.

use std::ops::Index;
use std::sync::OnceLock;

use ahash::{AHashMap, AHashSet};
use serde_json::{Value, json};

use super::{Segment, depth, expansion};
use crate::json::{Document, Representation};
use crate::schema::graph::{Edge, Graph, Node, NodeId};
use crate::schema::{Options, Schema};

type Matcher = OnceLock<Option<jsonschema::Validator<Representation>>>;
/// A field, and the subschema that lists its values.
type Tag = (Box<str>, NodeId);

pub struct Structure {
    graph: Graph,
    options: Options,
    depth_limit: OnceLock<Option<usize>>,
    multiplies: OnceLock<bool>,
    /// For each pattern of `patternProperties`, compiled on first use.
    matchers: AHashMap<String, Matcher>,
    /// By node, each found on first use.
    tags: Vec<OnceLock<Box<[Tag]>>>,
}

impl Structure {
    pub fn new(graph: Graph, options: Options) -> Self {
        let edges = graph.nodes().flat_map(|(_, node)| &node.edges);
        let matchers = edges.filter_map(|(edge, _)| match edge {
            Edge::PatternProperty(pattern) => Some((pattern.clone(), Matcher::new())),
            _ => None,
        });
        let tags = graph.nodes().map(|_| OnceLock::new()).collect();
        let (depth_limit, multiplies) = Default::default();
        Self { matchers: matchers.collect(), tags, graph, options, depth_limit, multiplies }
    }

    pub fn depth_limit(&self) -> Option<usize> {
        *self.depth_limit.get_or_init(|| depth::limit(&self.graph))
    }

    /// Whether collecting the errors of one value could take too long.
    pub fn multiplies(&self) -> bool {
        *self.multiplies.get_or_init(|| expansion::is_excessive(&self.graph))
    }

    /// The targets of all references.
    pub fn referenced(&self) -> impl Iterator<Item = NodeId> {
        self.graph.nodes().flat_map(|(_, node)| node.children(&Edge::Ref))
    }

    /// `seeds` and, nearest first, what they always bring along or `also` picks.
    pub fn expand(
        &self,
        seeds: &[NodeId],
        also: impl Fn(&Node, &Edge, NodeId) -> bool,
    ) -> Vec<NodeId> {
        let mut seen = AHashSet::new();
        let mut scope: Vec<_> = seeds.iter().copied().filter(|id| seen.insert(*id)).collect();
        let mut next = 0;
        while let Some(node) = scope.get(next).map(|id| &self[*id]) {
            next += 1;
            for (edge, child) in node.edges.iter().filter(|(edge, _)| edge.is_in_place()) {
                let applies = matches!(edge, Edge::Ref | Edge::AllOf) || also(node, edge, *child);
                if applies && seen.insert(*child) {
                    scope.push(*child);
                }
            }
        }
        scope
    }

    /// `seeds` and the subschemas that always apply with them.
    pub fn certain(&self, seeds: &[NodeId]) -> Vec<NodeId> {
        self.expand(seeds, |_, _, _| false)
    }

    /// `seeds` and the subschemas that may apply with them.
    pub fn possible(&self, seeds: &[NodeId]) -> Vec<NodeId> {
        self.expand(seeds, |_, edge, _| !matches!(edge, Edge::Not | Edge::If))
    }

    /// The subschemas that those in `scope` give to one member or item.
    pub fn step(&self, scope: &[NodeId], segment: &Segment) -> Vec<NodeId> {
        let mut found = Vec::new();
        for node in scope.iter().map(|id| &self[*id]) {
            let before = found.len();
            let named = node.edges.iter().filter(|(edge, _)| match (edge, segment) {
                (Edge::Property(own), Segment::Field(name)) => own == name,
                (Edge::PatternProperty(pattern), Segment::Field(name)) => {
                    self.matches(pattern, name)
                }
                (Edge::Item(own), Segment::Index(index)) => *own as u64 == *index,
                _ => false,
            });
            found.extend(named.map(|(_, child)| *child));
            if found.len() == before {
                found.extend(node.child(match segment {
                    Segment::Field(_) => &Edge::AdditionalProperties,
                    Segment::Index(_) => &Edge::Items,
                }));
            }
        }
        found
    }

    /// The fields that `branch` limits to listed values, which is how branches are told apart.
    pub fn tags(&self, branch: NodeId) -> impl Iterator<Item = (&str, &[Value])> {
        let find = || {
            let fields = self.certain(&[branch]).into_iter().flat_map(|id| self[id].properties());
            let lists = |id: &NodeId| self[*id].listed_values().is_some();
            let listing = |field| self.certain(&[field]).into_iter().find(lists);
            fields.filter_map(|(name, field)| Some((name.into(), listing(field)?))).collect()
        };
        let tags = self.tags[branch.index()].get_or_init(find).iter();
        tags.filter_map(|(name, id)| Some((&**name, self[*id].listed_values()?)))
    }

    /// Whether a subschema in `scope` lists `name` in its `properties`.
    pub fn declares(&self, scope: &[NodeId], name: &str) -> bool {
        scope.iter().any(|id| self[*id].properties().any(|(own, _)| own == name))
    }

    /// The values that the subschemas in `scope` give to `keyword`.
    pub fn values<'a>(
        &'a self,
        scope: &[NodeId],
        keyword: &str,
    ) -> impl Iterator<Item = &'a Value> {
        scope.iter().filter_map(move |id| self[*id].keywords.get(keyword))
    }

    fn matches(&self, pattern: &str, name: &str) -> bool {
        let compile = || self.options.compile(&Schema::new(json!({ "pattern": pattern }))).ok();
        let matcher =
            self.matchers.get(pattern).and_then(|cell| cell.get_or_init(compile).as_ref());
        let name = Value::from(name).to_string();
        let parsed = Document::parse(name.as_bytes()).ok();
        matcher.zip(parsed).is_some_and(|(matcher, name)| name.root().satisfies(matcher))
    }
}

impl Index<NodeId> for Structure {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.graph[id]
    }
}

/// A scalar as a person would type it.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
