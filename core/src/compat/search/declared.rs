//! The documents that a `declared` verdict is about.
//!
//! Those are all documents but the ones that use, undeclared, a name that the other schema lists in
//! `properties`. Such a name is *reserved*. When in doubt a name is not, which makes a `yes` harder
//! to get and never wrong.

use std::rc::Rc;

use ahash::AHashMap;
use serde_json::Value;

use super::Solver;
use crate::compat::logic::{Lit, Lowered, Name};
use crate::schema::ENVELOPE_FIELDS;
use crate::schema::graph::{Applies, Edge, Graph, Node, NodeId, Type};

/// Indexes pairs of the schema whose documents are in question and the one they must match.
const OWN: usize = 0;
const OTHER: usize = 1;

/// The values a search may use: any, or those without a reserved name at any depth.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Scope(Option<usize>);

impl Scope {
    pub const ANY: Self = Self(None);
}

/// Two keys that are not among `names`, and match the same `patterns`, have the same scope.
#[derive(Default)]
pub(super) struct Keys {
    pub names: Vec<Name>,
    pub patterns: Vec<Lit>,
}

/// What one subschema says of an object's fields.
struct Fields<'a> {
    listed: AHashMap<&'a str, NodeId>,
    patterns: Vec<(Lit, NodeId)>,
    others: Vec<NodeId>,
}

/// What both schemas say of one place in the documents.
struct Outline<'a> {
    schemas: [&'a Lowered; 2],
    nodes: [Vec<NodeId>; 2],
    fields: [Vec<Fields<'a>>; 2],
    /// Sorted.
    reserved: Vec<Name>,
    keys: Rc<Keys>,
}

type Identity = (*const Lowered, [Vec<NodeId>; 2]);

#[derive(Default)]
pub(super) struct Outlines<'a> {
    all: Vec<Rc<Outline<'a>>>,
    /// By the subschemas of a place, with the names reserved there.
    scopes: AHashMap<(Identity, Vec<Name>), Scope>,
    by_starts: AHashMap<Identity, Scope>,
}

impl<'a> Solver<'a> {
    /// The documents of `own` that use no name reserved by `other`.
    pub fn declared_by(&mut self, own: &'a Lowered, other: &'a Lowered) -> Scope {
        self.scope([own, other], [vec![NodeId::ROOT], vec![NodeId::ROOT]])
    }

