//! Indexes with which a database finds the documents that hold a given key.
//!
//! They give candidates: the caller reads each document and decides whether it belongs.

use docschema_core::field::FieldPath;

use crate::{Result, async_trait};

/// A top-level field and its value.
pub type Tag = (String, String);

/// One reference. Most databases need only its path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JoinIndex {
    /// Such as `book.publisher`.
    pub label: String,
    pub path: FieldPath,
    /// A document that is referred to has one of these.
    pub parents: Vec<Tag>,
    /// A document that refers has one of these.
    pub children: Vec<Tag>,
    /// The other key of a relationship document.
    pub far: Option<FieldPath>,
}

impl JoinIndex {
    /// The value of a tag that a document has if it lacks the field, as JavaScript spells that.
    pub const ABSENT: &str = "undefined";
}

#[derive(Debug, Clone, Copy)]
pub struct Lookup<'a> {
    /// Distinct keys, [as documents hold them](JoinIndexes::held_as).
    pub targets: &'a [String],
    /// Only the documents after this key. There is then one target.
    pub after: Option<&'a str>,
    pub limit: usize,
}

/// A position in [`Lookup::targets`], and the key of a document that may hold that target.
pub type Referrer = (usize, String);

#[async_trait]
pub trait JoinIndexes: Send + Sync {
    /// What installing runs, for a person to read. `None` where the database cannot index the path.
    fn definition(&self, bucket: &str, index: &JoinIndex) -> Option<String>;

    /// Whether it is installed as it is defined now.
    async fn holds(&self, bucket: &str, index: &JoinIndex) -> Result<bool>;

    /// Returns once the index is built. From then on the database keeps it up to date.
    async fn install(&self, bucket: &str, index: &JoinIndex) -> Result<()>;

    /// Removes the indexes that were installed here but are not among `kept`.
    async fn remove_except(&self, bucket: &str, kept: &[JoinIndex]) -> Result<()>;

    /// By target, then in key order. Fewer than the limit means that there are no more.
    async fn referrers(
        &self,
        bucket: &str,
        index: &JoinIndex,
        lookup: Lookup<'_>,
    ) -> Result<Vec<Referrer>>;

    /// The text that a field has when it refers to the document under `key`.
    fn held_as<'k>(&self, key: &'k str) -> &'k str {
        key
    }
}
