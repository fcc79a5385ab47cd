//! Moves what a database holds beside a document's JSON, or tells that it cannot be moved.

use serde::Serialize;

use crate::{Batch, Entry, Outcome, Result, async_trait};

/// What only its own kind of database can hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    BsonTypes,
    Attachments,
    Conflicts,
    Expiry,
    /// The whole value, which is not a JSON object.
    Value,
    /// A field that has the name of the target's [revision field](crate::Store::revision_field).
    RevisionField,
}

/// A document, whole, in a form that only its own kind of database reads.
pub struct Native {
    pub key: String,
    pub bytes: Vec<u8>,
}

/// A document as any store takes it.
pub struct Portable {
    pub key: String,
    /// `None` if nothing of it can be kept.
    pub text: Option<Vec<u8>>,
    pub losses: Vec<Loss>,
}

impl From<Entry<'_>> for Portable {
    fn from(Entry { key, text, .. }: Entry<'_>) -> Self {
        Self { key: key.to_owned(), text: Some(text.to_vec()), losses: Vec::new() }
    }
}

#[async_trait]
pub trait Copier: Send + Sync {
    /// Stores with the same name read each other's [`Native`] documents.
    fn name(&self) -> &'static str;

    /// Takes keys off the front, at least one and as many as fit in memory, and gives those of
    /// their documents that exist.
    async fn dump(&self, bucket: &str, keys: &mut &[&str]) -> Result<Vec<Native>>;

    /// One outcome for each document. Loading one again does no harm.
    async fn load(&self, bucket: &str, documents: &[Native]) -> Result<Vec<Outcome>>;

    /// Everything in a batch that was scanned, what it skipped included.
    async fn portable(&self, bucket: &str, batch: &Batch) -> Result<Vec<Portable>>;
}
