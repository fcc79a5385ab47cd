//! One document of an import, and the bytes in which it waits to be written.

use std::borrow::Cow;

use docschema_core::json::{self, Position};
use docschema_store::Record;

/// Empty parts are absent.
#[derive(Clone)]
pub struct Item<'a> {
    pub position: Position,
    /// Absent if it is to be made up.
    pub key: &'a str,
    /// Whether the key is an `_id` that the file gives as a string.
    pub has_text_id: bool,
    /// What the stored document must still be at.
    pub revision: &'a str,
    /// As the file means it, for admitting it anew.
    pub text: Cow<'a, [u8]>,
    pub extended: &'a [u8],
    /// As it is to be written. Absent for a document that is left out, which keeps its number.
    pub stored: &'a [u8],
    /// The JSON of the types that `stored` is to have.
    pub stored_types: &'a [u8],
}

impl<'a> Item<'a> {
    pub fn at(position: Position) -> Self {
        let (key, has_text_id, revision, text) = Default::default();
        let (extended, stored, stored_types) = Default::default();
        Self { position, key, has_text_id, revision, text, extended, stored, stored_types }
    }

    pub fn is_left_out(&self) -> bool {
        self.stored.is_empty()
    }

    pub fn record(&self) -> crate::Result<Record> {
        let types = (!self.stored_types.is_empty()).then(|| json::parse(self.stored_types));
        Ok(Record { text: self.stored.to_vec(), types: types.transpose()?.unwrap_or_default() })
    }

    /// For the error file.
    pub fn shown(&self) -> String {
        let text = if self.extended.is_empty() { &self.text } else { self.extended };
        String::from_utf8_lossy(text.trim_ascii()).into_owned()
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        // The two texts are mostly the same, or differ in a stamp before the last brace.
        let open = &self.text[..self.text.len().saturating_sub(1)];
        let shared = [&*self.text, open].into_iter().find(|it| self.stored.starts_with(it));
        let shared = shared.map_or(0, <[u8]>::len);
        let Position { line, column } = self.position;
        for number in [line, column, self.has_text_id.into(), shared] {
            write_number(number, out);
        }
        let (key, revision) = (self.key.as_bytes(), self.revision.as_bytes());
        let rest = &self.text[shared..];
        for part in [key, revision, rest, self.extended, self.stored, self.stored_types] {
            write_number(part.len(), out);
            out.extend_from_slice(part);
        }
    }

    pub fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let position = Position { line: read_number(bytes)?, column: read_number(bytes)? };
        let (has_text_id, shared) = (read_number(bytes)? == 1, read_number(bytes)?);
        let mut part = || {
            let length = read_number(bytes)?;
            bytes.split_off(..length)
        };
        let (key, revision) = (str::from_utf8(part()?).ok()?, str::from_utf8(part()?).ok()?);
        let (rest, extended, stored, stored_types) = (part()?, part()?, part()?, part()?);
        let start = stored.get(..shared)?;
        let text = if rest.is_empty() { start.into() } else { [start, rest].concat().into() };
        Some(Self { position, key, has_text_id, revision, text, extended, stored, stored_types })
    }
}

/// Those that were [written](Item::write) to `bytes`.
pub fn items(mut bytes: &[u8]) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || Item::read(&mut bytes))
}

/// Seven bits to a byte, lowest first.
fn write_number(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn read_number(bytes: &mut &[u8]) -> Option<usize> {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 0x80)?)?;
    Some(digits.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn items_are_read_as_they_were_written(
            all in prop::collection::vec((any::<usize>(), "[é\t]{0,70}", "[a}]{0,3}", "[a}]{0,3}"), 0..4),
        ) {
            let mut bytes = Vec::new();
            for (line, key, text, stored) in &all {
                let (text, stored) = (text.as_bytes().into(), stored.as_bytes());
                Item { key, text, stored, ..Item::at(Position { line: *line, column: 1 }) }.write(&mut bytes);
            }
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            let parts = |it: Item<'_>| (it.position.line, it.key.to_owned(), text(&it.text), text(it.stored));
            prop_assert_eq!(items(&bytes).map(parts).collect::<Vec<_>>(), all);
        }
    }
}
