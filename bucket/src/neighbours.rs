//! The other buckets of a bucket's store, and who may read them through it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use docschema_api::Database;
use docschema_store::{Store, StoreError};

use crate::{Bucket, Error, Result, Snapshot};

pub(crate) type Cache = Arc<tokio::sync::Mutex<Option<Arc<Snapshot>>>>;
type Permission = Arc<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Neighbours {
    caches: Arc<Mutex<HashMap<String, Cache>>>,
    /// Without one, every bucket may be read.
    readable: Option<Permission>,
    /// Whether the user has said that the buckets belong together.
    one_database: bool,
}

impl Neighbours {
    pub fn of_one_database() -> Self {
        Self { one_database: true, ..Self::default() }
    }

    /// Any name can be asked for, so those that led to no bucket must not pile up.
    fn forget_unused(&self) {
        let is_empty = |cache: &Cache| cache.try_lock().is_ok_and(|it| it.is_none());
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        caches.retain(|_, cache| Arc::strong_count(cache) > 1 || !is_empty(cache));
    }

    /// Asks the store nothing, so the bucket may not exist.
    pub fn bucket(&self, store: Arc<dyn Store>, name: &str) -> Bucket {
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = caches.entry(name.to_owned()).or_default().clone();
        let (name, neighbours, (author, scan_limit)) =
            (name.to_owned(), self.clone(), Default::default());
        Bucket { store, name, author, cached, neighbours, scan_limit }
    }
}

/// `None` in place of the error that a bucket is not there, or could not be under that name.
pub(crate) fn if_there<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Store(StoreError::NoBucket(_) | StoreError::Invalid(_))) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Bucket {
    /// The same bucket, for someone who may see the documents of only some others. References to
    /// the rest are still checked.
    #[must_use]
    pub fn reading_only(mut self, readable: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.neighbours.readable = Some(Arc::new(readable));
        self
    }

    pub(crate) fn neighbour(&self, name: &str) -> Self {
        self.neighbours.forget_unused();
        let (author, scan_limit) = (self.author.clone(), self.scan_limit.clone());
        Self { author, scan_limit, ..self.neighbours.bucket(self.store.clone(), name) }
    }

    pub(crate) fn is_readable(&self) -> bool {
        self.neighbours.readable.as_ref().is_none_or(|readable| readable(&self.name))
    }

    pub(crate) fn require_readable(&self) -> Result<()> {
        if self.is_readable() { Ok(()) } else { Err(Error::Unreadable(self.name.clone())) }
    }

    /// A MongoDB collection usually holds one kind, and its database is one application's.
    pub(crate) fn is_collection(&self) -> bool {
        self.store.enforcer().is_some_and(|enforcer| enforcer.database() == Database::MongoDb)
    }

    /// Elsewhere, the buckets of a server may have nothing to do with each other.
    pub(crate) fn has_related_neighbours(&self) -> bool {
        self.neighbours.one_database || self.is_collection()
    }
}
