//! Exports from a database that has more types than JSON, in Extended JSON.

use std::collections::HashMap;

use docschema_store::{Batch, Entry, Stored};

use crate::input::extended::for_ordinary;
use crate::stored::Reader;
use crate::{Bucket, Error, Result, scan};

/// Some documents in plain JSON, and the same revisions of them in Extended JSON.
#[derive(Default)]
pub struct Typed {
    pub batch: Batch,
    extended: HashMap<String, Both>,
}

pub struct Both {
    plain: Vec<u8>,
    pub extended: Vec<u8>,
}

impl Typed {
    pub fn untyped(batch: Batch) -> Self {
        Self { batch, extended: HashMap::new() }
    }

    pub fn get(&self, key: &str) -> Option<&Both> {
        self.extended.get(key)
    }
}

impl Both {
    /// `line` is this document as it is exported: perhaps decoded, upgraded or a part of it.
    pub fn extend(&self, reader: &Reader<'_>, line: &[u8]) -> Result<Vec<u8>> {
        if line == self.plain {
            return Ok(self.extended.clone());
        }
        let (storage, ordinary) = (&reader.snapshot.storage, reader.plain(&self.plain)?);
        let like = match *ordinary == *self.plain {
            true => &self.extended,
            false => &for_ordinary(storage, &self.plain, &self.extended, &ordinary)?,
        };
        docschema_store::extended_like(line, like).map(String::into_bytes).map_err(Error::Unusable)
    }
}

impl Bucket {
    /// A document that has changed since `batch` was read is taken as it is now.
    pub(super) async fn with_types(&self, batch: Batch) -> Result<Typed> {
        let keys: Vec<&str> = scan::data(&batch).map(|entry| entry.key).collect();
        let found = self.store.get_extended(&self.name, &keys).await?.unwrap_or_default();
        let mut typed = Typed::default();
        for (Entry { key, revision: read, text }, found) in scan::data(&batch).zip(found) {
            let Some(Stored { revision, text: extended }) = found else { continue };
            let plain = match revision == read {
                true => text.to_vec(),
                false => docschema_store::plain_json(&extended).map_err(Error::Unusable)?.into(),
            };
            typed.batch.push(key, revision, &plain);
            typed.extended.insert(key.to_owned(), Both { plain, extended });
        }
        Ok(typed)
    }
}
