//! Whether an alternative applies to an object, judged by its constants and required fields.

use serde_json::Value;

use crate::json::{self, Node};
use crate::schema::graph::{Graph, NodeId};

/// The default always holds.
#[derive(Default)]
pub struct Condition {
    listed: Vec<(String, Vec<Value>)>,
    required: Vec<String>,
}

impl Condition {
    pub fn of(graph: &Graph, id: NodeId) -> Self {
        let required = graph.always(id).into_iter().flat_map(|part| graph[part].required());
        let listed = graph.tags(id).into_iter().filter_map(|(name, listing)| {
            Some((name.to_owned(), graph[listing].listed_values()?.to_vec()))
        });
        Self { listed: listed.collect(), required: required.map(str::to_owned).collect() }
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
