//! Many documents in a few allocations.

use crate::{Stored, Types};

/// A batch stops growing once it holds this much text.
const FULL_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry<'a> {
    pub key: &'a str,
    pub revision: &'a str,
    pub text: &'a [u8],
    /// As in a [`Record`](crate::Record).
    pub types: &'a Types,
}

#[derive(Debug, Clone, Default)]
pub struct Batch {
    /// Each key, followed by its revision.
    names: String,
    texts: Vec<u8>,
    /// As far as the last document that has any.
    types: Vec<Types>,
    ends: Vec<Ends>,
    /// Whether documents may follow the last one here. Never set on an empty batch.
    pub more: bool,
    /// The keys of the documents here that have other, conflicting revisions.
    pub conflicted: Vec<String>,
    /// The keys in this range that were left out, as their values are not JSON objects.
    pub skipped: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Ends {
    key: usize,
    revision: usize,
    text: usize,
}

impl Batch {
    /// With room for a scan's page, which spares copying it as it grows.
    pub(crate) fn for_page() -> Self {
        Self { texts: Vec::with_capacity(FULL_BYTES), ..Self::default() }
    }

    /// Those of `keys` for which a document was found.
    pub(crate) fn of(keys: &[&str], found: Vec<Option<Stored>>) -> Self {
        let mut batch = Self::default();
        for (key, stored) in keys.iter().zip(found) {
            if let Some(Stored { revision, text, types }) = stored {
                batch.push_typed(key, &revision, &text, types);
            }
        }
        batch
    }

    /// Adds a document of another batch.
    pub fn add(&mut self, Entry { key, revision, text, types }: Entry<'_>) {
        self.push_typed(key, revision, text, types.clone());
    }

    pub fn push_typed(&mut self, key: &str, revision: &str, text: &[u8], types: Types) {
        if !types.is_empty() {
            self.types.resize_with(self.ends.len(), Types::default);
            self.types.push(types);
        }
        self.push(key, revision, text);
    }

    /// Adds a document that has only the types of JSON.
    #[inline]
    pub fn push(&mut self, key: &str, revision: &str, text: &[u8]) {
        self.names.push_str(key);
        let key = self.names.len();
        self.names.push_str(revision);
        self.texts.extend_from_slice(text);
        self.ends.push(Ends { key, revision: self.names.len(), text: self.texts.len() });
    }

    /// The part whose keys pass `test`, which is no place to go on scanning from.
    #[must_use]
    pub fn only(mut self, test: impl Fn(&str) -> bool) -> Self {
        self.conflicted.retain(|key| test(key));
        self.skipped.retain(|key| test(key));
        let mut part = Self::default();
        for entry in self.iter().filter(|entry| test(entry.key)) {
            part.add(entry);
        }
        Self { conflicted: self.conflicted, skipped: self.skipped, ..part }
    }

    /// Whether a store should stop filling it.
    pub fn is_full(&self, limit: usize) -> bool {
        self.ends.len() >= limit || self.texts.len() >= FULL_BYTES
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Entry<'_>> + ExactSizeIterator {
        self.ends.iter().enumerate().map(|(index, end)| {
            let start = index.checked_sub(1).map_or(Ends::default(), |before| self.ends[before]);
            Entry {
                key: &self.names[start.revision..end.key],
                revision: &self.names[end.key..end.revision],
                text: &self.texts[start.text..end.text],
                types: self.types.get(index).unwrap_or(Types::NONE),
            }
        })
    }
}
