//! The one interface to databases: buckets of JSON documents, moved as bytes and in batches.
//!
//! A store knows which keys are docschema's own, but nothing of what schemas mean.
//! It promises no transaction beyond a single document, because most document databases do not.

mod annex;
mod batch;
mod copier;
#[cfg(feature = "drivers")]
mod couchbase;
#[cfg(feature = "drivers")]
mod couchdb;
mod enforcer;
mod error;
mod home;
mod joins;
mod metadata;
#[cfg(feature = "drivers")]
mod mongodb;
mod open;
mod record;
#[cfg(feature = "drivers")]
mod remote;
mod sqlite;
pub mod validator;
mod write;

use std::ops::Bound;

pub use async_trait::async_trait;
pub use docschema_core::schema::bson::Types;

#[cfg(feature = "drivers")]
pub use self::mongodb::extended::{extended_json, key_of_id, plain_json};
pub use annex::Annex;
pub use batch::{Batch, Entry};
pub use copier::{Copier, Loss, Native, Portable};
pub use enforcer::{Enforcer, Installed};
pub use error::{DocumentError, StoreError};
pub use home::{Homes, is_ours, scans_of_ours};
pub use joins::{JoinIndex, JoinIndexes, Lookup, Referrer, Tag};
pub use metadata::Metadata;
pub use open::{IfMissing, open};
pub use record::Record;
pub use sqlite::Sqlite;
pub use write::{Expect, Outcome, Write};

pub type Result<T> = std::result::Result<T, StoreError>;

#[cfg(not(feature = "drivers"))]
pub fn plain_json(_: &[u8]) -> std::result::Result<String, DocumentError> {
    Err(DocumentError::NoDrivers)
}

#[cfg(not(feature = "drivers"))]
pub use plain_json as key_of_id;

#[cfg(not(feature = "drivers"))]
pub fn extended_json(plain: &[u8], _: &Types) -> std::result::Result<String, DocumentError> {
    plain_json(plain)
}

/// Skipping takes time for each key, and one request must not run into its time limit.
const MAX_SKIP: u64 = 250_000;

/// Opaque text, fit for an ETag, that changes whenever its document does.
pub type Revision = String;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stored {
    pub revision: Revision,
    pub text: Vec<u8>,
    /// As in a [`Record`].
    pub types: Types,
}

impl Stored {
    /// A document that has only the types of JSON.
    pub fn of_json(revision: Revision, text: Vec<u8>) -> Self {
        Self { revision, text, types: Types::default() }
    }
}

/// A range of keys to read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scan {
    pub start: Bound<String>,
    /// The first key that is left out.
    pub end: Option<String>,
    /// The most documents in one batch. A store returns fewer to bound the batch's size.
    pub limit: usize,
    /// Leave each document's text empty, and perhaps its revision unless docschema keeps it.
    pub keys_only: bool,
}

impl Scan {
    pub const ALL: Self =
        Self { start: Bound::Unbounded, end: None, limit: 2000, keys_only: false };

    pub fn prefix(prefix: &str) -> Self {
        let end = Some(format!("{prefix}{}", char::MAX));
        Self { start: Bound::Included(prefix.to_owned()), end, ..Self::ALL }
    }

    pub fn is_prefix(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.ends_with(char::MAX))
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

/// Whether others may hold a [`Lock`] at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Shared,
    Exclusive,
}

/// Held until it is dropped.
#[derive(Debug, Default)]
#[must_use]
pub struct Lock {
    _file: Option<std::fs::File>,
}

/// Every method that names a bucket which does not exist fails with [`StoreError::NoBucket`].
///
/// Data comes back with the database's own `_id` and `_rev`, and may be written back so. The
/// documents that docschema itself keeps come back without them. Those may be [kept
/// elsewhere](Homes), and are then found only by their keys or by a prefix.
#[async_trait]
pub trait Store: Send + Sync {
    /// Sorted.
    async fn buckets(&self) -> Result<Vec<String>>;

