//! The one interface to databases: buckets of JSON documents, moved as bytes and in batches.
//!
//! A store knows nothing of schemas. It promises no transaction beyond a single document, because
//! most document databases do not.

mod batch;
mod error;
mod sqlite;
mod write;

use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

pub use async_trait::async_trait;

pub use batch::{Batch, Entry};
pub use error::StoreError;
pub use sqlite::Sqlite;
pub use write::{Expect, Outcome, Write};

pub type Result<T> = std::result::Result<T, StoreError>;

/// Opaque text, fit for an ETag, that changes whenever its document does.
pub type Revision = String;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stored {
    pub revision: Revision,
    pub text: Vec<u8>,
}

/// A range of keys to read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scan {
    pub start: Bound<String>,
    /// The first key that is left out.
    pub end: Option<String>,
    /// The most documents in one batch. A store returns fewer to bound the batch's size.
    pub limit: usize,
    /// Leave each document's text empty.
    pub keys_only: bool,
}

impl Scan {
    pub const ALL: Self =
        Self { start: Bound::Unbounded, end: None, limit: 2000, keys_only: false };

    pub fn prefix(prefix: &str) -> Self {
        let end = Some(format!("{prefix}{}", char::MAX));
        Self { start: Bound::Included(prefix.to_owned()), end, ..Self::ALL }
    }

    /// What is left of this scan after `batch`, its first.
    pub fn rest(self, batch: &Batch) -> Option<Self> {
        let last = batch.iter().next_back().filter(|_| batch.more)?;
        Some(Self { start: Bound::Excluded(last.key.to_owned()), ..self })
    }
}

/// Documents written since some moment.
#[derive(Debug)]
pub struct Changes {
    pub batch: Batch,
    /// The moment to ask from next.
    pub mark: String,
}

/// Every method that names a bucket which does not exist fails with [`StoreError::NoBucket`].
#[async_trait]
pub trait Store: Send + Sync {
    /// Sorted.
    async fn buckets(&self) -> Result<Vec<String>>;

    /// Whether the bucket is new.
    async fn create_bucket(&self, bucket: &str) -> Result<bool>;

    /// About how many documents there are, for showing progress.
    async fn count(&self, bucket: &str) -> Result<u64>;

    /// One answer for each key, in order.
    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>>;

    /// Like [`Store::get`] without the text. Every validated write asks this, so it must be cheap.
    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>>;

    /// One outcome for each write, in order. Each is atomic and durable by itself, and a conflict
    /// does not stop the others.
    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>>;

    /// The first documents of a range, in the order of their keys' bytes.
    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch>;

    /// The first documents written after the mark `since`; without one, just the present mark.
    /// `None` from a database that cannot tell.
    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>>;
}

/// What opening does about a store or bucket that does not exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    Fail,
}

/// Opens the store at `location`, a file path for the embedded one.
pub async fn open(location: &str, if_missing: IfMissing) -> Result<Arc<dyn Store>> {
    match location.split_once("://") {
        None => Ok(Arc::new(Sqlite::open(Path::new(location), if_missing).await?)),
        // The rest of a URL may hold a password, so it is never shown.
        Some((scheme, _)) => Err(StoreError::Invalid(format!(
            "{scheme}:// is not a kind of store; give a file path for the embedded one"
        ))),
    }
}
