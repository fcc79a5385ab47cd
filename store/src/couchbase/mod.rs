//! Couchbase, through its official SDK. A bucket is a collection.
//!
//! Queries only list keys. Documents come from the key-value service, which keeps their bytes.

mod connect;
mod copier;
mod errors;
mod expiry;
mod indexes;
mod joins;
mod keyspace;
mod session;
mod sibling;
mod write;

use std::collections::{HashMap, HashSet};
use std::ops::Bound;

use couchbase::collection::Collection;
use couchbase::error::ErrorKind;
use couchbase::management::collections::collection_settings::CreateCollectionSettings;
use couchbase::options::query_options::ScanConsistency;
use couchbase::results::kv_results::GetResult;
use docschema_core::json;
use futures_util::future::try_join_all;
use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::remote::link::Failure;
use crate::remote::location::Location;
use crate::remote::{self, is_ours, rounds};
use crate::{
    Batch, Changes, Copier, JoinIndexes, Outcome, Result, Revision, Scan, Store, StoreError,
    Stored, Write, async_trait,
};
use keyspace::{DEFAULT, Keyspace, Statement};
use session::Session;

/// How many key-value requests are under way at once.
const WINDOW: usize = 128;
const FIRST_WINDOW: usize = 4;

pub struct Couchbase {
    session: Session,
    /// The collections that were found to have a primary index.
    indexed: Mutex<HashSet<String>>,
    /// Whether each collection gives every document an expiry.
    expiring: Mutex<HashMap<String, bool>>,
}

impl Couchbase {
    pub async fn open(location: Location) -> Result<Self> {
        let session = Session::connect(location).await?;
        Ok(Self { session, indexed: Mutex::default(), expiring: Mutex::default() })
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

    /// The first of `keys` that still hold a document. Their sizes are not known beforehand, so it
    /// asks for few at first.
    async fn documents(&self, bucket: &str, mut keys: &[&str]) -> Result<Batch> {
        let (mut batch, mut window) = (Batch::default(), FIRST_WINDOW);
        while !keys.is_empty() && !batch.is_full(usize::MAX) {
            let (first, rest) = keys.split_at(keys.len().min(window));
            self.fill(&mut batch, bucket, first).await?;
            (keys, window) = (rest, WINDOW.min(window * 4));
        }
        batch.more = !keys.is_empty();
        Ok(batch)
    }

    async fn fill(&self, batch: &mut Batch, bucket: &str, keys: &[&str]) -> Result<()> {
        for (key, stored) in keys.iter().zip(self.values(bucket, keys).await?) {
            match stored {
                Some(it) if is_document(key, &it.text) => batch.push(key, &it.revision, &it.text),
                Some(_) => batch.skipped.push((*key).to_owned()),
                None => {}
            }
        }
        Ok(())
    }

    /// Whatever each key holds, JSON or not.
    async fn values(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        let collection = self.session.collection(bucket).await?;
        let found =
            in_windows(keys, |key| self.session.find(bucket, || collection.get(*key, None)));
        let stored = |found: GetResult| {
            Stored::of_json(found.cas().to_string(), found.content_as_raw().0.to_vec())
        };
        Ok(found.await?.into_iter().map(|it| it.map(stored)).collect())
    }

    async fn cas(&self, bucket: &str, collection: &Collection, key: &str) -> Result<Option<u64>> {
        // Only a key that was deleted lately is found without existing.
        let found = self.session.find(bucket, || collection.exists(key, None)).await?;
        Ok(found.filter(|found| found.exists()).map(|found| found.cas()))
    }

    async fn create_collection(
        &self,
        name: &str,
        keyspace: Keyspace<'_>,
        settings: Option<CreateCollectionSettings>,
    ) -> Result<()> {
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
                manager
                    .create_collection(keyspace.scope, keyspace.collection, settings.clone(), None)
                    .await,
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

/// Counters, lists and binary values share a bucket with documents. One of our own that has become
/// such a value must show, to be repaired.
fn is_document(key: &str, value: &[u8]) -> bool {
    let text = json::without_byte_order_mark(value).trim_ascii_start();
    let is_json = |text| serde_json::from_str::<IgnoredAny>(text).is_ok();
    is_ours(key) || (text.starts_with(b"{") && str::from_utf8(text).is_ok_and(is_json))
}

/// The answer to a request for each item, in order.
async fn in_windows<'a, I, T, E, F>(
    items: &'a [I],
    request: impl Fn(&'a I) -> F,
) -> std::result::Result<Vec<T>, E>
where
    F: Future<Output = std::result::Result<T, E>>,
{
    let mut answers = Vec::with_capacity(items.len());
    for items in items.chunks(WINDOW) {
        answers.extend(try_join_all(items.iter().map(&request)).await?);
    }
    Ok(answers)
}

#[async_trait]
impl Store for Couchbase {
    async fn buckets(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for bucket in self.session.buckets().await? {
            let collections = self.session.collections_of(&bucket.name).await?;
            names.extend(collections.into_iter().map(|(name, _)| name));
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
            Ok(keyspace) if buckets.iter().any(|it| it.name == keyspace.bucket) => {
                self.create_collection(bucket, keyspace, None).await.map(|()| true)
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
        let found = keys.iter().zip(self.values(bucket, keys).await?);
        Ok(found.map(|(key, it)| it.filter(|it| is_document(key, &it.text))).collect())
    }

    async fn fetch(&self, bucket: &str, keys: &[&str]) -> Result<Batch> {
        let mut batch = Batch::default();
        self.fill(&mut batch, bucket, keys).await.map(|()| batch)
    }

    fn copier(&self) -> Option<&dyn Copier> {
        Some(self)
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        let collection = self.session.collection(bucket).await?;
        let found = in_windows(keys, |key| self.cas(bucket, &collection, key)).await?;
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
        self.require_primary_index(bucket).await?;
        let (mut start, limit, mut skipped) = (scan.start.clone(), scan.limit.max(1), Vec::new());
        loop {
            let bound = start.as_ref().map(String::as_str);
            let page = Keyspace::parse(bucket)?.keys(bound, scan.end.as_deref(), 0, limit);
            let mut keys = self.keys(bucket, page, consistency.clone()).await?;
            let listed = remote::borrowed(&keys);
            let mut batch = match scan.keys_only {
                true => remote::keys_only(self, bucket, &listed).await?,
                false => self.documents(bucket, &listed).await?,
            };
            batch.more |= keys.len() == limit;
            skipped.append(&mut batch.skipped);
            // The index can list a whole page of keys that hold no document.
            if let Some(last) = keys.pop().filter(|_| batch.more && batch.iter().len() == 0) {
                start = Bound::Excluded(last);
                continue;
            }
            // The next batch starts after the last document, and meets the values beyond it again.
            let last = batch.iter().next_back().filter(|_| batch.more);
            skipped.retain(|key| last.is_none_or(|last| key.as_str() < last.key));
            batch.skipped = skipped;
            return Ok(batch);
        }
    }

    fn readers(&self) -> usize {
        4
    }

    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>> {
        self.require_primary_index(bucket).await?;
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
