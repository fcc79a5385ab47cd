//! Everything docschema does to a bucket. The command line and the REST backend both call this.

mod adopt;
mod archive;
mod audit;
mod audit_history;
mod copy;
mod database;
pub mod demo;
mod documents;
mod enforce;
mod error;
mod export;
pub mod failures;
mod forms;
mod home;
mod impact;
mod import;
pub mod infer;
pub mod input;
mod migrations;
mod neighbours;
mod own_documents;
pub mod parallel;
mod preview;
mod progress;
pub mod project;
mod publications;
mod publish;
mod relations;
mod repair;
mod retry;
mod rewrite;
mod sampler;
mod scan;
mod scan_limit;
mod search;
mod set_document;
mod settings;
mod snapshot;
mod stored;
mod types;
mod uninstall;

use std::sync::Arc;

use docschema_store::{IfMissing, Outcome, Store, Stored, Write};
use neighbours::{Cache, Neighbours};

pub use audit::{Audit, SoleSchema};
pub use database::Database;
pub use documents::Saved;
pub use enforce::Enforce;
pub use error::{Error, Result};
pub use export::{ChosenFields, Exporting};
pub use import::{ImportLog, Importer};
pub use preview::preview_file;
pub use progress::Progress;
pub use publish::{Draft, Publish};
pub use relations::Joining;
pub use repair::Repaired;
pub use scan::Results;
pub use scan_limit::ScanLimit;
pub use snapshot::Snapshot;
pub use stored::MAX_DOCUMENT_BYTES;
pub use uninstall::Additions;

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

    /// A document in its stored form, whether it is data or not.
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
