//! All that one schema says about one value, gathered through `$ref` and `allOf`.

use serde_json::Value;

use crate::compat::Place;
use crate::compat::logic::{Family, Kinds, Lit, Lowered, Terms};
use crate::schema::graph::{Edge, Node, NodeId};

pub struct View<'a> {
    pub schema: &'a Lowered,
    /// Nearest first. Empty where the schema says nothing.
    pub ids: Vec<NodeId>,
    /// The subschema to point at for something this view lacks.
    pub anchor: NodeId,
    /// The `unevaluatedProperties` of the schemas that this one is a branch of.
    pub enclosing: Vec<NodeId>,
}

/// The branches of one `anyOf` or `oneOf`.
#[derive(Clone, PartialEq)]
pub struct Union {
    pub owner: NodeId,
    pub family: Family,
    pub branches: Vec<NodeId>,
}

impl<'a> View<'a> {
    pub fn new(schema: &'a Lowered, starts: &[NodeId], fallback: NodeId) -> Self {
        let mut view = Self { schema, ids: Vec::new(), anchor: fallback, enclosing: Vec::new() };
        starts.iter().for_each(|start| view.include(*start));
        // A bare reference is not where its target's keywords would be written.
        let says_something = |id: &&NodeId| schema.families(**id).any(|it| it != Family::Parts);
        view.anchor = *view.ids.iter().find(says_something).or(starts.first()).unwrap_or(&fallback);
        view
    }

    pub fn include(&mut self, start: NodeId) {
        let mut parts = self.schema.graph.always(start);
        parts.retain(|id| !self.ids.contains(id));
        self.ids.extend(parts);
    }

    pub fn node(&self, id: NodeId) -> &'a Node {
        &self.schema.graph[id]
    }

    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.ids.iter().map(|id| self.node(*id))
    }

    pub fn edges(&self) -> impl Iterator<Item = (&'a Edge, NodeId)> {
        self.nodes().flat_map(|node| &node.edges).map(|(edge, child)| (edge, *child))
    }

    pub fn children(&self, wanted: impl Fn(&Edge) -> bool) -> Vec<NodeId> {
        self.edges().filter(|(edge, _)| wanted(edge)).map(|(_, child)| child).collect()
    }

    pub fn keyword(&self, keyword: &str) -> Option<&'a Value> {
        self.nodes().find_map(|node| node.keywords.get(keyword))
    }

    pub fn has(&self, family: Family) -> bool {
        self.ids.iter().any(|id| self.schema.family(*id, family).is_some())
    }

    pub fn family(&self, family: Family, terms: &mut Terms) -> Lit {
        terms.all(self.ids.iter().filter_map(|id| self.schema.family(*id, family)))
    }

    pub fn all(&self, ids: &[NodeId], terms: &mut Terms) -> Lit {
        terms.all(ids.iter().map(|id| self.schema.lit(*id)))
    }

    pub fn kinds(&self) -> Kinds {
        let typed = self.nodes().filter_map(|node| Some((node.named_types()?, node.draft)));
        typed.fold(Kinds::ANY, |all, (types, draft)| all & Kinds::of_types(types, draft))
    }

    pub fn listed_values(&self) -> Option<&'a [Value]> {
        self.nodes().filter_map(Node::listed_values).min_by_key(|values| values.len())
    }

    pub fn unions(&self) -> Vec<Union> {
        let kinds = [(Edge::AnyOf, Family::AnyOf), (Edge::OneOf, Family::OneOf)];
        let unions = self.ids.iter().flat_map(|owner| {
            kinds.iter().map(|(edge, family)| Union {
                owner: *owner,
                family: *family,
                branches: self.node(*owner).children(edge).collect(),
            })
        });
        unions.filter(|union| !union.branches.is_empty()).collect()
    }

    pub fn place(&self, id: Option<NodeId>) -> Place {
        Place::within(self.node(id.unwrap_or(self.anchor)), &[])
    }

    /// The first of `keywords` that is written, or else the schema as a whole.
    pub fn keyword_place(&self, keywords: &[&str]) -> Place {
        let written = |node: &Node| {
            let keyword = keywords.iter().find(|keyword| node.keywords.contains_key(keyword))?;
            Some(Place::within(node, &[keyword]))
        };
        self.nodes().find_map(written).unwrap_or_else(|| self.place(None))
    }
}
