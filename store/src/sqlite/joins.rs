//! Join indexes: a table of links that triggers keep in step, whichever process writes.
//!
//! An index on an expression would not do, as a list holds many keys.

use docschema_core::field::{FieldPath, Step};
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;
use tokio::sync::mpsc;

use super::Sqlite;
use super::failure::{Attempt, Failure};
use crate::{JoinIndex, JoinIndexes, Lookup, Referrer, Result, async_trait};

/// Few enough that other writes hardly wait while an index is built.
const LINKS_PER_COMMIT: usize = 10_000;
/// Comes before the definition of an index that is not complete yet.
const BUILDING: &str = "-- building\n";

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS join_indexes (
        id INTEGER PRIMARY KEY,
        bucket INTEGER NOT NULL,
        definition TEXT NOT NULL,
        UNIQUE (bucket, definition)
    );
    CREATE TABLE IF NOT EXISTS links (
        join_index INTEGER NOT NULL,
        target TEXT NOT NULL,
        key TEXT NOT NULL,
        PRIMARY KEY (join_index, target, key)
    ) WITHOUT ROWID;";

/// The `FROM` and `WHERE` clauses in which `held` has a row for each key at `path` in `row`. A JSON
/// path would find only the first of a repeated name, and not the last, which is the one that counts.
fn keys_at(path: &FieldPath, row: &str) -> String {
    let mut source =
        format!("iif(json_valid(CAST({row}.body AS TEXT)), CAST({row}.body AS TEXT), 'null')");
    let (mut tables, mut conditions) = (Vec::new(), String::new());
    for (index, step) in path.0.iter().enumerate() {
        let alias =
            if index + 1 == path.0.len() { "held".to_owned() } else { format!("step{index}") };
        tables.push(format!("json_each({source}) AS {alias}"));
        source = format!("iif({alias}.type IN ('array', 'object'), {alias}.value, 'null')");
        if let Step::Field(name) = step {
            // Triggers take no parameters, so the name is escaped: as JSON, and then for SQL.
            let name = Value::from(name.as_str()).to_string().replace('\'', "''");
            conditions += &format!("{alias}.key = ('{name}' ->> '$') AND ");
        }
    }
    format!("{} WHERE {conditions}held.type IN ('text', 'integer', 'real')", tables.join(", "))
}

/// Past 2^53 `value` may be rounded, so the digits come from `->`, which gives a number as it was
/// written. The exponent then says how many of them are before the point.
const KEY: &str = "CASE \
    WHEN typeof(held.value) != 'real' THEN CAST(held.value AS TEXT) \
    WHEN abs(held.value) < 9e15 THEN CAST(CAST(held.value AS INTEGER) AS TEXT) \
    ELSE (SELECT iif(held.value < 0, '-', '') || ltrim(substr(\
            replace(digits, '.', '') || hex(zeroblob(200)), 1, instr(digits || '.', '.') - 1 + power), '0') \
        FROM (SELECT substr(number, 1, instr(number, 'e') - 1) AS digits, \
            CAST(substr(number, instr(number, 'e') + 1) AS INTEGER) AS power \
        FROM (SELECT ltrim(lower(held.json -> held.fullkey), '-') || 'e' AS number))) END";

fn definition(path: &FieldPath) -> String {
    format!("SELECT {KEY}, documents.key FROM documents, {}", keys_at(path, "documents"))
}

fn triggers(id: i64, bucket: i64, path: &FieldPath) -> String {
    let [new, old] = ["NEW", "OLD"].map(|row| keys_at(path, row));
    let add = format!("INSERT OR IGNORE INTO links SELECT {id}, {KEY}, NEW.key FROM {new};");
    let remove = format!(
        "DELETE FROM links WHERE join_index = {id} AND key = OLD.key
         AND target IN (SELECT {KEY} FROM {old});"
    );
    format!(
        "CREATE TRIGGER links_{id}_insert AFTER INSERT ON documents WHEN NEW.bucket = {bucket}
         BEGIN {add} END;
         CREATE TRIGGER links_{id}_update AFTER UPDATE OF body ON documents WHEN NEW.bucket = {bucket}
         BEGIN {remove} {add} END;
         CREATE TRIGGER links_{id}_delete AFTER DELETE ON documents WHEN OLD.bucket = {bucket}
         BEGIN {remove} END;"
    )
}

fn find(connection: &Connection, bucket: i64, definition: &str) -> Attempt<Option<i64>> {
    if !connection.table_exists(None, "join_indexes")? {
        return Ok(None);
    }
    let sql = "SELECT id FROM join_indexes WHERE bucket = ?1 AND definition = ?2";
    Ok(connection
        .prepare_cached(sql)?
        .query_row(params![bucket, definition], |row| row.get(0))
        .optional()?)
}

fn removed() -> Failure {
    Failure::Unavailable("the join index was just removed".to_owned())
}

/// From here on, writes keep the index in step. `None` if it is complete.
fn begin(connection: &Connection, bucket: i64, path: &FieldPath) -> Attempt<Option<i64>> {
    connection.execute_batch(TABLES)?;
    if find(connection, bucket, &definition(path))?.is_some() {
        return Ok(None);
    }
    let building = format!("{BUILDING}{}", definition(path));
    let register = "INSERT OR IGNORE INTO join_indexes (bucket, definition) VALUES (?1, ?2)";
    if connection.execute(register, params![bucket, building])? == 1 {
        connection.execute_batch(&triggers(connection.last_insert_rowid(), bucket, path))?;
    }
    find(connection, bucket, &building)
}

