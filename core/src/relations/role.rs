//! The keys that one document holds, and the hashes by which they are matched.

use std::borrow::Cow;
use std::sync::Arc;

use ahash::RandomState;

use super::{Blend, KEYWORD, Places};
use crate::json::{Document, Kind, Node};
use crate::schema::ENVELOPE_FIELDS;
use crate::validate::{Issue, Segment};

/// Hashes are compared only within one run.
const HASHER: RandomState = RandomState::with_seeds(1, 2, 3, 4);

/// One key that a document holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link<'a> {
    /// An index into [`Relations::references`].
    pub reference: usize,
    pub key: Cow<'a, str>,
    pub(super) address: usize,
}

impl Link<'_> {
    /// An issue at the place in `document` where the link was found.
    pub fn issue(&self, document: &Document<'_>, message: String) -> Issue {
        let (mut path, mut node) = (Vec::new(), document.root());
        while let Some((index, child)) =
            node.children().enumerate().take_while(|(_, it)| it.address() <= self.address).last()
        {
            path.push(match node.kind() {
                Kind::Array => Segment::Index(index as u64),
                _ => Segment::Field(child.name().to_owned()),
            });
            node = child;
        }
        Issue { path, keyword: KEYWORD.into(), message }
    }
}

/// The part that the documents of one major version of a schema play in relations.
#[derive(Default)]
pub struct Role {
    pub schema: Arc<str>,
    /// Whether any reference points at this schema.
    pub is_target: bool,
    pub(super) places: Places,
    /// Set in the role of the documents whose major version cannot be told.
    pub(super) blend: Option<Blend>,
}

impl Role {
    /// The keys that `document` holds, in the order of its schema's fields.
    pub fn links<'a>(&self, document: &'a Document<'_>) -> Vec<Link<'a>> {
        let mut links = self.places.links(document);
        if let Some(blend) = &self.blend {
            blend.complete(&mut links, document);
        }
        links
    }

    /// For a relationship document, a hash that its duplicates share.
    ///
    /// Two flights between the same airports are no duplicates, so unless the schema says that
    /// pairs are unique, the other fields count too. Those that only identify a document do not.
    pub fn fingerprint(
        &self,
        key: &str,
        document: &Document<'_>,
        links: &[Link<'_>],
    ) -> Option<u64> {
        let (unique, [first, second]) = (self.places.pair?.unique, links) else { return None };
        let pair = HASHER.hash_one((&*self.schema, &*first.key, &*second.key));
        let counts = |member: &Node<'_>| {
            let is_link = member.address() == first.address || member.address() == second.address;
            let is_envelope = || {
                member.name().starts_with(['_', 'd']) && ENVELOPE_FIELDS.contains(&member.name())
            };
            let identifies = member.text() == key || member.name() == "id";
            !unique && !is_link && !identifies && !is_envelope()
        };
        let others = document.root().children().filter(counts).map(digest);
        Some(others.fold(pair, u64::wrapping_add))
    }
}

/// The same for values that differ only in the order of their members.
fn digest(value: Node<'_>) -> u64 {
    let is_list = value.kind() == Kind::Array;
    let children = value.children().enumerate();
    let inside =
        children.map(|(index, it)| HASHER.hash_one((is_list.then_some(index), digest(it))));
    HASHER.hash_one((value.name(), value.text(), inside.fold(0, u64::wrapping_add)))
}

/// The same for a document of `schema` under `key`, and for a link that it satisfies.
pub fn target_hash(schema: &str, key: &str) -> u64 {
    HASHER.hash_one((schema, key))
}
