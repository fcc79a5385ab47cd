//! Conditional writes of documents.

use rusqlite::{Connection, OptionalExtension, params};

use super::failure::Attempt;
use super::{BucketRow, overflow};
use crate::{Expect, Outcome, Write};

pub fn apply(
    connection: &Connection,
    mut bucket: BucketRow,
    writes: &[Write],
) -> Attempt<Vec<Outcome>> {
    let prepare = |sql| connection.prepare_cached(sql);
    let mut insert = prepare("INSERT OR IGNORE INTO documents VALUES (?1, ?2, ?3, ?4)")?;
    let mut select = prepare("SELECT revision FROM documents WHERE bucket = ?1 AND key = ?2")?;
    let mut delete = prepare("DELETE FROM documents WHERE bucket = ?1 AND key = ?2")?;
    let mut update =
        prepare("UPDATE documents SET revision = ?3, body = ?4 WHERE bucket = ?1 AND key = ?2")?;

    let mut outcomes = Vec::with_capacity(writes.len());
    for write @ Write { key, text, expect, .. } in writes {
        if let Some(refusal) = write.misnamed() {
            outcomes.push(refusal);
            continue;
        }
        bucket.revision += 1;
        let body = text.as_ref().map(|text| overflow::inline(key, text));
        let row = params![bucket.id, key, bucket.revision, body];
        if text.is_some() && expect.holds(None) && insert.execute(row)? == 1 {
            bucket.documents += 1;
            outcomes.push(Outcome::Created(bucket.revision.to_string()));
            continue;
        }
        let stored: Option<i64> = select.query_row(&row[..2], |row| row.get(0)).optional()?;
        let matches = |stored: i64| Expect::holds(expect, Some(&stored.to_string()));
        outcomes.push(if !stored.is_some_and(matches) {
            Outcome::Conflict
        } else if text.is_some() {
            update.execute(row)?;
            Outcome::Replaced(bucket.revision.to_string())
        } else {
            delete.execute(&row[..2])?;
            bucket.documents -= 1;
            Outcome::Deleted
        });
    }
    for (Write { key, text, .. }, outcome) in writes.iter().zip(&outcomes) {
        if matches!(outcome, Outcome::Created(_) | Outcome::Replaced(_) | Outcome::Deleted) {
            overflow::write(connection, bucket.id, key, text.as_deref())?;
        }
    }
    prepare("UPDATE buckets SET revision = ?2, documents = ?3 WHERE id = ?1")?.execute([
        bucket.id,
        bucket.revision,
        bucket.documents,
    ])?;
    Ok(outcomes)
}
