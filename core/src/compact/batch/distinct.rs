//! Tells which of some values are written alike.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use crate::json::{Node, Text};

/// A table starts with room for this many, as growing it costs as much as filling it.
const USUAL_STRINGS: usize = 1 << 14;

pub(super) struct Distinct<'n> {
    /// In the order in which they were first seen.
    pub values: Vec<Node<'n>>,
    /// For each of the given values, its position among those.
    pub codes: Vec<i32>,
}

impl<'n> Distinct<'n> {
    pub fn of(given: &[Node<'n>]) -> Self {
        let (room, hasher) = (given.len().min(USUAL_STRINGS), RandomState::default());
        let (mut strings, mut words, mut containers) = (
            HashMap::with_capacity_and_hasher(room, hasher.clone()),
            HashMap::with_hasher(hasher.clone()),
            HashMap::with_hasher(hasher),
        );
        let mut values = Vec::new();
        let code = |value: &Node<'n>| {
            let add = || {
                values.push(*value);
                values.len() as i32 - 1
            };
            match value.as_str() {
                Some(text) => *strings.entry(text).or_insert_with(add),
                None if !value.is_container() => *words.entry(value.text()).or_insert_with(add),
                None => *containers.entry(spelling(*value)).or_insert_with(add),
            }
        };
        let codes = given.iter().map(code).collect();
        Self { values, codes }
    }
}

pub(super) fn spelling(value: Node<'_>) -> Vec<u8> {
    let mut text = Text::default();
    text.value(value);
    text.0
}
