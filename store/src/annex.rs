//! Where docschema keeps copies of a bucket's documents, which the bucket's clients must not get.

use crate::{Batch, Expect, Outcome, Result, Scan, Store, StoreError, Write, async_trait};

/// Documents without revisions, under keys that are reserved for docschema.
#[async_trait]
pub trait Annex: Send + Sync {
    /// One answer for each key, in order. It may have the database's own fields.
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Vec<u8>>>>;

    /// Each key with its JSON object, or `None` to delete it. A refusal is an error.
    async fn write(&self, documents: Vec<(String, Option<Vec<u8>>)>) -> Result<()>;

    async fn scan(&self, scan: &Scan) -> Result<Batch>;
}

/// An annex in an ordinary bucket, which its first write creates.
pub(crate) struct InBucket<'s, S: ?Sized> {
    pub store: &'s S,
    pub bucket: String,
}

#[async_trait]
impl<S: Store + ?Sized> Annex for InBucket<'_, S> {
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        match self.store.get(&self.bucket, keys).await {
            Err(StoreError::NoBucket(_)) => Ok(vec![None; keys.len()]),
            found => Ok(found?.into_iter().map(|stored| stored.map(|it| it.text)).collect()),
        }
    }

    async fn write(&self, documents: Vec<(String, Option<Vec<u8>>)>) -> Result<()> {
        if documents.iter().any(|(_, text)| text.is_some()) {
            self.store.create_bucket(&self.bucket).await?;
        }
        let write = |(key, text): (String, Option<Vec<u8>>)| match text {
            Some(text) => Write::put(key, text, Expect::Anything),
            None => Write::delete(key, Expect::Anything),
        };
        let outcomes = self.store.write(&self.bucket, documents.into_iter().map(write).collect());
        match outcomes.await {
            Err(StoreError::NoBucket(_)) => Ok(()),
            outcomes => outcomes?.into_iter().try_for_each(|outcome| match outcome {
                Outcome::Refused(cause) => Err(refused(&cause)),
                _ => Ok(()),
            }),
        }
    }

    async fn scan(&self, scan: &Scan) -> Result<Batch> {
        match self.store.scan(&self.bucket, scan).await {
            Err(StoreError::NoBucket(_)) => Ok(Batch::default()),
            found => found,
        }
    }
}

pub(crate) fn refused(cause: &str) -> StoreError {
    StoreError::Invalid(format!("the database refused the copy of a document: {cause}"))
}
