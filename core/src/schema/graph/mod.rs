//! A schema as a graph of subschemas, with references resolved and the drafts' spellings unified.
//!
//! Plans are compiled from it, and everything else that needs a schema's structure reads it.

mod build;
mod constraint;
mod edges;
mod keywords;
mod place;
mod tags;
mod types;

use std::ops::Index;

use ahash::AHashSet;
use referencing::Draft;
use serde_json::Value;

pub use constraint::Constraint;
pub use docschema_plan::layout::Keyword;
pub use keywords::Keywords;
pub use place::{Applies, Fields};
pub use tags::Tags;
pub use types::{Type, Types};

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

#[derive(Debug, Clone)]
pub struct Node {
    /// The name of the resource that holds it, unless that is the schema itself.
    pub document: Option<String>,
    pub pointer: String,
    pub draft: Draft,
    /// The schema `false`.
    pub rejects_all: bool,
    /// The schema `true`.
    pub accepts_all: bool,
    /// The members that hold no subschema. Those the draft does not define are kept.
    pub keywords: Keywords,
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

    /// The fields that it declares: as a property, in `required` or in a dependency. A field may
    /// come twice.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let properties = self.properties().map(|(name, _)| name);
        properties.chain(self.required()).chain(self.fields_of_dependencies())
    }

    fn fields_of_dependencies(&self) -> impl Iterator<Item = &str> {
        let with_schema = self.edges.iter().filter_map(|(edge, _)| match edge {
            Edge::Dependent(field) => Some(field.as_str()),
            _ => None,
        });
        with_schema.chain(self.dependent_required().flat_map(<[_; 2]>::from))
    }

    /// Whether it says anything of the fields or items of a value.
    pub fn describes_contents(&self) -> bool {
        self.edges.iter().any(|(edge, _)| !edge.is_in_place()) || self.fields().next().is_some()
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

    /// `true` and `false` open or close an object, but declare nothing.
    pub fn is_boolean(&self) -> bool {
        self.keywords.is_empty() && self.edges.is_empty()
    }

    /// The examples, with their index, and then the default.
    pub fn samples(&self) -> impl Iterator<Item = (Option<usize>, &Value)> {
        let examples =
            self.keywords.get("examples").and_then(Value::as_array).into_iter().flatten();
        let examples = examples.enumerate().map(|(index, example)| (Some(index), example));
        examples.chain(self.keywords.get("default").map(|default| (None, default)))
    }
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

    /// The [`ENVELOPE_FIELDS`](super::ENVELOPE_FIELDS) this schema does not name at its top level.
    pub fn undeclared_envelope(&self) -> Vec<&'static str> {
        let top = self.applying([NodeId::ROOT], Applies::Negated);
        let declared = |field| top.iter().any(|id| self[*id].names(field));
        super::ENVELOPE_FIELDS.into_iter().filter(|field| !declared(field)).collect()
    }

    /// Whether a top-level field that this schema does not name can change its verdict.
    pub fn sees_unnamed_fields(&self) -> bool {
        self.applying([NodeId::ROOT], Applies::Negated).into_iter().map(|id| &self[id]).any(
            |node| {
                let on_whole =
                    [Keyword::Const, Keyword::Enum, Keyword::MaxProperties, Keyword::MinProperties];
                on_whole.iter().any(|keyword| node.operand(*keyword).is_some())
                    || node.other_properties().next().is_some()
                    || node.patterns().next().is_some()
                    || node.child(&Edge::PropertyNames).is_some()
            },
        )
    }

    /// Whether the schema says that a whole document is, or may be, a list.
    pub fn describes_arrays(&self) -> bool {
        self.always(NodeId::ROOT).into_iter().any(|id| self[id].types().has(Type::Array))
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