    fn outline(&self, scope: Scope) -> Option<Rc<Outline<'a>>> {
        scope.0.map(|index| Rc::clone(&self.outlines.all[index]))
    }

    pub(super) fn outline_keys(&self, scope: Scope) -> Rc<Keys> {
        self.outline(scope).map_or_else(Rc::default, |outline| Rc::clone(&outline.keys))
    }

    /// `None` for a reserved name.
    pub(super) fn field_scope(&mut self, scope: Scope, name: Name) -> Option<Scope> {
        let Some(outline) = self.outline(scope) else { return Some(scope) };
        if outline.reserved.binary_search(&name).is_ok() {
            return None;
        }
        let text = self.terms.text(name);
        let key = Value::from(text);
        let starts = outline.fields.each_ref().map(|subschemas| {
            self.checker.spend(subschemas.len());
            let mut children = Vec::new();
            for fields in subschemas {
                let before = children.len();
                children.extend(fields.listed.get(text));
                let matching = fields.patterns.iter().filter(|it| self.holds(it.0, &key));
                children.extend(matching.map(|it| it.1));
                if children.len() == before {
                    children.extend(&fields.others);
                }
            }
            children
        });
        Some(self.scope(outline.schemas, starts))
    }

    pub(super) fn item_scope(&mut self, scope: Scope) -> Scope {
        let Some(outline) = self.outline(scope) else { return scope };
        let starts = [OWN, OTHER].map(|side| {
            let graph = &outline.schemas[side].graph;
            let edges = outline.nodes[side].iter().flat_map(|id| &graph[*id].edges);
            let items = edges.inspect(|_| self.checker.spend(1)).filter(|(edge, _)| {
                matches!(
                    edge,
                    Edge::Item(_) | Edge::Items | Edge::UnevaluatedItems | Edge::Contains
                )
            });
            items.map(|(_, child)| *child).collect()
        });
        self.scope(outline.schemas, starts)
    }

    fn scope(&mut self, schemas: [&'a Lowered; 2], starts: [Vec<NodeId>; 2]) -> Scope {
        let identity = (std::ptr::from_ref(schemas[OWN]), starts);
        if let Some(known) = self.outlines.by_starts.get(&identity) {
            return *known;
        }
        let scope = self.new_scope(schemas, &identity.1);
        // What was worked out with no steps left means nothing.
        if self.checker.steps_left() > 0 {
            self.outlines.by_starts.insert(identity, scope);
        }
        scope
    }

    fn new_scope(&mut self, schemas: [&'a Lowered; 2], starts: &[Vec<NodeId>; 2]) -> Scope {
        let graphs = schemas.map(|schema| &schema.graph);
        let lits = |side: usize| starts[side].iter().map(move |id| schemas[side].lit(*id));
        // Where nothing changed there is nothing to forgive, and the strict outcomes are reused.
        if lits(OWN).eq(lits(OTHER)) {
            return Scope::ANY;
        }
        // A name counts as declared wherever it is mentioned, but as listed only where it applies.
        let mentioning = graphs[OWN].applying(starts[OWN].iter().copied(), Applies::Negated);
        let mut nodes = [mentioning, graphs[OTHER].describing(&starts[OTHER])];
        self.checker.spend(nodes[OWN].len() + nodes[OTHER].len());
        if nodes[OWN].iter().any(|id| lists_containers(&graphs[OWN][*id])) {
            return Scope::ANY;
        }
        for (ids, graph) in nodes.iter_mut().zip(graphs) {
            // Leaving out subschemas that say nothing of contents lets goals share their outcomes.
            ids.retain(|id| graph[*id].describes_contents());
            ids.sort_unstable();
        }
        if nodes.iter().any(Vec::is_empty) {
            return Scope::ANY;
        }

        let fields = [OWN, OTHER].map(|side| {
            nodes[side].iter().map(|id| self.fields_of(&graphs[side][*id])).collect::<Vec<_>>()
        });
        let listed =
            |side: usize| nodes[side].iter().flat_map(move |id| graphs[side][*id].properties());
        let mut reserved = self.names(listed(OTHER).map(|(field, _)| field));
        let declared = nodes[OWN].iter().flat_map(|id| declared_names(graphs[OWN], *id));
        let declared = self.names(declared);
        let mut names = [&reserved[..], &declared].concat();
        let is_root = starts[OWN] == [NodeId::ROOT];
        reserved.retain(|name| {
            let text = self.terms.text(*name);
            let mut patterns = fields[OWN].iter().flat_map(|it| &it.patterns);
            !(declared.binary_search(name).is_ok()
                || (is_root && ENVELOPE_FIELDS.contains(&text))
                || patterns.any(|it| self.holds(it.0, &text.into())))
        });
        let describes = |id: &NodeId| ![Lit::TRUE, Lit::FALSE].contains(&schemas[OWN].lit(*id));
        let is_map = fields[OWN].iter().flat_map(|it| &it.others).any(describes);
        let free_form = |side: usize| self.free_form_objects(graphs[side], &starts[side]);
        if declared.is_empty()
            || is_map
            || (!reserved.is_empty() && free_form(OWN) > free_form(OTHER))
        {
            reserved.clear();
        }

        let identity = ((std::ptr::from_ref(schemas[OWN]), nodes.clone()), reserved.clone());
        let Outlines { all, scopes, .. } = &mut self.outlines;
        *scopes.entry(identity).or_insert_with(|| {
            let patterns = fields.iter().flatten().flat_map(|it| &it.patterns).map(|it| it.0);
            names.sort_unstable();
            names.dedup();
            let keys = Rc::new(Keys { names, patterns: patterns.collect() });
            all.push(Rc::new(Outline { schemas, nodes, fields, reserved, keys }));
            Scope(Some(all.len() - 1))
        })
    }

    fn fields_of(&mut self, node: &'a Node) -> Fields<'a> {
        self.checker.spend(node.edges.len());
        let patterns = node.patterns().map(|(it, child)| (self.terms.test("pattern", it), child));
        Fields {
            listed: node.properties().collect(),
            patterns: patterns.collect(),
            others: node.other_properties().collect(),
        }
    }

    /// Sorted.
    fn names<'t>(&mut self, texts: impl Iterator<Item = &'t str>) -> Vec<Name> {
        let mut names: Vec<_> = texts.map(|text| self.terms.name(text)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// How many of the alternatives for one value are objects that name no fields. If the other
    /// schema has fewer, its new names may belong to one of them, whatever its siblings name.
    fn free_form_objects(&self, graph: &Graph, starts: &[NodeId]) -> usize {
        let edges = graph.describing(starts).into_iter().flat_map(|id| &graph[id].edges);
        let branches = edges.filter(|(edge, _)| matches!(edge, Edge::AnyOf | Edge::OneOf));
        let is_free_form = |id: &NodeId| {
            let nodes: Vec<_> = graph.describing(&[*id]).into_iter().map(|id| &graph[id]).collect();
            self.checker.spend(nodes.len());
            let admits_objects = |node: &&Node| {
                !node.rejects_all
                    && node.listed_values().is_none()
                    && node.named_types().is_none_or(|types| types.has(Type::Object))
            };
            graph.always(*id).iter().map(|id| &graph[*id]).all(|node| admits_objects(&node))
                && nodes.iter().all(|node| node.fields().next().is_none())
        };
        starts.iter().copied().chain(branches.map(|(_, id)| *id)).filter(is_free_form).count()
    }
}

/// The fields that a subschema names, those that its `propertyNames` lists included.
fn declared_names(graph: &Graph, id: NodeId) -> impl Iterator<Item = &str> {
    let of_keys =
        graph.applying(graph[id].child(&Edge::PropertyNames), Applies::AsTest).into_iter();
    let keys = of_keys.filter_map(|id| graph[id].listed_values()).flatten();
    graph[id].fields().chain(keys.filter_map(Value::as_str))
}

/// A listed object or array declares all that it holds.
fn lists_containers(node: &Node) -> bool {
    node.listed_values().into_iter().flatten().any(|value| value.is_object() || value.is_array())
}
