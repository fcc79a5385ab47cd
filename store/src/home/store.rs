//! Passes on all that concerns only data.

use super::{Homed, Homes, Siblings, is_ours};
use crate::annex::InBucket;
use crate::{
    Annex, Batch, Changes, Copier, Enforcer, JoinIndexes, Lock, Outcome, Result, Revision, Scan,
    Sharing, Store, StoreError, Stored, Write, async_trait,
};

// A default would hide what the store can do.
#[deny(clippy::missing_trait_methods)]
#[async_trait]
impl<S: Siblings> Store for Homed<S> {
    async fn buckets(&self) -> Result<Vec<String>> {
        let mut names = self.0.buckets().await?;
        names.retain(|name| !self.0.is_sibling(name));
        Ok(names)
    }

    async fn create_bucket(&self, bucket: &str) -> Result<bool> {
        if self.0.is_sibling(bucket) {
            let cause = format!("the name {bucket:?} is reserved for docschema's own documents");
            return Err(StoreError::Invalid(cause));
        }
        self.0.create_bucket(bucket).await
    }

    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        let found = self.find(bucket, keys, true).await?.documents.into_iter();
        Ok(found.map(|it| it.map(|(_, stored)| stored)).collect())
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        let found = self.find(bucket, keys, false).await?.documents.into_iter();
        Ok(found.map(|it| it.map(|(_, stored)| stored.revision)).collect())
    }

    async fn fetch(&self, bucket: &str, keys: &[&str]) -> Result<Batch> {
        match keys.iter().any(|key| is_ours(key)) {
            true => Ok(Batch::of(keys, self.get(bucket, keys).await?)),
            false => self.0.fetch(bucket, keys).await,
        }
    }

    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        match writes.iter().any(|write| is_ours(&write.key)) {
            true => self.write_routed(bucket, writes).await,
            false => self.0.write(bucket, writes).await,
        }
    }

    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        self.scan_both(bucket, scan).await
    }

    fn annex<'s>(&'s self, bucket: &'s str) -> Box<dyn Annex + 's> {
        match S::HAS_ANNEX {
            true => self.0.annex(bucket),
            false => Box::new(InBucket { store: self, bucket: bucket.to_owned() }),
        }
    }

    fn homes(&self) -> Option<&dyn Homes> {
        Some(self)
    }

    async fn ping(&self) -> Result<()> {
        self.0.ping().await
    }

    async fn count(&self, bucket: &str) -> Result<u64> {
        self.0.count(bucket).await
    }

    fn revision_field(&self) -> Option<&'static str> {
        self.0.revision_field()
    }

    fn copier(&self) -> Option<&dyn Copier> {
        self.0.copier()
    }

    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>> {
        self.0.key_at(bucket, from, skip).await
    }

    async fn split_points(&self, bucket: &str, parts: usize) -> Result<Vec<String>> {
        self.0.split_points(bucket, parts).await
    }

    fn readers(&self) -> usize {
        self.0.readers()
    }

    async fn keys_in_layout(
        &self,
        bucket: &str,
        layout: &str,
        versions: &[u32],
        after: Option<&str>,
        limit: usize,
    ) -> Result<Option<Vec<String>>> {
        self.0.keys_in_layout(bucket, layout, versions, after, limit).await
    }

    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>> {
        self.0.changes(bucket, since).await
    }

    fn join_indexes(&self) -> Option<&dyn JoinIndexes> {
        self.0.join_indexes()
    }

    fn has_types(&self) -> bool {
        self.0.has_types()
    }

    async fn lock(&self, sharing: Sharing) -> Result<Lock> {
        self.0.lock(sharing).await
    }

    fn enforcer(&self) -> Option<&dyn Enforcer> {
        self.0.enforcer()
    }
}
