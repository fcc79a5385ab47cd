//! Keeps the large bodies of docschema's own documents in the table `bulky`, leaving their rows empty.
//!
//! `documents` is one tree of whole rows, and a search loads each row that it compares a key with.
//! History documents, which each hold every schema, would so slow every read and write.

use std::borrow::Cow;

use docschema_core::set::keys;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Result, Row, params};

use super::pieces;

/// Rows up to about this size stay within their page.
const MAX_INLINE_BYTES: usize = 2000;

/// What the row in `documents` holds of `text`.
pub fn inline<'t>(key: &str, text: &'t [u8]) -> &'t [u8] {
    if text.len() > MAX_INLINE_BYTES && keys::is_reserved(key) { &[] } else { text }
}

/// Follows a write to `documents`, which was a deletion if there is no `text`.
pub fn write(connection: &Connection, bucket: i64, key: &str, text: Option<&[u8]>) -> Result<()> {
    if !keys::is_reserved(key) {
        return Ok(());
    }
    match text.filter(|text| inline(key, text).is_empty()) {
        Some(text) => {
            let ids = pieces::write(connection, key, text)?;
            let body = ids.as_deref().map_or(ValueRef::Blob(text), ValueRef::from);
            connection
                .prepare_cached("INSERT OR REPLACE INTO bulky VALUES (?1, ?2, ?3)")?
                .execute(params![bucket, key, body])
        }
        None => connection
            .prepare_cached("DELETE FROM bulky WHERE bucket = ?1 AND key = ?2")?
            .execute(params![bucket, key]),
    }
    .map(drop)
}

/// The text of a document whose row holds `inline`.
pub fn read<'t>(
    connection: &Connection,
    bucket: i64,
    key: &str,
    inline: &'t [u8],
) -> Result<Cow<'t, [u8]>> {
    if !inline.is_empty() {
        return Ok(inline.into());
    }
    let mut select =
        connection.prepare_cached("SELECT body FROM bulky WHERE bucket = ?1 AND key = ?2")?;
    let text = |row: &Row<'_>| match row.get_ref(0)? {
        ids @ ValueRef::Text([b'[', ..]) => pieces::read(connection, ids.as_str()?),
        body => Ok(body.as_bytes()?.to_vec()),
    };
    let body = select.query_row(params![bucket, key], text);
    Ok(body.optional()?.unwrap_or_default().into())
}
