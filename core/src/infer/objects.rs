//! The members of all the objects seen at one place.

use indexmap::IndexMap;

use super::shape::Shape;
use crate::json::Node;

/// Past this many names, keys are taken to be data and are no longer told apart.
const MAX_FIELDS: usize = 1000;

/// Which keys share one shape. It depends only on the set of keys, not on their order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Folded {
    #[default]
    Nothing,
    /// Those that look like data, which spares the ordinary fields beside them.
    DataKeys,
    All,
}

impl Folded {
    #[inline]
    fn takes(self, key: &str) -> bool {
        self == Self::All || (self == Self::DataKeys && looks_like_data(key))
    }
}

pub fn looks_like_data(key: &str) -> bool {
    key.bytes().any(|byte| matches!(byte, b'0'..=b'9' | b'/' | b':' | b'.' | b'*'))
}

#[derive(Debug, Clone, Default)]
pub struct Objects {
    pub count: u64,
    /// In the order they were met.
    pub fields: IndexMap<Box<str>, Shape, ahash::RandomState>,
    /// The values of all other keys.
    pub rest: Option<Shape>,
    folded: Folded,
}

impl Objects {
    pub fn add(&mut self, object: Node<'_>, depth: usize) {
        self.count += 1;
        // Objects mostly list their fields in the same order, which saves hashing the names.
        let mut expected = 0;
        for member in object.children() {
            let shape = match self.fields.get_index_mut(expected) {
                Some((name, shape)) if **name == *member.name() => shape,
                _ => self.place_of(member.name(), &mut expected),
            };
            shape.add(member, depth);
            expected += 1;
        }
    }

    pub fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.fold_up_to(later.folded);
        for (name, shape) in later.fields {
            self.place_of(&name, &mut 0).merge(shape);
        }
        if let Some(rest) = later.rest {
            self.rest.get_or_insert_default().merge(rest);
        }
    }

    /// Where the values of `key` are recorded. If that is a field, `index` is set to its place.
    pub fn place_of(&mut self, key: &str, index: &mut usize) -> &mut Shape {
        while !self.folded.takes(key) {
            *index = match self.fields.get_index_of(key) {
                Some(known) => known,
                None if self.fields.len() < MAX_FIELDS => {
                    self.fields.insert_full(key.into(), Shape::default()).0
                }
                None => {
                    let first = self.folded == Folded::Nothing;
                    self.fold_up_to(if first { Folded::DataKeys } else { Folded::All });
                    continue;
                }
            };
            return &mut self.fields[*index];
        }
        self.rest.get_or_insert_default()
    }

    pub fn fold_all(&mut self) {
        self.fold_up_to(Folded::All);
    }

    fn fold_up_to(&mut self, folded: Folded) {
        if folded > self.folded {
            self.folded = folded;
            self.fold(|key, _| folded.takes(key));
        }
    }

    /// Moves the chosen fields into the rest.
    pub fn fold(&mut self, chosen: impl Fn(&str, &Shape) -> bool) {
        self.fields.retain(|key, shape| {
            let moves = chosen(key, shape);
            if moves {
                self.rest.get_or_insert_default().merge(std::mem::take(shape));
            }
            !moves
        });
    }

    /// The share of the objects that have this field.
    pub fn presence(&self, field: &Shape) -> f64 {
        field.count() as f64 / self.count as f64
    }
}
