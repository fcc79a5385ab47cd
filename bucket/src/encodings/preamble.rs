//! The first line of a raw export, with the layouts and names that its documents need.

use docschema_core::compact::{Encoding, Encodings, Layout};
use docschema_core::json::{self, Document};
use docschema_core::set::keys;
use serde_json::json;

use super::Storage;
use crate::Result;

pub(crate) struct Preamble {
    text: Vec<u8>,
    pub storage: Storage,
}

impl Preamble {
    pub fn line(Encodings { layouts, names }: &Encodings) -> Vec<u8> {
        format!("{}\n", json!({"_id": keys::ENCODINGS, "layouts": layouts, "names": names})).into()
    }

    /// `None` if a file's first document is not one.
    pub fn read(first: &[u8]) -> Result<Option<Self>> {
        if !Document::parse(first).is_ok_and(|it| it.text("_id") == Some(keys::ENCODINGS)) {
            return Ok(None);
        }
        let storage = Storage { encodings: json::parse(first)?, ..Storage::default() };
        Ok(Some(Self { text: first.to_vec(), storage }))
    }

    /// The layouts to store, if `text` is this line. A derived one is only a way to store documents.
    pub fn layouts_in(&self, text: &[u8]) -> Option<impl Iterator<Item = &Layout>> {
        let all = (text == self.text).then(|| self.storage.encodings.layouts.all())?;
        Some(all.into_values().flatten().filter(|layout| !layout.is_derived()))
    }

    /// The ordinary text of a document whose encoding has meaning only in the bucket that it came from.
    pub fn unpack(&self, stored: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut document = Document::parse(stored)?;
        let decoded = self.storage.encodings.decode(&mut document);
        let encoding = decoded.or_else(|error| self.storage.encodings.settle(&document, error))?;
        let is_portable =
            encoding == Encoding::Plain || encoding.layout().is_some_and(|own| !own.is_derived());
        Ok((!is_portable).then(|| document.to_text()))
    }
}
