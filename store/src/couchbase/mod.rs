//! Couchbase, through its official SDK. A bucket is a collection.
//!
//! Queries only list keys. Documents come from the key-value service, which keeps their bytes.

mod errors;
mod joins;
mod keyspace;
mod session;
mod write;

use std::ops::Bound;

use couchbase::collection::Collection;
use couchbase::error::ErrorKind;
use couchbase::options::query_options::ScanConsistency;
use futures_util::future::try_join_all;
use serde_json::Value;

use crate::remote::link::Failure;
use crate::remote::location::Location;
use crate::remote::{self, rounds};
use crate::{
    Batch, Changes, JoinIndexes, Outcome, Result, Revision, Scan, Store, StoreError, Stored, Write,
    async_trait,
};
use keyspace::{DEFAULT, Keyspace, Statement};
use session::Session;

/// How many key-value requests are under way at once.
const WINDOW: usize = 128;

pub struct Couchbase {
    session: Session,
}

impl Couchbase {
    pub async fn open(location: Location) -> Result<Self> {
        Ok(Self { session: Session::connect(location).await? })
    }

    async fn keys(
        &self,
        bucket: &str,
        statement: Statement,
        consistency: ScanConsistency,
    ) -> Result<Vec<String>> {
        self.session.collection(bucket).await?;
        let rows = self.session.query(bucket, statement, consistency).await?;
        Ok(rows.iter().filter_map(Value::as_str).map(str::to_owned).collect())
    }

    /// The first of `keys` that still hold a document.
    async fn documents(&self, bucket: &str, keys: &[&str]) -> Result<Batch> {
        let mut batch = Batch::default();
        for keys in keys.chunks(WINDOW) {
            batch.more = batch.is_full(usize::MAX);
            if batch.more {
                break;
            }
            for (key, stored) in keys.iter().zip(self.get(bucket, keys).await?) {
                stored.iter().for_each(|it| batch.push(key, &it.revision, &it.text));
            }
        }
        Ok(batch)
    }

    async fn fetch(
        &self,
        bucket: &str,
        collection: &Collection,
        key: &str,
    ) -> Result<Option<Stored>> {
        let request = || async {
            match collection.get(key, None).await {
                Ok(found) => {
                    let text = found.content_as_raw().0.to_vec();
                    Ok(Some(Stored { revision: found.cas().to_string(), text }))
                }
                Err(error) if *error.kind() == ErrorKind::DocumentNotFound => Ok(None),
                Err(error) => Err(error),
            }
        };
        self.session.read(bucket, request).await
    }

    async fn cas(&self, bucket: &str, collection: &Collection, key: &str) -> Result<Option<u64>> {
        let found = self.session.read(bucket, || collection.exists(key, None)).await?;
        Ok(found.exists().then(|| found.cas()))
    }

    async fn create_collection(&self, name: &str, keyspace: Keyspace<'_>) -> Result<()> {
        let session = &self.session;
        let manager = session.cluster.bucket(keyspace.bucket).collections();
        let unless_there = |result: couchbase::error::Result<()>| {
            let there = [ErrorKind::ScopeExists, ErrorKind::CollectionExists];
            result.or_else(|error| if there.contains(error.kind()) { Ok(()) } else { Err(error) })
        };
        let create = || async {
            if keyspace.scope != DEFAULT {
                unless_there(manager.create_scope(keyspace.scope, None).await)?;
            }
            unless_there(
                manager.create_collection(keyspace.scope, keyspace.collection, None, None).await,
            )
        };
        session.read(name, create).await?;
        // The query service learns of a new collection a little later.
        let index = || async {
            let made = session.query(name, keyspace.primary_index(), ScanConsistency::NotBounded);
            made.await.map(drop).map_err(|error| Failure::Transient(error.to_string()))
        };
        session.link.retry(index).await
    }
}

#[async_trait]
impl Store for Couchbase {
    async fn buckets(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for bucket in self.session.buckets().await? {
            names.extend(self.session.collections_of(&bucket).await?);
        }
        names.sort();
        Ok(names)
    }

    async fn create_bucket(&self, bucket: &str) -> Result<bool> {
        match self.session.collection(bucket).await {
            Err(StoreError::NoBucket(_)) => {}
            found => return found.map(|_| false),
        }
        let buckets = self.session.buckets().await?;
        match Keyspace::parse(bucket) {
            Ok(keyspace) if buckets.iter().any(|it| it == keyspace.bucket) => {
                self.create_collection(bucket, keyspace).await.map(|()| true)
            }
            _ => Err(StoreError::Invalid(format!(
                "{bucket:?} is not BUCKET or BUCKET.SCOPE.COLLECTION in an existing Couchbase \
                 bucket; a new bucket needs a memory quota, so create it in Couchbase first"
            ))),
        }
    }

    async fn count(&self, bucket: &str) -> Result<u64> {
        self.session.collection(bucket).await?;
        let count = Keyspace::parse(bucket)?.count();
        let rows = self.session.query(bucket, count, ScanConsistency::NotBounded).await?;
        Ok(rows.first().and_then(Value::as_u64).unwrap_or_default())
    }

    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        let (collection, mut found) = (self.session.collection(bucket).await?, Vec::new());
        for keys in keys.chunks(WINDOW) {
            found.extend(
                try_join_all(keys.iter().map(|key| self.fetch(bucket, &collection, key))).await?,
            );
        }
        Ok(found)
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        let (collection, mut found) = (self.session.collection(bucket).await?, Vec::new());
        for keys in keys.chunks(WINDOW) {
            found.extend(
                try_join_all(keys.iter().map(|key| self.cas(bucket, &collection, key))).await?,
            );
        }
        Ok(found.into_iter().map(|cas| cas.map(|cas| cas.to_string())).collect())
    }

    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        rounds::write(self, bucket, &writes).await
    }

    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        // Scans by prefix find a bucket's history, which must never be stale.
        let consistency = match scan.is_prefix() {
            true => ScanConsistency::RequestPlus,
            false => self.session.tuning.consistency.clone(),
        };
        let (mut start, limit) = (scan.start.clone(), scan.limit.max(1));
        loop {
            let bound = start.as_ref().map(String::as_str);
            let page = Keyspace::parse(bucket)?.keys(bound, scan.end.as_deref(), 0, limit);
            let mut keys = self.keys(bucket, page, consistency.clone()).await?;
            let listed: Vec<&str> = keys.iter().map(String::as_str).collect();
            let mut batch = match scan.keys_only {
                true => remote::keys_only(self, bucket, &listed).await?,
                false => self.documents(bucket, &listed).await?,
            };
            batch.more |= keys.len() == limit;
            // The index can list a whole page of documents that are gone.
            match keys.pop().filter(|_| batch.more && batch.iter().len() == 0) {
                Some(last) => start = Bound::Excluded(last),
                None => return Ok(batch),
            }
        }
    }

    fn readers(&self) -> usize {
        4
    }

    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>> {
        let start = from.map_or(Bound::Unbounded, Bound::Included);
        let statement = Keyspace::parse(bucket)?.keys(start, None, skip, 1);
        Ok(self.keys(bucket, statement, self.session.tuning.consistency.clone()).await?.pop())
    }

    fn join_indexes(&self) -> Option<&dyn JoinIndexes> {
        Some(self)
    }

    async fn changes(&self, bucket: &str, _since: Option<&str>) -> Result<Option<Changes>> {
        self.session.collection(bucket).await.map(|_| None)
    }
}
