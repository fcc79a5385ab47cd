//! Whether an alternative applies to an object, judged by its constants and required fields.

use serde_json::Value;

use crate::json::{self, Node};
use crate::schema::graph::{Edge, Graph, NodeId};

/// The default always holds.
#[derive(Default)]
pub struct Condition {
    listed: Vec<(String, Vec<Value>)>,
    required: Vec<String>,
}

impl Condition {
    pub fn of(graph: &Graph, id: NodeId) -> Self {
        let parts = |id| graph.reach(id, |edge| matches!(edge, Edge::Ref | Edge::AllOf));
        let mut condition = Self::default();
        for node in parts(id).into_iter().map(|part| &graph[part]) {
            condition.required.extend(node.required().map(str::to_owned));
            condition.listed.extend(node.properties().filter_map(|(name, field)| {
                let values = parts(field).into_iter().find_map(|it| graph[it].listed_values())?;
                Some((name.to_owned(), values.to_vec()))
            }));
        }
        condition
    }

    pub fn present(field: &str) -> Self {
        Self { required: vec![field.to_owned()], ..Self::default() }
    }

    /// Whether it tells one alternative from others by a value.
    pub fn discriminates(&self) -> bool {
        !self.listed.is_empty()
    }

    pub fn holds(&self, value: Node<'_>) -> bool {
        let is_listed = |(name, listed): &(String, Vec<Value>)| {
            value.member(name).is_none_or(|member| match member.as_str() {
                Some(text) => listed.iter().any(|it| it == text),
                None => {
                    let held = member.value();
                    listed.iter().any(|it| json::equal(it, &held))
                }
            })
        };
        let present = self.required.iter().all(|name| value.member(name).is_some());
        present && self.listed.iter().all(is_listed)
    }
}
