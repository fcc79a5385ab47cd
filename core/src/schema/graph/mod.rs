//! A schema as a graph of subschemas, with references resolved and the drafts' spellings unified.
//!
//! Plans are compiled from it, and everything else that needs a schema's structure reads it.

mod build;
mod constraint;
mod edges;

use std::ops::Index;

use ahash::AHashSet;
use jsonschema::{Draft, JsonType};
use serde_json::{Map, Value};

pub use constraint::{Constraint, Types};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(usize);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0
    }
}

/// How a subschema applies.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Edge {
    /// `$ref`, `$dynamicRef` or `$recursiveRef`.
    Ref,
    AllOf,
    AnyOf,
    OneOf,
    Not,
    If,
    Then,
    Else,
    /// `dependentSchemas`, or a schema in `dependencies`.
    Dependent(String),
    Property(String),
    PatternProperty(String),
    AdditionalProperties,
    UnevaluatedProperties,
    PropertyNames,
    /// `prefixItems`, or `items` as a list.
    Item(usize),
    /// Every item after the [`Edge::Item`]s: `items` or `additionalItems`.
    Items,
    UnevaluatedItems,
    Contains,
}

impl Edge {
    /// Whether the subschema applies to the same value as its parent.
    pub fn is_in_place(&self) -> bool {
        use Edge::*;
        matches!(self, Ref | AllOf | AnyOf | OneOf | Not | If | Then | Else | Dependent(_))
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    /// The name of the resource that holds it, unless that is the schema itself.
    pub document: Option<String>,
    pub pointer: String,
    pub draft: Draft,
    /// The schema `false`.
    pub rejects_all: bool,
    /// The members that hold no subschema. Those the draft does not define are kept.
    pub keywords: Map<String, Value>,
    /// Members beside a `$ref` that drafts before 2019-09 ignore, other than annotations.
    pub ignored: Vec<String>,
    pub edges: Vec<(Edge, NodeId)>,
}

impl Node {
    pub fn child(&self, edge: &Edge) -> Option<NodeId> {
        self.children(edge).next()
    }

    pub fn children<'a>(&'a self, edge: &'a Edge) -> impl Iterator<Item = NodeId> + 'a {
        self.edges.iter().filter(move |(own, _)| own == edge).map(|(_, child)| *child)
    }

    pub fn properties(&self) -> impl Iterator<Item = (&str, NodeId)> {
        self.edges.iter().filter_map(|(edge, child)| match edge {
            Edge::Property(name) => Some((name.as_str(), *child)),
            _ => None,
        })
    }

    pub fn title(&self) -> Option<&str> {
        self.keywords.get("title")?.as_str()
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        strings(self.keywords.get("required"))
    }

    /// Pairs of a field and a field it requires, from `dependentRequired` and `dependencies`.
    pub fn dependent_required(&self) -> impl Iterator<Item = (&str, &str)> {
        let current = self.keywords.get("dependentRequired");
        [self.keywords.get("dependencies"), current.filter(|_| self.draft >= Draft::Draft201909)]
            .into_iter()
            .filter_map(|keyword| keyword?.as_object())
            .flatten()
            .flat_map(|(field, names)| strings(Some(names)).map(move |name| (field.as_str(), name)))
    }

