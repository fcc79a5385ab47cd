//! Everything docschema does to a bucket. The command line and the REST backend both call this.
//!
//! The functions of [`Bucket`] are grouped by subject, with a folder for each: `schemas`,
//! `documents`, `audit`, `infer`, `adopt`, `import`, `export`, `migrations`, `relations`, `encodings`
//! and `admin`. They share one way to read a bucket, in `scan`, and one to repeat a
//! compare-and-swap, in `retry`.

mod admin;
mod adopt;
mod audit;
mod database;
pub mod demo;
mod documents;
mod encodings;
mod error;
mod export;
mod import;
pub mod infer;
pub mod input;
mod migrations;
mod neighbours;
mod own_documents;
pub mod parallel;
mod progress;
mod relations;
mod retry;
mod scan;
mod scan_limit;
mod schemas;
mod snapshot;
mod stored;

use std::sync::Arc;

use docschema_store::{IfMissing, Outcome, Store, Stored, Write};
use neighbours::{Cache, Neighbours};

pub use admin::uninstall::Additions;
pub use audit::{Audit, SoleSchema, failures};
pub use database::Database;
pub use documents::Saved;
pub use error::{Error, Result};
pub use export::{ChosenFields, Exporting};
pub use import::preview::preview_file;
pub use import::{ImportLog, Importer};
pub use progress::Progress;
pub use relations::Joining;
pub use scan::Results;
pub use scan_limit::ScanLimit;
pub use schemas::enforce::Enforce;
pub use schemas::project;
pub use schemas::publish::{Draft, Publish};
pub use schemas::repair::Repaired;
pub use snapshot::Snapshot;
pub use stored::MAX_DOCUMENT_BYTES;

/// One bucket of a store. Keep it: it caches the history and the compiled validators, and notices
/// when any process changes them. Clones share that cache.
#[derive(Clone)]
pub struct Bucket {
    store: Arc<dyn Store>,
    name: String,
    author: Option<String>,
    cached: Cache,
    neighbours: Neighbours,
    scan_limit: ScanLimit,
}

impl Bucket {
    pub async fn open(store: Arc<dyn Store>, name: &str, if_missing: IfMissing) -> Result<Self> {
        match if_missing {
            IfMissing::Create => drop(store.create_bucket(name).await?),
            IfMissing::Fail => drop(store.revisions(name, &[]).await?),
        }
        Ok(Neighbours::default().bucket(store, name))
    }

    /// The same bucket, with `author` recorded for what is published through it.
    #[must_use]
    pub fn acting_as(&self, author: Option<String>) -> Self {
        Self { author, ..self.clone() }
    }

    /// The same bucket, whose scans and imports count toward `scan_limit`.
    #[must_use]
    pub fn limited_by(self, scan_limit: ScanLimit) -> Self {
        Self { scan_limit, ..self }
    }

    pub fn author(&self) -> Option<&str> {
        self.author.as_deref()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// A document in its stored encoding, whether it is data or not.
    async fn read(&self, key: &str) -> Result<Option<Stored>> {
        Ok(self.store.get(&self.name, &[key]).await?.pop().flatten())
    }

    /// A refusal by the database is an error.
    async fn write(&self, write: Write) -> Result<Outcome> {
        match self.store.write(&self.name, vec![write]).await?.pop() {
            Some(Outcome::Refused(cause)) => Err(Error::StoreRefused(cause)),
            outcome => Ok(outcome.unwrap_or(Outcome::Conflict)),
        }
    }
}
