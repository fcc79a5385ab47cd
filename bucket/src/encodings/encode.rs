//! Writes a document in an encoding, with what its ordinary JSON does not show.

use std::collections::HashMap;

use docschema_core::compact::{Encoding, EncodingError, EncodingKind, Nested, may_be_compact};
use docschema_core::json::Document;
use docschema_core::migrate::Move;
use docschema_core::schema::bson::Types;
use docschema_core::set::Release;
use docschema_store::{Entry, Record};

use super::Storage;
use crate::{Error, Result, Snapshot};

/// What only the stored document tells of its values, by their places in the ordinary one.
#[derive(Clone, Default)]
pub(crate) struct StoredDetails<'f> {
    pub nested: Nested<'f>,
    /// `None` on a database that has only the types of JSON.
    pub types: Option<Types>,
}

impl StoredDetails<'_> {
    pub fn follow(&mut self, moved: &Move) {
        moved.follow(&mut self.nested.0);
        self.types.iter_mut().for_each(|types| moved.follow_types(types));
    }

    /// Labels the values of the ordinary `document` with their types, for `bsonType` to check.
    pub fn label(&self, document: &mut Document<'_>) {
        self.types.iter().for_each(|types| types.label(document));
    }

    /// Whether any value of `document` has another type here than in `before`.
    pub fn has_retyped(&self, before: &Self, document: &Document<'_>) -> bool {
        let both = self.types.as_ref().zip(before.types.as_ref());
        both.is_some_and(|(now, before)| !now.agree_on(before, document))
    }
}

pub(crate) struct Encoded {
    pub record: Record,
    /// Not the one asked for, if that would have lost something.
    pub encoding: EncodingKind,
}

impl Snapshot {
    /// Gives a rewritten document the types that `release` asks for, and validates it against that.
    pub(crate) fn conform(
        &self,
        release: &Release,
        document: &mut Document<'_>,
        details: &mut StoredDetails<'_>,
    ) -> Result<()> {
        if let Some(types) = &mut details.types {
            let validator = self.catalog.validator(release).map_err(Error::Unresolved)?;
            validator.choose_types(document, types, Types::is_of_key);
        }
        self.hold(release, document)
    }

    /// The same for the version that it answers to, if any.
    pub(crate) fn conform_to_own(
        &self,
        document: &mut Document<'_>,
        details: &mut StoredDetails<'_>,
    ) -> Result<()> {
        let release = self.catalog.release_for(&self.catalog.tags(document), document);
        match release.ok().flatten().filter(|_| details.types.is_some()) {
            Some(release) => self.conform(release, document, details),
            None => self.validate(document).map(drop),
        }
    }
}

impl Storage {
    pub fn encoding<'s>(
        &'s self,
        document: &Document<'_>,
        release: Option<&Release>,
        previous: Encoding<'s>,
    ) -> Encoding<'s> {
        self.targets.encoding(&self.encodings, document, release, previous)
    }

    /// `document` is the ordinary one that `entry` holds.
    pub fn details(&self, entry: Entry<'_>, document: &Document<'_>) -> Result<StoredDetails<'_>> {
        let types = self.has_types.then(|| self.ordinary_types(entry.text, entry.types));
        let types = types.transpose()?.map(|types| types.complete(document));
        Ok(StoredDetails { nested: self.encodings.nested(entry.text), types })
    }

    /// The `types` of a stored document, at the places that its values have in the ordinary one.
    pub fn ordinary_types(
        &self,
        stored: &[u8],
        types: &Types,
    ) -> std::result::Result<Types, EncodingError> {
        match types.is_empty() || !may_be_compact(stored) {
            true => Ok(types.clone()),
            false
                if self
                    .encodings
                    .decode(&mut Document::parse(stored)?)
                    .is_ok_and(|it| it == Encoding::Plain) =>
            {
                Ok(types.clone())
            }
            false => Ok(moved(types, self.encodings.places(stored)?)),
        }
    }

    /// `plain` gives the text of `document`.
    pub fn encode(
        &self,
        document: &Document<'_>,
        plain: impl FnOnce() -> Vec<u8>,
        encoding: Encoding<'_>,
        StoredDetails { nested, types }: &StoredDetails<'_>,
    ) -> Result<Encoded> {
        let types = types.as_ref().map(|types| types.needed(document)).unwrap_or_default();
        let asked = encoding.possible_for(document);
        // Inside a byte string, values have no types that the database knows of. So where an encoding
        // has no place for one of them, the next is tried.
        let positional = match asked {
            Encoding::Bytes(layout) => Some(Encoding::Positional(layout)),
            _ => None,
        };
        for encoding in [asked].into_iter().chain(positional).chain([Encoding::Plain]) {
            let Some(text) = self.encodings.encode(document, encoding, nested)? else {
                return Ok(Encoded {
                    record: Record { text: plain(), types },
                    encoding: encoding.kind(),
                });
            };
            let places =
                if types.is_empty() { HashMap::new() } else { self.encodings.places(&text)? };
            let kept = moved(&types, places.into_iter().map(|(a, b)| (b, a)).collect());
            if kept.0.len() == types.0.len() {
                return Ok(Encoded {
                    record: Record { text, types: kept },
                    encoding: encoding.kind(),
                });
            }
        }
        Err(Error::Inconvertible("no stored form keeps the types of all its values".to_owned()))
    }
}

fn moved(types: &Types, mut places: HashMap<String, String>) -> Types {
    Types(types.0.iter().filter_map(|(at, own)| Some((places.remove(at)?, *own))).collect())
}
