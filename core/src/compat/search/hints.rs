//! The values that the schemas themselves suggest for a field, which make a witness look natural.

use std::cell::OnceCell;

use ahash::AHashMap;
use serde_json::Value;

use crate::compat::logic::Lowered;
use crate::schema::graph::{Edge, Node};

const MAX_PER_FIELD: usize = 8;

type ByField<'a> = AHashMap<&'a str, Vec<&'a Value>>;

pub(super) struct Hints<'a> {
    schemas: Vec<&'a Lowered>,
    by_field: OnceCell<ByField<'a>>,
}

impl<'a> Hints<'a> {
    pub fn new(schemas: &[&'a Lowered]) -> Self {
        Self { schemas: schemas.to_vec(), by_field: OnceCell::new() }
    }

    /// Scalars only: an example object would make the witness large, and may hold undeclared fields.
    pub fn of(&self, field: &str) -> impl Iterator<Item = &'a Value> {
        self.by_field.get_or_init(|| self.collect()).get(field).into_iter().flatten().copied()
    }

    fn collect(&self) -> ByField<'a> {
        let mut hints = ByField::new();
        for graph in self.schemas.iter().map(|schema| &schema.graph) {
            for (_, node) in graph.nodes() {
                for (field, child) in node.properties() {
                    let target = graph[child].child(&Edge::Ref);
                    let nodes = [child].into_iter().chain(target).map(|id| &graph[id]);
                    nodes
                        .flat_map(Node::samples)
                        .for_each(|(_, it)| add(&mut hints, Some(field), it));
                }
                node.samples().for_each(|(_, sample)| add(&mut hints, None, sample));
            }
        }
        hints
    }
}

fn add<'a>(hints: &mut ByField<'a>, field: Option<&'a str>, sample: &'a Value) {
    match (sample, field) {
        (Value::Object(members), _) => {
            members.iter().for_each(|(field, member)| add(hints, Some(field), member));
        }
        (Value::Array(items), _) => items.iter().for_each(|item| add(hints, None, item)),
        (_, Some(field)) => {
            let known = hints.entry(field).or_default();
            if known.len() < MAX_PER_FIELD && !known.contains(&sample) {
                known.push(sample);
            }
        }
        (_, None) => {}
    }
}
