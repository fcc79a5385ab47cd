//! Keeps a large history document as a list of pieces, each of which is stored once.
//!
//! Every such document repeats all the schemas, so whole ones would take schemas times publishes.

use std::collections::HashMap;

use docschema_core::set::keys::HistoryKey;
use rusqlite::{Connection, OptionalExtension, Result, params};
use serde_json::Value;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::format::FORMAT;

/// Smaller ones stay whole, which leaves a small store in the format that earlier releases read.
const MIN_BYTES: usize = 16 << 10;

const TABLES: &str = "
    CREATE TABLE pieces (id INTEGER PRIMARY KEY, hash INTEGER NOT NULL, body BLOB NOT NULL);
    CREATE INDEX pieces_by_hash ON pieces (hash);";

/// Stores the pieces of `text` and gives their ids as a JSON list, if it is to be kept so. Like
/// history, a piece is never removed.
pub fn write(connection: &Connection, key: &str, text: &[u8]) -> Result<Option<String>> {
    let is_wanted = text.len() >= MIN_BYTES && HistoryKey::parse(key).is_some();
    let Some(ends) = is_wanted.then(|| ends(text)).flatten() else { return Ok(None) };
    if !connection.table_exists(None, "pieces")? {
        connection.execute_batch(TABLES)?;
        connection.pragma_update(None, "user_version", FORMAT)?;
    }
    let mut find =
        connection.prepare_cached("SELECT id FROM pieces WHERE hash = ?1 AND body = ?2")?;
    let mut add = connection.prepare_cached("INSERT INTO pieces (hash, body) VALUES (?1, ?2)")?;
    let (mut ids, mut start) = (Vec::<i64>::new(), 0);
    for end in ends {
        let piece = &text[std::mem::replace(&mut start, end)..end];
        let row = params![xxh3_64(piece).cast_signed(), piece];
        let found = find.query_row(row, |row| row.get(0)).optional()?;
        ids.push(found.map_or_else(|| add.insert(row), Ok)?);
    }
    Ok(Some(Value::from(ids).to_string()))
}

/// Fails if a piece is missing.
pub fn read(connection: &Connection, ids: &str) -> Result<Vec<u8>> {
    let mut select = connection.prepare_cached(
        "SELECT body FROM json_each(?1) AS list LEFT JOIN pieces ON pieces.id = list.value",
    )?;
    let (mut rows, mut text) = (select.query([ids])?, Vec::new());
    while let Some(row) = rows.next()? {
        text.extend_from_slice(row.get_ref(0)?.as_bytes()?);
    }
    Ok(text)
}

/// Where each member of an object ends, and then the text.
fn ends(text: &[u8]) -> Option<Vec<usize>> {
    let members: HashMap<String, &RawValue> = serde_json::from_slice(text).ok()?;
    let end =
        |value: &RawValue| value.get().as_ptr().addr() + value.get().len() - text.as_ptr().addr();
    let mut ends: Vec<usize> = members.into_values().map(end).chain([text.len()]).collect();
    ends.sort_unstable();
    Some(ends)
}
