//! Exports from a database that has more types than JSON, in Extended JSON.

use docschema_core::json::Document;
use docschema_store::Entry;

use crate::stored::Reader;
use crate::{Error, Result};

/// `entry` as it is stored.
pub fn as_stored(entry: Entry<'_>) -> Result<Vec<u8>> {
    let extended = docschema_store::extended_json(entry.text, entry.types);
    extended.map(String::into_bytes).map_err(Error::Unstorable)
}

/// `line` is `entry` as it is exported: perhaps decoded, or a part of it.
pub fn as_exported(reader: &Reader<'_>, entry: Entry<'_>, line: &[u8]) -> Result<Vec<u8>> {
    if line == entry.text {
        return as_stored(entry);
    }
    let types = reader.snapshot.storage.ordinary_types(entry.text, entry.types)?;
    let types = types.after_edit(&reader.open(entry.text)?, &Document::parse(line)?);
    as_stored(Entry { text: line, types: &types, ..entry })
}
