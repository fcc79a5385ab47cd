//! A stored document's key, revision, text and types.

use std::borrow::Cow;

use mongodb::bson::error::Result;
use mongodb::bson::{RawBsonRef, RawDocument};

use super::{key, to_json, types};
use crate::Types;
use crate::remote::{is_ours, numbers};

pub struct Found<'a> {
    pub key: Cow<'a, str>,
    pub id: RawBsonRef<'a>,
    document: &'a RawDocument,
}

impl<'a> Found<'a> {
    pub fn new(document: &'a RawDocument) -> Option<Self> {
        let id = document.get("_id").ok()??;
        Some(Self { key: key::of(id), id, document })
    }

    pub fn types(&self) -> Types {
        if is_ours(&self.key) { Types::default() } else { types::of(self.document) }
    }

    /// Replaces what `out` holds.
    pub fn text(&self, out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        to_json::write(self.document.into(), out)?;
        if is_ours(&self.key) {
            *out = numbers::restore(out);
        }
        Ok(())
    }
}

/// MongoDB keeps no revisions, and other writers would not maintain a field of ours.
pub fn revision(document: &RawDocument) -> u64 {
    xxhash_rust::xxh3::xxh3_64(document.as_bytes())
}

/// A count or code in a reply, where its type varies. Zero if it is missing.
pub fn integer(reply: &RawDocument, name: &str) -> i64 {
    match reply.get(name) {
        Ok(Some(RawBsonRef::Int32(number))) => number.into(),
        Ok(Some(RawBsonRef::Int64(number))) => number,
        Ok(Some(RawBsonRef::Double(number))) => number as i64,
        _ => 0,
    }
}

/// The documents in a list of a reply. None if it is missing.
pub fn documents<'a>(reply: &'a RawDocument, name: &str) -> Vec<&'a RawDocument> {
    let items = reply.get_array(name).into_iter().flatten().flatten();
    items.filter_map(RawBsonRef::as_document).collect()
}
