//! Copies values with their flags and expiry, whether they are JSON or not.

use std::time::{Duration, UNIX_EPOCH};

use couchbase::collection::Collection;
use couchbase::options::kv_options::UpsertOptions;

use super::expiry::expiry;
use super::{Couchbase, WINDOW, errors, in_windows};
use crate::remote::link::Attempt;
use crate::{Batch, Copier, Loss, Native, Outcome, Portable, Result, async_trait};

#[async_trait]
impl Copier for Couchbase {
    fn name(&self) -> &'static str {
        "Couchbase"
    }

    /// A value's bytes are its flags, its expiry or 0, and then itself.
    async fn dump(&self, bucket: &str, keys: &mut &[&str]) -> Result<Vec<Native>> {
        let collection = self.session.collection(bucket).await?;
        let (first, rest) = keys.split_at(keys.len().min(WINDOW));
        *keys = rest;
        let found = in_windows(first, |key| self.with_expiry(bucket, &collection, key)).await?;
        let mut natives = Vec::new();
        for (key, found) in first.iter().zip(found) {
            let Some(found) = found else { continue };
            let ((value, flags), expiry) = (found.content_as_raw(), expiry(&found).unwrap_or(0));
            let bytes = [&flags.to_be_bytes()[..], &expiry.to_be_bytes(), value].concat();
            natives.push(Native { key: (*key).to_owned(), bytes });
        }
        Ok(natives)
    }

    async fn load(&self, bucket: &str, documents: &[Native]) -> Result<Vec<Outcome>> {
        let collection = &self.session.collection(bucket).await?;
        let link = &self.session.link;
        in_windows(documents, |it| link.retry(move || self.load_one(bucket, collection, it))).await
    }

    async fn portable(&self, bucket: &str, batch: &Batch) -> Result<Vec<Portable>> {
        let collection = self.session.collection(bucket).await?;
        let keys: Vec<&str> = batch.iter().map(|entry| entry.key).collect();
        let found = in_windows(&keys, |key| self.with_expiry(bucket, &collection, key)).await?;
        let mut portables: Vec<Portable> = batch.iter().map(Portable::from).collect();
        for (portable, found) in portables.iter_mut().zip(found) {
            portable.losses.extend(found.as_ref().and_then(expiry).map(|_| Loss::Expiry));
        }
        let lost =
            |key: &String| Portable { key: key.clone(), text: None, losses: vec![Loss::Value] };
        portables.extend(batch.skipped.iter().map(lost));
        Ok(portables)
    }
}

impl Couchbase {
    async fn load_one(
        &self,
        bucket: &str,
        collection: &Collection,
        Native { key, bytes }: &Native,
    ) -> Attempt<Outcome> {
        let parts = (bytes.split_first_chunk())
            .and_then(|(flags, rest)| Some((*flags, rest.split_first_chunk()?)));
        let Some((flags, (expiry, value))) = parts else {
            return Ok(Outcome::Refused("it is not a Couchbase value".to_owned()));
        };
        let expiry = Duration::from_secs(u64::from_be_bytes(*expiry));
        let mut options = UpsertOptions::new();
        options.durability_level = self.session.tuning.durability.clone();
        options.expiry = (!expiry.is_zero())
            .then(|| expiry.saturating_sub(UNIX_EPOCH.elapsed().unwrap_or_default()));
        let upsert = collection.upsert_raw(key, value, u32::from_be_bytes(flags), options);
        Ok(match self.session.timed(upsert).await? {
            Ok(result) => Outcome::Created(result.cas().to_string()),
            Err(error) => {
                errors::outcome(&self.session.link, bucket, &error)?.unwrap_or(Outcome::Conflict)
            }
        })
    }
}
