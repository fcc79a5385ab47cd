//! The embedded store: one SQLite file, which several processes may use at once.

mod failure;
mod file;
mod format;
mod joins;
mod lock;
mod overflow;
mod paths;
mod pieces;
mod watch;
mod write;
mod writer;

use std::borrow::Cow;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, Row, Rows, params};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::{
    Batch, Changes, IfMissing, JoinIndexes, Lock, Outcome, Result, Revision, Scan, Sharing, Store,
    StoreError, Stored, Write, async_trait,
};
use failure::{Attempt, Failure};
use file::File;
use writer::Writer;

const MAX_READERS: usize = 16;
const MAX_BUCKET_NAME: usize = 100;

pub struct Sqlite {
    file: Arc<File>,
    readers: Semaphore,
    writer: Writer,
}

impl Sqlite {
    pub async fn open(path: &Path, if_missing: IfMissing) -> Result<Self> {
        let owned = path.to_owned();
        let open = async { spawn_blocking(move || File::open(&owned, if_missing)).await? };
        let (file, connection) = open.await.map_err(|failure| failure.at(path))?;
        let file = Arc::new(file);
        let writer = Writer::start(file.clone(), connection);
        Ok(Self { file, readers: Semaphore::new(MAX_READERS), writer })
    }

    async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let file = self.file.clone();
        let run = async {
            let _permit = self.readers.acquire().await?;
            spawn_blocking(move || file.read(query)).await?
        };
        run.await.map_err(|failure| failure.at(&self.file.path))
    }

    async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Connection) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.change(change).await.map_err(|failure| failure.at(&self.file.path))
    }

    async fn change_bucket<T: Send + 'static>(
        &self,
        bucket: &str,
        change: impl FnOnce(&Connection, BucketRow) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let bucket = bucket.to_owned();
        self.change(move |connection| change(connection, bucket_row(connection, &bucket)?)).await
    }

    async fn query_bucket<T: Send + 'static>(
        &self,
        bucket: &str,
        query: impl FnOnce(&Connection, BucketRow) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let bucket = bucket.to_owned();
        self.query(move |connection| {
            let snapshot = connection.unchecked_transaction()?;
            query(&snapshot, bucket_row(&snapshot, &bucket)?)
        })
        .await
    }

    async fn each_key<T: Send + 'static>(
        &self,
        bucket: &str,
        keys: &[&str],
        sql: &'static str,
        read: fn(&Connection, i64, &str, &Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<Option<T>>> {
        let keys: Vec<String> = keys.iter().map(|key| (*key).to_owned()).collect();
        self.query_bucket(bucket, move |connection, bucket| {
            let mut select = connection.prepare_cached(sql)?;
            let find = |key: &String| {
                let read = |row: &Row<'_>| read(connection, bucket.id, key, row);
                Ok(select.query_row(params![bucket.id, key], read).optional()?)
            };
            keys.iter().map(find).collect()
        })
        .await
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn buckets(&self) -> Result<Vec<String>> {
        self.query(|connection| {
            let mut select = connection.prepare_cached("SELECT name FROM buckets ORDER BY name")?;
            select.query_map([], |row| row.get(0))?.map(|name| Ok(name?)).collect()
        })
        .await
    }

    async fn create_bucket(&self, bucket: &str) -> Result<bool> {
        let plain = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
        let fits = (1..=MAX_BUCKET_NAME).contains(&bucket.len()) && !bucket.starts_with('.');
        if !fits || !bucket.chars().all(plain) {
            return Err(StoreError::Invalid(format!(
                "{bucket:?} cannot name a bucket: a name has 1 to {MAX_BUCKET_NAME} letters, \
                 digits, _, - or dots, and does not start with a dot"
            )));
        }
        // The store may be read-only.
        if self.count(bucket).await.is_ok() {
            return Ok(false);
        }
        let name = bucket.to_owned();
        let insert = "INSERT OR IGNORE INTO buckets (name) VALUES (?1)";
        self.change(move |connection| Ok(connection.execute(insert, [name])? == 1)).await
    }

    async fn count(&self, bucket: &str) -> Result<u64> {
        self.query_bucket(bucket, |_, bucket| Ok(bucket.documents.unsigned_abs())).await
    }

    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        let sql = "SELECT revision, body FROM documents WHERE bucket = ?1 AND key = ?2";
        let read = |connection: &Connection, bucket, key: &str, row: &Row<'_>| {
            let text = overflow::read(connection, bucket, key, row.get_ref(1)?.as_bytes()?)?;
            Ok(Stored::of_json(revision(row)?, text.into_owned()))
        };
        self.each_key(bucket, keys, sql, read).await
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        let sql = "SELECT revision FROM documents WHERE bucket = ?1 AND key = ?2";
        self.each_key(bucket, keys, sql, |_, _, _, row| revision(row)).await
    }

    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        self.change_bucket(bucket, move |it, bucket| write::apply(it, bucket, &writes)).await
    }

    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        let Scan { start, end, limit, keys_only } = scan.clone();
        let (operator, start) = match start {
            Bound::Excluded(key) => (">", key),
            Bound::Included(key) => (">=", key),
            Bound::Unbounded => (">=", String::new()),
        };
        let body = if keys_only { "NULL" } else { "body" };
        let before_end = if end.is_some() { "AND key < ?3" } else { "" };
        let sql = format!(
            "SELECT key, revision, {body} FROM documents
             WHERE bucket = ?1 AND key {operator} ?2 {before_end} ORDER BY key"
        );
        self.query_bucket(bucket, move |connection, bucket| {
            let mut select = connection.prepare_cached(&sql)?;
            let rows = match end {
                Some(end) => select.query(params![bucket.id, start, end]),
                None => select.query(params![bucket.id, start]),
            };
            fill(connection, bucket.id, rows?, limit)
        })
        .await
    }

    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>> {
        let (from, skip) = (from.unwrap_or_default().to_owned(), i64::try_from(skip));
        let sql = "SELECT key FROM documents
            WHERE bucket = ?1 AND key >= ?2 ORDER BY key LIMIT 1 OFFSET ?3";
        self.query_bucket(bucket, move |connection, bucket| {
            let place = params![bucket.id, from, skip?];
            Ok(connection.query_row(sql, place, |row| row.get(0)).optional()?)
        })
        .await
    }

    fn join_indexes(&self) -> Option<&dyn JoinIndexes> {
        Some(self)
    }

    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>> {
        let since = since.map(str::parse::<i64>);
        let sql = "SELECT key, revision, body FROM documents
            WHERE bucket = ?1 AND revision > ?2 ORDER BY revision";
        self.query_bucket(bucket, move |connection, bucket| {
            let since = since.transpose()?.unwrap_or(bucket.revision);
            let mut select = connection.prepare_cached(sql)?;
            let batch =
                fill(connection, bucket.id, select.query([bucket.id, since])?, Scan::ALL.limit)?;
            let last = batch.iter().next_back().map(|entry| entry.revision.to_owned());
            Ok(Some(Changes { mark: last.unwrap_or_else(|| since.to_string()), batch }))
        })
        .await
    }

    async fn lock(&self, sharing: Sharing) -> Result<Lock> {
        let file = lock::take(&self.file.path, sharing).await;
        Ok(Lock { _file: Some(file.map_err(|failure| failure.at(&self.file.path))?) })
    }
}

