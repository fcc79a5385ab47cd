//! The subschemas that apply at one place in a document, and the fields that they declare.

use ahash::AHashSet;
use indexmap::IndexMap;

use super::{Edge, Graph, NodeId};

/// What a subschema says of the value that its parent describes. The surest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applies {
    /// `$ref` and `allOf`.
    Always,
    /// A branch, or what a condition asks for.
    Sometimes,
    /// `if`, which a valid value may pass or fail.
    AsTest,
    /// `not`.
    Negated,
}

/// Each field with the subschemas that describe it.
pub type Fields<'g> = IndexMap<&'g str, Vec<NodeId>, ahash::RandomState>;

impl Edge {
    /// `None` for a subschema of the value's contents.
    pub fn applies(&self) -> Option<Applies> {
        use Edge::*;
        match self {
            Ref | AllOf => Some(Applies::Always),
            AnyOf | OneOf | Then | Else | Dependent(_) => Some(Applies::Sometimes),
            If => Some(Applies::AsTest),
            Not => Some(Applies::Negated),
            Property(_) | PatternProperty(_) | AdditionalProperties | UnevaluatedProperties => None,
            PropertyNames | Item(_) | Items | UnevaluatedItems | Contains => None,
        }
    }

    /// Whether the subschema applies to the same value as its parent.
    pub fn is_in_place(&self) -> bool {
        self.applies().is_some()
    }
}

impl Graph {
    /// `seeds` and the subschemas that apply with them at least as surely as `least`, each once.
    /// Each seed is followed by its own, nearest first.
    pub fn applying(&self, seeds: impl IntoIterator<Item = NodeId>, least: Applies) -> Vec<NodeId> {
        self.reach_all(seeds, |edge| edge.applies().is_some_and(|own| own <= least))
    }

    /// Short for what applies [always](Applies::Always).
    pub fn always(&self, start: NodeId) -> Vec<NodeId> {
        self.applying([start], Applies::Always)
    }

    /// Short for what applies at least [sometimes](Applies::Sometimes).
    pub fn describing(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        self.applying(nodes.iter().copied(), Applies::Sometimes)
    }

    /// `start` and whatever the edges that `follow` picks lead to, each once, nearest first.
    pub fn reach(&self, start: NodeId, follow: impl Fn(&Edge) -> bool) -> Vec<NodeId> {
        self.reach_all([start], follow)
    }

    fn reach_all(
        &self,
        seeds: impl IntoIterator<Item = NodeId>,
        follow: impl Fn(&Edge) -> bool,
    ) -> Vec<NodeId> {
        let (mut reached, mut seen, mut next) = (Vec::new(), AHashSet::new(), 0);
        for seed in seeds {
            // The first stays out of the set, so that a lone subschema needs none.
            let first = reached.first().copied().unwrap_or(seed);
            let mut is_new = |id: &NodeId| *id != first && seen.insert(*id);
            if reached.is_empty() || is_new(&seed) {
                reached.push(seed);
            }
            while let Some(&id) = reached.get(next) {
                next += 1;
                let children = self[id].edges.iter().filter(|(edge, _)| follow(edge));
                reached.extend(children.map(|(_, child)| *child).filter(&mut is_new));
            }
        }
        reached
    }

    /// The [fields](super::Node::fields) of just these subschemas. Those that only a dependency
    /// names come last.
    pub fn fields(&self, nodes: &[NodeId]) -> Fields<'_> {
        let (mut fields, nodes) = (Fields::default(), nodes.iter().map(|id| &self[*id]));
        for node in nodes.clone() {
            for (name, child) in node.properties() {
                fields.entry(name).or_default().push(child);
            }
            for name in node.required() {
                fields.entry(name).or_default();
            }
        }
        for name in nodes.flat_map(|node| node.fields_of_dependencies()) {
            fields.entry(name).or_default();
        }
        fields
    }

    /// Of an object that `nodes` describe.
    pub fn declared_fields(&self, nodes: &[NodeId]) -> Fields<'_> {
        self.fields(&self.describing(nodes))
    }
}
