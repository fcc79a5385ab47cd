//! Turns the subschemas that lead to references into a tree of places, with a way back for loops.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use serde_json::{Value, json};

use super::KEYWORD;
use super::condition::Condition;
use crate::field::{FieldPath, Step};
use crate::schema::graph::{Applies, Edge, Graph, Node, NodeId};
use crate::schema::{Options, Schema};
use crate::validate::Validator;

/// Shared definitions are unrolled, so that each use has its own path.
const MAX_PLACES: usize = 20_000;
const MAX_NESTING: usize = 200;

#[derive(Default)]
pub struct Place {
    pub reference: Option<usize>,
    pub moves: Vec<(Move, usize)>,
}

pub enum Move {
    /// To the same value.
    When(Condition),
    /// To the same value, if an `if` gives this verdict on it.
    Tested(Arc<Validator>, bool),
    Field(String),
    /// To `count` items after the first `skip`.
    Items {
        skip: usize,
        count: usize,
    },
    /// To the members whose names it accepts, or to all.
    Members(Option<Box<Validator>>),
}

impl Move {
    /// Whether it tells one alternative from the others.
    fn discriminates(&self) -> bool {
        match self {
            Self::When(condition) => condition.discriminates(),
            Self::Tested(..) => true,
            Self::Field(_) | Self::Items { .. } | Self::Members(_) => false,
        }
    }
}

/// A place that has the keyword.
pub struct Mark {
    pub place: usize,
    pub path: FieldPath,
    pub target: String,
    pub conditional: bool,
    pub recursive: bool,
}

pub struct Unrolling<'g> {
    schema: &'g Schema,
    graph: &'g Graph,
    /// By the node of their `if`.
    tests: AHashMap<NodeId, Option<Arc<Validator>>>,
    /// By node: whether a reference can be reached from it.
    leads: Vec<bool>,
    pub places: Vec<Place>,
    pub marks: Vec<Mark>,
    /// The subschemas being unrolled, with their place and the length of their path.
    open: Vec<(NodeId, usize, usize)>,
    /// The places that something inside them leads back to.
    reentered: AHashSet<usize>,
    pub cut_short: bool,
}

impl<'g> Unrolling<'g> {
    pub fn of(schema: &'g Schema, graph: &'g Graph) -> Self {
        let mut parents = vec![Vec::new(); graph.nodes().len()];
        for (id, node) in graph.nodes() {
            node.edges.iter().for_each(|(_, child)| parents[child.index()].push(id));
        }
        let marked = graph.nodes().filter(|(_, node)| node.keywords.contains_key(KEYWORD));
        let mut pending: Vec<_> = marked.map(|(id, _)| id).collect();
        let mut leads = vec![false; parents.len()];
        while let Some(id) = pending.pop() {
            leads[id.index()] = true;
            pending.append(&mut parents[id.index()]);
        }
        let (tests, places, marks, open, reentered, cut_short) = Default::default();
        let mut unrolling =
            Self { schema, graph, tests, leads, places, marks, open, reentered, cut_short };
        unrolling.place(NodeId::ROOT, &FieldPath::default(), false);
        unrolling
    }

    fn place(&mut self, id: NodeId, path: &FieldPath, conditional: bool) -> Option<usize> {
        if let Some(&(_, place, length)) = self.open.iter().find(|(open, ..)| *open == id) {
            self.reentered.insert(place);
            // A loop that stays on one value finds nothing new.
            return (length < path.0.len()).then_some(place);
        }
        if self.places.len() == MAX_PLACES || self.open.len() == MAX_NESTING {
            self.cut_short = true;
            return None;
        }
        let (node, place, first_mark) = (&self.graph[id], self.places.len(), self.marks.len());
        self.places.push(Place::default());
        if let Some(Value::String(target)) = node.keywords.get(KEYWORD) {
            let (path, target) = (path.clone(), target.clone());
            self.marks.push(Mark { place, path, target, conditional, recursive: false });
        }
        self.open.push((id, place, path.0.len()));
        for (edge, child) in &node.edges {
            if !self.leads[child.index()] {
                continue;
            }
            let Some((step, to)) = self.follow(id, edge, *child) else { continue };
            let conditional = conditional || to.discriminates();
            let path = step.map_or_else(|| path.clone(), |step| path.then(step));
            let next = self.place(*child, &path, conditional);
            self.places[place].moves.extend(next.map(|next| (to, next)));
        }
        self.open.pop();
        if self.reentered.contains(&place) {
            self.marks[first_mark..].iter_mut().for_each(|mark| mark.recursive = true);
        }
        Some(place)
    }

    fn follow(&mut self, id: NodeId, edge: &Edge, child: NodeId) -> Option<(Option<Step>, Move)> {
        let (graph, node) = (self.graph, &self.graph[id]);
        let items = |skip, count| Some((Some(Step::Items), Move::Items { skip, count }));
        let members = |names: Option<Value>| {
            let compile = |names| Validator::new(&Schema::new(names), Options::default());
            let names = names.map(compile).transpose().ok()?;
            Some((Some(Step::Values), Move::Members(names.map(Box::new))))
        };
        let condition = match edge {
            Edge::Ref | Edge::AllOf => Condition::default(),
            Edge::AnyOf | Edge::OneOf => Condition::of(graph, child),
            Edge::Then | Edge::Else => {
                let test = self.test(node.child(&Edge::If)?)?;
                return Some((None, Move::Tested(test, *edge == Edge::Then)));
            }
            Edge::Dependent(field) => Condition::present(field),
            Edge::Property(name) => {
                return Some((Some(Step::Field(name.clone())), Move::Field(name.clone())));
            }
            Edge::Item(index) => return items(*index, 1),
            Edge::Items | Edge::UnevaluatedItems => return items(node.prefix(), usize::MAX),
            Edge::PatternProperty(pattern) => return members(Some(json!({"pattern": pattern}))),
            Edge::AdditionalProperties | Edge::UnevaluatedProperties => {
                let sees_beside = *edge == Edge::UnevaluatedProperties;
                let declaring =
                    if sees_beside { graph.applying([id], Applies::AsTest) } else { vec![id] };
                let nodes = || declaring.iter().map(|id| &graph[*id]);
                let named = nodes().flat_map(Node::properties).map(|(it, _)| json!({"const": it}));
                let patterns =
                    nodes().flat_map(Node::patterns).map(|(it, _)| json!({"pattern": it}));
                let others: Vec<_> = named.chain(patterns).collect();
                return members((!others.is_empty()).then(|| json!({"not": {"anyOf": others}})));
            }
            Edge::Not | Edge::If | Edge::PropertyNames | Edge::Contains => return None,
        };
        Some((None, Move::When(condition)))
    }

    fn test(&mut self, id: NodeId) -> Option<Arc<Validator>> {
        let compile = || Validator::new(&self.schema.part(&self.graph[id]), Options::default());
        self.tests.entry(id).or_insert_with(|| compile().ok().map(Arc::new)).clone()
    }
}
