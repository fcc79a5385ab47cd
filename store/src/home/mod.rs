//! Where a bucket's own documents are kept: in the bucket, or in a sibling that the application
//! does not read.
//!
//! A bucket that holds the schema set holds them all. In any other, each is looked for in the
//! bucket and then in the sibling. That needs no record of a choice, so every process agrees, and a
//! move can stop anywhere.

#[cfg(feature = "drivers")]
mod moving;
#[cfg(feature = "drivers")]
mod routing;
#[cfg(feature = "drivers")]
mod sibling;
#[cfg(feature = "drivers")]
mod store;

use docschema_core::compact::LayoutId;
use docschema_core::set::keys;

#[cfg(feature = "drivers")]
pub(crate) use {
    routing::Homed,
    sibling::{Sibling, Siblings},
};

use crate::{Result, Scan, async_trait};

/// Whether docschema itself keeps the document, which then reads back as it was written.
pub fn is_ours(key: &str) -> bool {
    !key.starts_with('_') && keys::is_reserved(key)
}

/// Between them they find all [our documents](is_ours), wherever those are kept, and some others.
pub fn scans_of_ours() -> [Scan; 4] {
    let [set, history] = keys::HISTORY_PREFIXES;
    [LayoutId::KEY_PREFIX, history, "docschema:", set].map(Scan::prefix)
}

#[async_trait]
pub trait Homes: Send + Sync {
    /// The name of the sibling that holds the bucket's own documents, or would get the first.
    async fn sibling(&self, bucket: &str) -> Result<Option<String>>;

    /// Moves our documents from the bucket to its sibling, and counts them. Others may go on
    /// reading and writing.
    async fn move_out(&self, bucket: &str) -> Result<u64>;

    /// Drops what the store has made for a bucket that no longer has our documents.
    async fn drop_additions(&self, bucket: &str) -> Result<()>;

    /// Drops the sibling that all buckets share, if there is one, with whatever it still holds.
    async fn drop_shared(&self) -> Result<()>;
}
