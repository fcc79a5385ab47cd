//! Tells which of some values are written alike.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use crate::json::{Node, Text};

/// A table starts with room for this many, as growing it costs as much as filling it.
const USUAL_STRINGS: usize = 1 << 14;
const RECENT_BITS: u32 = 10;

pub(super) struct Distinct<'n> {
    /// In the order in which they were first seen.
    pub values: Vec<Node<'n>>,
    /// For each of the given values, its position among those.
    pub codes: Vec<i32>,
}

impl<'n> Distinct<'n> {
    pub fn of(given: &[Node<'n>]) -> Self {
        let (capacity, hasher) = (given.len().min(USUAL_STRINGS), RandomState::default());
        let (mut strings, mut words, mut containers) = (
            HashMap::with_capacity_and_hasher(capacity, hasher.clone()),
            HashMap::with_hasher(hasher.clone()),
            HashMap::with_hasher(hasher),
        );
        let mut values = Vec::new();
        let mut look_up = |value: &Node<'n>| {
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
        // Categories are mostly short words, which this finds without hashing or comparing text.
        let mut recent = [(0, 0); 1 << RECENT_BITS];
        let code = |value: &Node<'n>| {
            let Some(word) = value.as_str().and_then(packed) else { return look_up(value) };
            let place = word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS);
            let known = &mut recent[place as usize];
            if known.0 != word {
                *known = (word, look_up(value));
            }
            known.1
        };
        let codes = given.iter().map(code).collect();
        Self { values, codes }
    }
}

/// A number other than 0 that stands for this text alone, if it is short enough.
#[inline(always)]
fn packed(text: &str) -> Option<u64> {
    (text.len() < 8).then(|| text.bytes().fold(1, |word, byte| word << 8 | u64::from(byte)))
}

pub(super) fn spelling(value: Node<'_>) -> Vec<u8> {
    let mut text = Text::default();
    text.value(value);
    text.0
}