    /// Every field named here, as a property or in a requirement. A field may come twice.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let with_schema = self.edges.iter().filter_map(|(edge, _)| match edge {
            Edge::Property(field) | Edge::Dependent(field) => Some(field.as_str()),
            _ => None,
        });
        with_schema.chain(self.required()).chain(self.dependent_required().flat_map(<[_; 2]>::from))
    }

    pub fn names(&self, field: &str) -> bool {
        self.fields().any(|name| name == field)
    }

    pub fn patterns(&self) -> impl Iterator<Item = (&str, NodeId)> {
        self.edges.iter().filter_map(|(edge, child)| match edge {
            Edge::PatternProperty(pattern) => Some((pattern.as_str(), *child)),
            _ => None,
        })
    }

    /// `additionalProperties` and `unevaluatedProperties`.
    pub fn other_properties(&self) -> impl Iterator<Item = NodeId> {
        self.children(&Edge::AdditionalProperties)
            .chain(self.children(&Edge::UnevaluatedProperties))
    }

    /// How many leading items have a schema of their own.
    pub fn prefix(&self) -> usize {
        self.edges.iter().filter(|(edge, _)| matches!(edge, Edge::Item(_))).count()
    }

    /// The values of `const`, or else of `enum`.
    pub fn listed_values(&self) -> Option<&[Value]> {
        let constant = self.keywords.get("const").filter(|_| self.draft >= Draft::Draft6);
        constant.map(std::slice::from_ref).or_else(|| Some(self.keywords.get("enum")?.as_array()?))
    }

    /// `true` and `false` open or close an object, but declare nothing.
    pub(crate) fn is_boolean(&self) -> bool {
        self.keywords.is_empty() && self.edges.is_empty()
    }

    /// The types it asks for: those of its listed values, or else by name, or else by describing
    /// their contents. A type may come twice.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        let listed = self.listed_values();
        let named = self.keywords.get("type").filter(|_| listed.is_none());
        let described = if listed.is_none() && named.is_none() { &self.edges[..] } else { &[] };
        let of_values = listed.into_iter().flatten().map(|value| JsonType::from(value).as_str());
        let of_contents = described.iter().filter_map(|(edge, _)| match edge {
            Edge::Property(_) => Some("object"),
            Edge::Item(_) | Edge::Items => Some("array"),
            _ => None,
        });
        let known = of_values.chain(of_contents).map(|name| -> &str { name });
        known.chain(named.and_then(Value::as_str)).chain(strings(named))
    }

    /// The examples, with their index, and then the default.
    pub fn samples(&self) -> impl Iterator<Item = (Option<usize>, &Value)> {
        let examples =
            self.keywords.get("examples").and_then(Value::as_array).into_iter().flatten();
        let examples = examples.enumerate().map(|(index, example)| (Some(index), example));
        examples.chain(self.keywords.get("default").map(|default| (None, default)))
    }
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// The subschemas reachable from the root. Unused definitions are left out.
#[derive(Debug, Clone)]
pub struct Graph {
    nodes: Vec<Node>,
    custom_vocabulary: bool,
}

impl Graph {
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId(index), node))
    }

    /// Whether a custom meta-schema may switch keywords off, or give them other meanings.
    pub fn has_custom_vocabulary(&self) -> bool {
        self.custom_vocabulary
    }

    /// `start` and whatever the edges that `follow` picks lead to, each once, nearest first.
    pub fn reach(&self, start: NodeId, follow: impl Fn(&Edge) -> bool) -> Vec<NodeId> {
        let mut reached = vec![start];
        let mut seen = AHashSet::new();
        let mut next = 0;
        while let Some(&id) = reached.get(next) {
            next += 1;
            for (edge, child) in &self[id].edges {
                if follow(edge) && *child != start && seen.insert(*child) {
                    reached.push(*child);
                }
            }
        }
        reached
    }

    /// `start` and the subschemas that always apply with it.
    pub fn always(&self, start: NodeId) -> Vec<NodeId> {
        self.reach(start, |edge| matches!(edge, Edge::Ref | Edge::AllOf))
    }

    /// `seeds` and the subschemas that may describe the same value.
    pub fn applying(&self, seeds: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let applies = |edge: &Edge| edge.is_in_place() && *edge != Edge::Not;
        seeds.into_iter().flat_map(|seed| self.reach(seed, applies)).collect()
    }

    /// The [`ENVELOPE_FIELDS`](super::ENVELOPE_FIELDS) this schema does not name at its top level.
    pub fn undeclared_envelope(&self) -> Vec<&'static str> {
        let top = self.reach(NodeId::ROOT, Edge::is_in_place);
        let declared = |field| top.iter().any(|id| self[*id].names(field));
        super::ENVELOPE_FIELDS.into_iter().filter(|field| !declared(field)).collect()
    }

    /// Whether a top-level field that this schema does not name can change its verdict.
    pub fn sees_unnamed_fields(&self) -> bool {
        self.reach(NodeId::ROOT, Edge::is_in_place).into_iter().map(|id| &self[id]).any(|node| {
            let on_whole = ["const", "enum", "maxProperties", "minProperties"];
            on_whole.iter().any(|keyword| node.keywords.contains_key(*keyword))
                || node.other_properties().next().is_some()
                || node.patterns().next().is_some()
                || node.child(&Edge::PropertyNames).is_some()
        })
    }

    /// Whether the schema says that a whole document is, or may be, a list.
    pub fn describes_arrays(&self) -> bool {
        self.always(NodeId::ROOT).into_iter().any(|id| self[id].types().any(|name| name == "array"))
    }

    /// The names of the resources this schema refers to, directly or not.
    pub fn documents(&self) -> impl Iterator<Item = &str> {
        let mut seen = AHashSet::new();
        let names = self.nodes.iter().filter_map(|node| node.document.as_deref());
        names.filter(move |name| seen.insert(*name))
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
