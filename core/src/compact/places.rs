//! What decoding drops: where each value was stored, and which layout each nested document had.

use std::collections::{BTreeMap, HashMap};

use ahash::AHashMap;

use super::positional::Notes;
use super::{EncodingError, Encodings, Layout, may_be_compact};
use crate::json::pointer::walk;
use crate::json::{Document, Kind, Node};
use crate::schema::bson::wrapper::is_kept_whole;

/// The documents inside another that are in a team's own layouts, by their JSON Pointers in the
/// ordinary document. Nothing else tells which migrations they have had.
#[derive(Debug, Clone, Default)]
pub struct Nested<'f>(pub BTreeMap<String, NestedDocument<'f>>);

#[derive(Debug, Clone, Copy)]
pub struct NestedDocument<'f> {
    pub layout: &'f Layout,
    /// False for an item that has the layout which its list declares.
    pub names_itself: bool,
}

impl<'f> Nested<'f> {
    /// Leaves out a place that now holds something with none of its layout's fields.
    pub(super) fn by_address(&self, root: Node<'_>) -> AHashMap<usize, &'f Layout> {
        let mut found = AHashMap::new();
        if !self.0.is_empty() {
            walk(root, &mut String::new(), &mut |place, value| {
                let layout = self.0.get(place).map(|nested| nested.layout);
                let suits = |it: &&Layout| it.fits(value) || value.children().len() == 0;
                found.extend(layout.filter(suits).map(|layout| (value.address(), layout)));
            });
        }
        found
    }
}

impl Encodings {
    /// None for text that cannot be read.
    pub fn nested(&self, stored: &[u8]) -> Nested<'_> {
        let (mut nested, notes) = (Nested::default(), Notes::default());
        if may_be_compact(stored)
            && self.layouts.has_own()
            && let Ok(mut document) = Document::parse(stored)
            && self.decode_noting(&mut document, Some(&notes)).is_ok()
            && !notes.borrow().is_empty()
        {
            let (mut notes, mut position) = (notes.take().into_iter().peekable(), 0);
            walk(document.root(), &mut String::new(), &mut |place, _| {
                if let Some((_, id, names_itself)) = notes.next_if(|note| note.0 == position)
                    && let Ok(layout) = self.layouts.get(&id)
                {
                    nested.0.insert(place.to_owned(), NestedDocument { layout, names_itself });
                }
                position += 1;
            });
        }
        nested
    }

    /// The pointer that each string, number and Extended JSON object of a stored document has in
    /// the ordinary one, by the pointer that it is stored at.
    pub fn places(&self, stored: &[u8]) -> Result<HashMap<String, String>, EncodingError> {
        // Decoding leaves texts where they are in memory, so their addresses identify the values.
        let identified = |document: &Document<'_>| {
            let mut found = AHashMap::new();
            walk(document.root(), &mut String::new(), &mut |place, value| {
                let text = match value.kind() {
                    Kind::String | Kind::Integer | Kind::Decimal => Some(value.text()),
                    _ => value.children().next().filter(|_| is_kept_whole(value)).map(Node::name),
                };
                found.extend(text.map(|text| (text.as_ptr().addr(), place.to_owned())));
            });
            found
        };
        let mut document = Document::parse(stored)?;
        let before = identified(&document);
        self.decode(&mut document).or_else(|error| self.settle(&document, error))?;
        let mut after = identified(&document);
        let paired = |(address, place)| Some((place, after.remove(&address)?));
        Ok(before.into_iter().filter_map(paired).collect())
    }
}