struct BucketRow {
    id: i64,
    revision: i64,
    documents: i64,
}

fn bucket_row(connection: &Connection, name: &str) -> Attempt<BucketRow> {
    let sql = "SELECT id, revision, documents FROM buckets WHERE name = ?1";
    let found = connection.prepare_cached(sql)?.query_row([name], |row| row.try_into());
    let (id, revision, documents) =
        found.optional()?.ok_or_else(|| Failure::NoBucket(name.to_owned()))?;
    Ok(BucketRow { id, revision, documents })
}

fn revision(row: &Row<'_>) -> rusqlite::Result<Revision> {
    Ok(row.get::<_, i64>(0)?.to_string())
}

/// From rows of key, revision and, if it is wanted, body.
fn fill(connection: &Connection, bucket: i64, mut rows: Rows<'_>, limit: usize) -> Attempt<Batch> {
    let (mut batch, mut digits) = (Batch::for_page(), itoa::Buffer::new());
    while let Some(row) = rows.next()? {
        if batch.is_full(limit.max(1)) {
            batch.more = true;
            break;
        }
        let (key, revision) = (row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_i64()?);
        let text = match row.get_ref(2)?.as_bytes_or_null()? {
            Some(inline) => overflow::read(connection, bucket, key, inline)?,
            None => Cow::default(),
        };
        batch.push(key, digits.format(revision), &text);
    }
    Ok(batch)
}
