//! Conditional writes through the key-value service.

use couchbase::collection::Collection;
use couchbase::options::kv_options::{InsertOptions, RemoveOptions, ReplaceOptions};
use couchbase::transcoding::raw_json;
use futures_util::future::try_join_all;

use super::{Couchbase, WINDOW, errors};
use crate::remote::link::{Attempt, Link};
use crate::remote::rounds::{Optimistic, done};
use crate::{Outcome, Write, async_trait};

#[async_trait]
impl Optimistic for Couchbase {
    fn link(&self) -> &Link {
        &self.session.link
    }

    async fn attempt(&self, bucket: &str, writes: &[&Write]) -> Attempt<Vec<Option<Outcome>>> {
        let (collection, mut outcomes) = (self.session.collection(bucket).await?, Vec::new());
        for writes in writes.chunks(WINDOW) {
            let tries = writes.iter().map(|write| self.write_one(bucket, &collection, write));
            outcomes.extend(try_join_all(tries).await?);
        }
        Ok(outcomes)
    }
}

impl Couchbase {
    async fn write_one(
        &self,
        bucket: &str,
        collection: &Collection,
        write: &Write,
    ) -> Attempt<Option<Outcome>> {
        let Write { key, text, .. } = write;
        if let Some(refusal) = write.misnamed() {
            return Ok(Some(refusal));
        }
        let cas = self.cas(bucket, collection, key).await?;
        if !write.applies_to(cas.map(|cas| cas.to_string()).as_deref()) {
            return Ok(Some(Outcome::Conflict));
        }
        let durability = self.session.tuning.durability.clone();
        let mutation = async {
            match (text.as_ref().map(raw_json::encode).transpose()?, cas) {
                (Some((text, flags)), None) => {
                    let mut options = InsertOptions::new();
                    options.durability_level = durability;
                    collection.insert_raw(key, text, flags, options).await
                }
                (Some((text, flags)), Some(cas)) => {
                    let mut options = ReplaceOptions::new().cas(cas).preserve_expiry(true);
                    options.durability_level = durability;
                    collection.replace_raw(key, text, flags, options).await
                }
                (None, _) => {
                    let mut options = RemoveOptions::new();
                    (options.cas, options.durability_level) = (cas, durability);
                    collection.remove(key, options).await
                }
            }
        };
        match self.session.timed(mutation).await? {
            Ok(result) => {
                Ok(Some(done(cas.is_some(), text.as_ref().map(|_| result.cas().to_string()))))
            }
            Err(error) => errors::outcome(&self.session.link, bucket, &error),
        }
    }
}
