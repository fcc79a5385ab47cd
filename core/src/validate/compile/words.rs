//! The words and constants of a plan in the making.

use std::borrow::Cow;

use ahash::AHashMap;
use docschema_plan::layout::PREAMBLE;
use serde_json::Value;

use crate::json::Text;
use crate::schema::graph::NodeId;

#[derive(Clone, Copy)]
pub enum Word {
    Plain(u32),
    /// The place of a subschema, which may not have been written yet.
    Link(NodeId),
}

impl From<u32> for Word {
    fn from(word: u32) -> Self {
        Self::Plain(word)
    }
}

impl From<NodeId> for Word {
    fn from(id: NodeId) -> Self {
        Self::Link(id)
    }
}

impl From<Option<NodeId>> for Word {
    fn from(id: Option<NodeId>) -> Self {
        id.map_or(Self::Plain(0), Self::Link)
    }
}

pub struct Words<'g> {
    words: Vec<u32>,
    links: Vec<(u32, NodeId)>,
    constants: Text,
    constant_count: u32,
    /// Equal names must be one constant, as the evaluator tells places apart by it.
    texts: AHashMap<Cow<'g, str>, u32>,
}

impl<'g> Words<'g> {
    pub fn new() -> Self {
        let (words, constants) = (vec![0; PREAMBLE as usize + 3], Text(b"[null".to_vec()));
        Self { words, links: Vec::new(), constants, constant_count: 1, texts: AHashMap::new() }
    }

    pub fn next_place(&self) -> u32 {
        self.words.len() as u32
    }

    pub fn record<W: Into<Word>>(&mut self, words: impl IntoIterator<Item = W>) -> u32 {
        let place = self.next_place();
        for word in words {
            match word.into() {
                Word::Plain(word) => self.words.push(word),
                Word::Link(id) => {
                    self.links.push((self.next_place(), id));
                    self.words.push(0);
                }
            }
        }
        place
    }

    pub fn list<W: Into<Word> + Copy>(&mut self, words: &[W]) -> u32 {
        if words.is_empty() {
            return 0;
        }
        let place = self.record([words.len() as u32]);
        self.record(words.iter().copied());
        place
    }

    /// A table of `count` entries. `hash` takes an entry's index and the number of slots.
    pub fn table(&mut self, count: usize, hash: impl Fn(usize, usize) -> usize) -> u32 {
        let mut slots = vec![0; if count == 0 { 0 } else { (3 * count).next_power_of_two() }];
        let mask = slots.len().saturating_sub(1);
        for index in 0..count {
            let mut at = hash(index, slots.len()) & mask;
            while slots[at] != 0 {
                at = (at + 1) & mask;
            }
            slots[at] = index as u32 + 1;
        }
        self.list(&slots)
    }

    pub fn text(&mut self, text: impl Into<Cow<'g, str>>) -> u32 {
        *self.texts.entry(text.into()).or_insert_with_key(|text| {
            self.constants.string(text);
            self.constant_count += 1;
            self.constant_count - 1
        })
    }

    /// Adds constants in a row, and gives the first.
    pub fn values(&mut self, values: &[Value]) -> u32 {
        for value in values {
            match value {
                Value::String(text) => self.constants.string(text),
                Value::Number(number) => self.constants.raw(number.as_str()),
                _ => self.constants.raw(value.to_string()),
            }
        }
        self.constant_count += values.len() as u32;
        self.constant_count - values.len() as u32
    }

    pub fn finish(mut self, place_of: impl Fn(NodeId) -> u32) -> (Vec<u32>, String) {
        for (at, id) in self.links {
            self.words[at as usize] = place_of(id);
        }
        self.constants.0.push(b']');
        (self.words, String::from_utf8(self.constants.0).unwrap_or_default())
    }
}
