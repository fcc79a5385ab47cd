//! Conditional writes through the key-value service.

use couchbase::collection::Collection;
use couchbase::options::kv_options::{InsertOptions, RemoveOptions, ReplaceOptions};
use couchbase::transcoding::raw_json;

use super::{Couchbase, errors, in_windows};
use crate::remote::is_ours;
use crate::remote::link::{Attempt, Link};
use crate::remote::rounds::{Optimistic, done};
use crate::{Outcome, Write, async_trait};

#[async_trait]
impl Optimistic for Couchbase {
    fn link(&self) -> &Link {
        &self.session.link
    }

    async fn attempt(&self, bucket: &str, writes: &[&Write]) -> Attempt<Vec<Option<Outcome>>> {
        let collection = self.session.collection(bucket).await?;
        in_windows(writes, |write| self.write_one(bucket, &collection, write)).await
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
        if text.is_some() && is_ours(key) && self.expires_everything(bucket).await? {
            return Ok(Some(Outcome::Refused(format!(
                "{bucket} has a maxTTL, so Couchbase would in time delete the schemas"
            ))));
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
