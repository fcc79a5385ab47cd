//! Which fields a schema declares, for the `declared` verdicts.
//!
//! A field is declared if any subschema that could apply to its object names it, matches it with
//! `patternProperties`, or describes the object as a map. When in doubt a field counts as declared,
//! which makes a `yes` harder to get and never wrong.

use std::rc::Rc;

use ahash::AHashMap;
use serde_json::Value;

use super::Solver;
use crate::compat::logic::{Family, Lit, Lowered, Name};
use crate::schema::graph::{Edge, Node, NodeId};

/// The values a search may use: any, or those with only the fields some subschemas declare.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Scope(Option<usize>);

impl Scope {
    pub const ANY: Self = Self(None);
}

pub(super) struct Keys {
    /// Sorted.
    pub names: Vec<Name>,
    pub patterns: Vec<Lit>,
    /// Holds for the declared keys other than `names`.
    pub declared: Lit,
}

struct Outline<'a> {
    schema: &'a Lowered,
    nodes: Vec<&'a Node>,
    keys: Rc<Keys>,
    fields: AHashMap<String, Option<Scope>>,
}

#[derive(Default)]
pub(super) struct Outlines<'a> {
    all: Vec<Outline<'a>>,
    scopes: AHashMap<(*const Lowered, Vec<NodeId>), Scope>,
}

impl<'a> Solver<'a> {
    /// The documents that hold only fields `schema` declares.
    pub fn declared_by(&mut self, schema: &'a Lowered) -> Scope {
        self.scope(schema, vec![NodeId::ROOT])
    }

    pub(super) fn outline_keys(&self, scope: Scope) -> Rc<Keys> {
        let any = || Rc::new(Keys { names: Vec::new(), patterns: Vec::new(), declared: Lit::TRUE });
        scope.0.map_or_else(any, |index| Rc::clone(&self.outlines.all[index].keys))
    }

    /// `None` for an undeclared field.
    pub(super) fn field_scope(&mut self, scope: Scope, field: &str) -> Option<Scope> {
        let Some(index) = scope.0 else { return Some(scope) };
        let outline = &self.outlines.all[index];
        if let Some(known) = outline.fields.get(field) {
            return *known;
        }
        let (schema, nodes, keys) =
            (outline.schema, outline.nodes.clone(), Rc::clone(&outline.keys));
        let key = Value::from(field);
        let mut children = Vec::new();
        for node in nodes {
            let before = children.len();
            children.extend(node.properties().filter(|it| it.0 == field).map(|it| it.1));
            for (pattern, child) in node.patterns() {
                let pattern = self.terms.test("pattern", pattern);
                children.extend(self.holds(pattern, &key).then_some(child));
            }
            if children.len() == before {
                children.extend(node.other_properties());
            }
        }
        let named = keys.names.binary_search(&self.terms.name(field)).is_ok();
        let scope =
            (named || self.holds(keys.declared, &key)).then(|| self.scope(schema, children));
        if self.truth.steps_left() > 0 {
            self.outlines.all[index].fields.insert(field.to_owned(), scope);
        }
        scope
    }

    pub(super) fn item_scope(&mut self, scope: Scope) -> Scope {
        let Some(index) = scope.0 else { return scope };
        let outline = &self.outlines.all[index];
        let edges = outline.nodes.iter().flat_map(|node| &node.edges);
        let items = edges.filter(|(edge, _)| {
            matches!(edge, Edge::Item(_) | Edge::Items | Edge::UnevaluatedItems | Edge::Contains)
        });
        self.scope(outline.schema, items.map(|(_, child)| *child).collect())
    }

    fn scope(&mut self, schema: &'a Lowered, starts: Vec<NodeId>) -> Scope {
        let graph = &schema.graph;
        let mut ids: Vec<_> =
            starts.iter().flat_map(|id| graph.reach(*id, Edge::is_in_place)).collect();
        self.truth.spend(ids.len());
        if ids.iter().any(|id| lists_containers(&graph[*id])) {
            return Scope::ANY;
        }
        // Leaving out subschemas that declare nothing lets goals share their outcomes.
        ids.retain(|id| {
            graph[*id].edges.iter().any(|(edge, _)| !edge.is_in_place())
                || [Family::Required, Family::Dependencies, Family::MinProperties]
                    .iter()
                    .any(|family| schema.family(*id, *family).is_some())
        });
        ids.sort_unstable();
        ids.dedup();
        let identity = (std::ptr::from_ref(schema), ids);
        if let Some(known) = self.outlines.scopes.get(&identity) {
            return *known;
        }
        let nodes: Vec<_> = identity.1.iter().map(|id| &graph[*id]).collect();
        let keys = Rc::new(self.keys(schema, &nodes));
        let scope = Scope(Some(self.outlines.all.len()));
        self.outlines.all.push(Outline { schema, nodes, keys, fields: AHashMap::new() });
        self.outlines.scopes.insert(identity, scope);
        scope
    }

    fn keys(&mut self, schema: &Lowered, nodes: &[&Node]) -> Keys {
        let terms = &mut self.terms;
        let mut names: Vec<_> =
            nodes.iter().flat_map(|it| it.fields()).map(|it| terms.name(it)).collect();
        names.sort_unstable();
        names.dedup();
        let patterns = nodes.iter().flat_map(|node| node.patterns());
        let patterns: Vec<_> =
            patterns.map(|(pattern, _)| terms.test("pattern", pattern)).collect();
        let is_map = nodes.iter().any(|node| {
            let describes = |id| ![Lit::TRUE, Lit::FALSE].contains(&schema.lit(id));
            let least = node.keywords.get("minProperties").and_then(Value::as_f64).unwrap_or(0.0);
            node.other_properties().any(describes)
                || (names.is_empty() && node.child(&Edge::PropertyNames).is_some())
                || (patterns.is_empty() && least > names.len() as f64)
        });
        let declared = if is_map { Lit::TRUE } else { terms.any(patterns.iter().copied()) };
        Keys { names, patterns, declared }
    }
}

/// A listed object or array declares all that it holds.
fn lists_containers(node: &Node) -> bool {
    node.listed_values().into_iter().flatten().any(|value| value.is_object() || value.is_array())
}
