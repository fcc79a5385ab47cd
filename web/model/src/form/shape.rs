//! Everything that describes one value of a document, seen through `$ref` and `allOf`.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_core::json::pointer;
use docschema_core::schema::Schema;
use docschema_core::schema::graph::{Applies, Edge, Graph, Node, NodeId, Type};
use docschema_core::set::OPTIONS;
use serde_json::Value;

use crate::kind::Kind;

#[derive(Debug, Clone)]
pub struct Shape {
    /// `None` for a schema that cannot be read.
    graph: Option<Arc<Graph>>,
    parts: Vec<NodeId>,
    /// The parts that have one of their variants among the parts already.
    decided: Vec<NodeId>,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub required: bool,
    pub shape: Shape,
}

impl Shape {
    /// A schema that cannot be read describes nothing here. Validating says what is wrong with it.
    pub fn new(schema: &Schema) -> Self {
        let graph = Graph::new(schema, OPTIONS).ok().map(Arc::new);
        Self { graph, parts: Vec::new(), decided: Vec::new() }.with([NodeId::ROOT])
    }

    /// An annotation, such as `description`.
    pub fn find(&self, keyword: &str) -> Option<&Value> {
        self.nodes().find_map(|node| node.keywords.get(keyword))
    }

    /// `Null` when no part has the keyword.
    pub fn get(&self, keyword: &str) -> &Value {
        self.find(keyword).unwrap_or(&Value::Null)
    }

    /// Its own title. That of a schema it refers to names the type, not the field.
    pub fn title(&self) -> Option<&str> {
        self.nodes().next()?.title()
    }

    pub fn kind(&self) -> Kind {
        let mut own = self.nodes().map(kind_of);
        own.find(|kind| ![Kind::Any, Kind::Variants].contains(kind)).unwrap_or(Kind::Any)
    }

    pub fn allows_null(&self) -> bool {
        self.names_type(Type::Null)
    }

    pub(super) fn names_type(&self, wanted: Type) -> bool {
        self.nodes().find_map(Node::named_types).is_some_and(|types| types.has(wanted))
    }

    pub(super) fn listed_values(&self) -> Option<&[Value]> {
        let constant = self.nodes().find_map(Node::constant).map(std::slice::from_ref);
        constant.or_else(|| self.nodes().find_map(Node::choices))
    }

    /// Those that it describes or requires under no condition.
    pub fn fields(&self) -> Vec<Field> {
        let required: BTreeSet<_> = self.nodes().flat_map(Node::required).collect();
        let declared = self.graph.iter().flat_map(|graph| graph.fields(&self.parts));
        let field = |(name, parts): (&str, Vec<NodeId>)| {
            let required = required.contains(name);
            (required || !parts.is_empty()).then(|| Field {
                name: name.to_owned(),
                required,
                shape: self.of(parts),
            })
        };
        declared.filter_map(field).collect()
    }

    /// The further fields that it declares or requires only under some condition.
    pub fn conditional_fields(&self) -> Vec<Field> {
        let Some(graph) = &self.graph else { return Vec::new() };
        let (mut all, mut next) = (self.clone(), 0);
        while let Some(&id) = all.parts.get(next) {
            let is_open = |edge: &Edge| match edge {
                Edge::AnyOf | Edge::OneOf => !self.decided.contains(&id),
                _ => edge.applies() == Some(Applies::Sometimes),
            };
            let branches = graph[id].edges.iter().filter(|(edge, _)| is_open(edge));
            (all, next) = (all.with(branches.map(|(_, branch)| *branch)), next + 1);
        }
        let known: BTreeSet<_> = self.fields().into_iter().map(|it| it.name).collect();
        let further = graph.fields(&all.parts).into_iter().filter(|it| !known.contains(it.0));
        let field = |(name, parts): (&str, Vec<NodeId>)| Field {
            name: name.to_owned(),
            required: false,
            shape: self.of(parts),
        };
        further.map(field).collect()
    }

    /// The shape of a member that is not among its fields. `matches` tests its name with a pattern.
    pub fn other_field(&self, matches: impl Fn(&str) -> bool) -> Self {
        self.of(self.nodes().flat_map(|node| {
            let matching = node.patterns().filter(|(pattern, _)| matches(pattern));
            let mut found: Vec<_> = matching.map(|(_, id)| id).collect();
            found.extend(node.child(&Edge::AdditionalProperties).filter(|_| found.is_empty()));
            found
        }))
    }

