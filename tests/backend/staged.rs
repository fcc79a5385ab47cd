//! A layer over a real store, through which a test interferes with writes and scans.

use std::sync::Arc;

use docschema_store::{
    Batch, Changes, Copier, Enforcer, Homes, JoinIndexes, Outcome, Result, Revision, Scan, Store,
    StoreError, Stored, Write, async_trait,
};

/// What happens in place of a write or a scan of `store`.
#[async_trait]
pub trait Script: Send + Sync {
    async fn write(
        &self,
        store: &dyn Store,
        bucket: &str,
        writes: Vec<Write>,
    ) -> Result<Vec<Outcome>>;

    async fn scan(&self, store: &dyn Store, bucket: &str, scan: &Scan) -> Result<Batch>;
}

pub struct Staged<S> {
    pub store: Arc<dyn Store>,
    pub script: S,
}

pub fn crash() -> StoreError {
    StoreError::Unavailable { store: "staged".into(), cause: "crash".into() }
}

#[async_trait]
impl<S: Script> Store for Staged<S> {
    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        self.script.write(&*self.store, bucket, writes).await
    }

    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        self.script.scan(&*self.store, bucket, scan).await
    }

    async fn buckets(&self) -> Result<Vec<String>> {
        self.store.buckets().await
    }

    async fn create_bucket(&self, bucket: &str) -> Result<bool> {
        self.store.create_bucket(bucket).await
    }

    async fn count(&self, bucket: &str) -> Result<u64> {
        self.store.count(bucket).await
    }

    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        self.store.get(bucket, keys).await
    }

    async fn fetch(&self, bucket: &str, keys: &[&str]) -> Result<Batch> {
        self.store.fetch(bucket, keys).await
    }

    fn homes(&self) -> Option<&dyn Homes> {
        self.store.homes()
    }

    fn revision_field(&self) -> Option<&'static str> {
        self.store.revision_field()
    }

    fn copier(&self) -> Option<&dyn Copier> {
        self.store.copier()
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        self.store.revisions(bucket, keys).await
    }

    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>> {
        self.store.key_at(bucket, from, skip).await
    }

    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>> {
        self.store.changes(bucket, since).await
    }

    fn has_types(&self) -> bool {
        self.store.has_types()
    }

    fn join_indexes(&self) -> Option<&dyn JoinIndexes> {
        self.store.join_indexes()
    }

    fn enforcer(&self) -> Option<&dyn Enforcer> {
        self.store.enforcer()
    }
}