    /// Succeeds if the store answers. It needs no rights beyond those to one bucket.
    async fn ping(&self) -> Result<()> {
        self.buckets().await.map(drop)
    }

    /// Whether the bucket is new.
    async fn create_bucket(&self, bucket: &str) -> Result<bool>;

    /// About how many documents there are, for showing progress.
    async fn count(&self, bucket: &str) -> Result<u64>;

    /// One answer for each key, in order.
    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>>;

    /// Those of the documents that exist, as a scan would give them.
    async fn fetch(&self, bucket: &str, keys: &[&str]) -> Result<Batch> {
        Ok(Batch::of(keys, self.get(bucket, keys).await?))
    }

    /// `None` from a store that always keeps our documents in the bucket.
    fn homes(&self) -> Option<&dyn Homes> {
        None
    }

    /// The top-level field in which the database shows a document's revision, and which a document
    /// therefore cannot use for itself.
    fn revision_field(&self) -> Option<&'static str> {
        None
    }

    /// `None` from a store that holds nothing but each document's JSON.
    fn copier(&self) -> Option<&dyn Copier> {
        None
    }

    /// Like [`Store::get`] without the text. Every validated write asks this, so it must be cheap.
    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>>;

    /// One outcome for each write, in order. Each is atomic and durable by itself, and a conflict
    /// or refusal does not stop the others. After an error, any of them may have happened.
    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>>;

    /// The first documents of a range, in the store's order of keys. Keys of plain text come in
    /// the order of their bytes.
    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch>;

    /// The key that comes `skip` places after `from`, or after the first key.
    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>>;

    /// Ascending keys that cut the bucket into at most `parts` ranges of like size. They move when
    /// documents are added or removed.
    async fn split_points(&self, bucket: &str, parts: usize) -> Result<Vec<String>> {
        let step = self.count(bucket).await?.div_ceil(parts.max(1) as u64).max(1);
        let (mut points, mut from) = (Vec::new(), None);
        while points.len() + 1 < parts {
            for done in (0..step).step_by(MAX_SKIP as usize) {
                from = self.key_at(bucket, from.as_deref(), MAX_SKIP.min(step - done)).await?;
                if from.is_none() || from.as_ref() == points.last() {
                    return Ok(points);
                }
            }
            points.extend(from.clone());
        }
        Ok(points)
    }

    /// How many ranges are worth reading at once.
    fn readers(&self) -> usize {
        1
    }

    /// The first keys after `after` of documents whose `datatype` is one of these versions of a
    /// layout, in order. `None` from a database that has no index of them.
    async fn keys_in_layout(
        &self,
        _bucket: &str,
        _layout: &str,
        _versions: &[u32],
        _after: Option<&str>,
        _limit: usize,
    ) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// The first documents written after the mark `since`; without one, just the present mark.
    /// `None` from a database that cannot tell.
    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>>;

    /// `None` from a store that has no indexes, whose joins then read the whole bucket.
    fn join_indexes(&self) -> Option<&dyn JoinIndexes> {
        None
    }

    /// Whether values have more types than JSON, which each [`Record`] then gives.
    fn has_types(&self) -> bool {
        false
    }

    /// In the bucket itself, unless the database has a place that its clients do not read.
    fn annex<'s>(&'s self, bucket: &'s str) -> Box<dyn Annex + 's> {
        Box::new(annex::InBucket { store: self, bucket: bucket.to_owned() })
    }

    /// `None` for a database that cannot validate writes.
    fn enforcer(&self) -> Option<&dyn Enforcer> {
        None
    }

    /// Makes a check and the write that relies on it one step, to those who take the lock too.
    /// A database server has none, and gives one that holds nothing.
    async fn lock(&self, _sharing: Sharing) -> Result<Lock> {
        Ok(Lock::default())
    }
}
