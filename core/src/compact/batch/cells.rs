//! Sorts the members of many documents by field.

use indexmap::IndexMap;

use crate::json::Node;

/// One field's values, and the documents that have them.
#[derive(Default)]
pub(super) struct Cells<'n> {
    pub rows: Vec<i32>,
    pub values: Vec<Node<'n>>,
}

impl<'n> Cells<'n> {
    #[inline(always)]
    pub fn push(&mut self, row: i32, value: Node<'n>) {
        self.rows.push(row);
        self.values.push(value);
    }
}

/// In the order in which the fields were first seen.
pub(super) type Table<'n> = IndexMap<&'n str, Cells<'n>, foldhash::fast::RandomState>;