fn add(connection: &Connection, id: i64, links: &[(String, String)]) -> Attempt<()> {
    // Nothing is added to an index that was removed meanwhile.
    let sql = "INSERT OR IGNORE INTO links SELECT id, ?2, ?3 FROM join_indexes WHERE id = ?1";
    let mut insert = connection.prepare_cached(sql)?;
    for (target, key) in links {
        insert.execute(params![id, target, key])?;
    }
    Ok(())
}

impl Sqlite {
    /// Reads and sorts without the lock that writers need. A link that a write has undone
    /// meanwhile stays, as one more candidate.
    async fn add_existing(&self, bucket: &str, id: i64, definition: &str) -> Result<()> {
        let sql = format!("{definition} AND documents.bucket = ?1 ORDER BY 1, 2");
        let (sender, mut runs) = mpsc::channel(1);
        let read = self.query_bucket(bucket, move |connection, bucket| {
            let mut select = connection.prepare(&sql)?;
            let mut links = select.query_map([bucket.id], |row| row.try_into())?;
            loop {
                let run = links.by_ref().take(LINKS_PER_COMMIT);
                let run: Vec<(String, String)> = run.collect::<rusqlite::Result<_>>()?;
                if run.is_empty() || sender.blocking_send(run).is_err() {
                    return Ok(());
                }
            }
        });
        let write = async {
            while let Some(run) = runs.recv().await {
                self.change(move |connection| add(connection, id, &run)).await?;
            }
            Ok(())
        };
        tokio::try_join!(read, write).map(drop)
    }
}

#[async_trait]
impl JoinIndexes for Sqlite {
    fn definition(&self, _bucket: &str, index: &JoinIndex) -> Option<String> {
        (!index.path.0.is_empty()).then(|| definition(&index.path))
    }

    async fn holds(&self, bucket: &str, index: &JoinIndex) -> Result<bool> {
        let definition = definition(&index.path);
        self.query_bucket(bucket, move |it, bucket| Ok(find(it, bucket.id, &definition)?.is_some()))
            .await
    }

    async fn install(&self, bucket: &str, index: &JoinIndex) -> Result<()> {
        let (path, definition) = (index.path.clone(), definition(&index.path));
        let begun = self.change_bucket(bucket, move |it, bucket| begin(it, bucket.id, &path));
        let Some(id) = begun.await? else { return Ok(()) };
        self.add_existing(bucket, id, &definition).await?;
        self.change_bucket(bucket, move |connection, bucket| {
            let complete = "UPDATE join_indexes SET definition = ?3
                WHERE id = ?1 AND definition = ?2 || ?3";
            connection.execute(complete, params![id, BUILDING, definition])?;
            Ok(find(connection, bucket.id, &definition)?.map(drop))
        })
        .await?
        .ok_or_else(|| removed().at(&self.file.path))
    }

    async fn remove_except(&self, bucket: &str, kept: &[JoinIndex]) -> Result<()> {
        let kept = kept.iter().map(|index| definition(&index.path));
        let kept: Value = kept.flat_map(|it| [format!("{BUILDING}{it}"), it]).collect();
        self.change_bucket(bucket, move |connection, bucket| {
            connection.execute_batch(TABLES)?;
            let mut delete = connection.prepare(
                "DELETE FROM join_indexes WHERE bucket = ?1
                 AND definition NOT IN (SELECT value FROM json_each(?2)) RETURNING id",
            )?;
            let removed =
                delete.query_map(params![bucket.id, kept.to_string()], |row| row.get(0))?;
            let removed: Vec<i64> = removed.collect::<rusqlite::Result<_>>()?;
            for id in &removed {
                connection.execute_batch(&format!(
                    "DROP TRIGGER links_{id}_insert; DROP TRIGGER links_{id}_update;
                     DROP TRIGGER links_{id}_delete; DELETE FROM links WHERE join_index = {id};"
                ))?;
            }
            Ok(())
        })
        .await
    }

    async fn referrers(
        &self,
        bucket: &str,
        index: &JoinIndex,
        lookup: Lookup<'_>,
    ) -> Result<Vec<Referrer>> {
        let (definition, targets, limit) =
            (definition(&index.path), lookup.targets.to_vec(), lookup.limit);
        let after = lookup.after.unwrap_or_default().to_owned();
        self.query_bucket(bucket, move |connection, bucket| {
            let id = find(connection, bucket.id, &definition)?.ok_or_else(removed)?;
            let mut select = connection.prepare_cached(
                "SELECT key FROM links WHERE join_index = ?1 AND target = ?2 AND key > ?3 ORDER BY key",
            )?;
            let mut found = Vec::new();
            for (position, target) in targets.iter().enumerate() {
                let keys = select.query_map(params![id, target, after], |row| row.get(0))?;
                for key in keys.take(limit - found.len()) {
                    found.push((position, key?));
                }
            }
            Ok(found)
        })
        .await
    }
}