    /// Whether it is meant to hold members of any name.
    pub fn is_map(&self) -> bool {
        let others = self.nodes().find_map(|it| self.node(it.child(&Edge::AdditionalProperties)?));
        let has_fields = self.nodes().any(|node| node.properties().next().is_some());
        self.nodes().any(|node| node.patterns().next().is_some())
            || others.filter(|it| !it.accepts_all).map_or(!has_fields, |it| !it.rejects_all)
    }

    pub fn item(&self, index: usize) -> Self {
        let own = |node: &Node| node.child(&Edge::Item(index)).or_else(|| node.child(&Edge::Items));
        self.of(self.nodes().filter_map(own))
    }

    /// This shape with each of its first undecided alternatives.
    pub fn variants(&self) -> Vec<Self> {
        let Some((owner, alternatives)) = self.undecided() else { return Vec::new() };
        let mut shared = self.clone();
        shared.decided.push(owner);
        alternatives.into_iter().map(|part| shared.clone().with([part])).collect()
    }

    pub fn variant_labels(&self) -> Vec<String> {
        self.alternatives().map(|node| self.label(node)).collect()
    }

    /// A variant's title, its tag, its target or its kind.
    fn label(&self, node: &Node) -> String {
        let fields = node.properties().filter_map(|(_, id)| self.node(id));
        let tag = || {
            std::iter::once(node).chain(fields).find_map(|it| match it.listed_values()? {
                [only] => Some(Kind::Any.write(only)),
                _ => None,
            })
        };
        let target = || {
            let target = self.node(node.child(&Edge::Ref)?)?;
            let name = pointer::segments(&target.pointer).last().map(String::from);
            name.or_else(|| target.document.clone())
        };
        let kind = node.child(&Edge::Ref).map_or(kind_of(node), |_| Kind::Shared);
        let label = node.title().map(str::to_owned).or_else(tag).or_else(target);
        label.unwrap_or_else(|| kind.label().to_owned())
    }

    /// Alternatives that only constrain the value, as by requiring a field, are no choice to make.
    pub(super) fn offers_variants(&self) -> bool {
        self.alternatives().any(|node| {
            node.named_types().is_some()
                || node.listed_values().is_some()
                || node.properties().next().is_some()
                || always(node).next().is_some()
        })
    }

    fn alternatives(&self) -> impl Iterator<Item = &Node> {
        self.undecided().into_iter().flat_map(|(_, parts)| parts).filter_map(|id| self.node(id))
    }

    fn undecided(&self) -> Option<(NodeId, Vec<NodeId>)> {
        let mut open = self.parts.iter().filter(|id| !self.decided.contains(id));
        open.find_map(|id| Some((*id, variants(self.node(*id)?)?)))
    }

    fn node(&self, id: NodeId) -> Option<&Node> {
        self.graph.as_ref().map(|graph| &graph[id])
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.parts.iter().filter_map(|id| self.node(*id))
    }

    /// The shape of another value in the same schema.
    fn of(&self, parts: impl IntoIterator<Item = NodeId>) -> Self {
        Self { graph: self.graph.clone(), parts: Vec::new(), decided: Vec::new() }.with(parts)
    }

    /// Adds parts and all they bring in, each once. Depth comes first, so that a form's fields are
    /// in the order in which a person reads the schema.
    fn with(mut self, parts: impl IntoIterator<Item = NodeId>) -> Self {
        let mut pending: Vec<_> = parts.into_iter().collect();
        pending.reverse();
        while let Some(id) = pending.pop() {
            let is_new =
                |node: &&Node| !(node.accepts_all || node.rejects_all || self.parts.contains(&id));
            if let Some(node) = self.node(id).filter(is_new) {
                pending.extend(always(node).rev());
                self.parts.push(id);
            }
        }
        self
    }
}

fn always(node: &Node) -> impl DoubleEndedIterator<Item = NodeId> {
    let edges = node.edges.iter().filter(|(edge, _)| edge.applies() == Some(Applies::Always));
    edges.map(|(_, part)| *part)
}

fn variants(node: &Node) -> Option<Vec<NodeId>> {
    let branches = |edge| node.children(&edge).collect::<Vec<_>>();
    [Edge::OneOf, Edge::AnyOf].into_iter().map(branches).find(|all| !all.is_empty())
}

/// Apart from what it refers to.
fn kind_of(node: &Node) -> Kind {
    match Kind::named(node.named_types().unwrap_or_default().names()) {
        _ if node.rejects_all => Kind::Nothing,
        Some(kind) => kind,
        None if node.properties().next().is_some() => Kind::Object,
        None if variants(node).is_some() => Kind::Variants,
        None if node.prefix() > 0 || node.child(&Edge::Items).is_some() => Kind::List,
        None => Kind::Any,
    }
}
