//! A collection whose documents never expire, beside one whose documents all do.

use std::time::Duration;

use couchbase::management::collections::collection_settings::{
    CreateCollectionSettings, MaxExpiryValue,
};

use super::Couchbase;
use super::keyspace::Keyspace;
use crate::home::{Sibling, Siblings};
use crate::{Result, async_trait};

const PREFIX: &str = "docschema-home-";
/// The `maxTTL` that overrides a bucket's.
const NEVER: i32 = -1;

#[async_trait]
impl Siblings for Couchbase {
    const HAS_ANNEX: bool = false;

    fn sibling(&self, name: &str) -> Sibling {
        let beside = |Keyspace { bucket, scope, collection }| {
            format!("{bucket}.{scope}.{PREFIX}{collection}")
        };
        Sibling {
            name: Keyspace::parse(name).map(beside).unwrap_or_default(),
            prefix: String::new(),
        }
    }

    fn is_sibling(&self, name: &str) -> bool {
        Keyspace::parse(name).is_ok_and(|it| it.collection.starts_with(PREFIX))
    }

    async fn is_unfit(&self, bucket: &str) -> Result<bool> {
        self.expires_everything(bucket).await
    }

    fn is_bucket_rule(&self, refusal: &str) -> bool {
        refusal.contains("maxTTL")
    }

    async fn create_sibling(&self, bucket: &str) -> Result<()> {
        let name = self.sibling(bucket).name;
        let (keyspace, buckets) = (Keyspace::parse(&name)?, self.session.buckets().await?);
        // Servers before 7.6 know no override, so it is asked for only where it is needed.
        let is_limited = buckets
            .iter()
            .any(|it| it.name == keyspace.bucket && it.max_expiry > Some(Duration::ZERO));
        // The SDK has its names for 0 and -1 the wrong way round.
        let settings = [MaxExpiryValue::Never, MaxExpiryValue::InheritFromBucket]
            .into_iter()
            .find(|value| is_limited && i32::from(*value) == NEVER)
            .map(|never| CreateCollectionSettings::new().max_expiry(never));
        self.create_collection(&name, keyspace, settings).await
    }

    async fn drop_additions(&self, bucket: &str) -> Result<()> {
        self.session.drop_collection(&self.sibling(bucket).name).await
    }
}
