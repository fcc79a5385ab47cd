//! When values expire.

use std::time::Duration;

use couchbase::collection::Collection;
use couchbase::management::collections::collection_settings::MaxExpiryValue;
use couchbase::options::kv_options::GetOptions;
use couchbase::results::kv_results::GetResult;

use super::Couchbase;
use super::keyspace::Keyspace;
use crate::Result;

const PROBE_KEY: &str = "docschema:expiry-probe";

/// Seconds since 1970, if it expires.
pub fn expiry(found: &GetResult) -> Option<i64> {
    found.expiry_time().map(|time| time.timestamp()).filter(|seconds| *seconds > 0)
}

impl Couchbase {
    pub(super) async fn with_expiry(
        &self,
        bucket: &str,
        collection: &Collection,
        key: &str,
    ) -> Result<Option<GetResult>> {
        self.session.find(bucket, || collection.get(key, GetOptions::new().expiry(true))).await
    }

    /// Whether a `maxTTL` makes the collection delete every document in time.
    pub(super) async fn expires_everything(&self, name: &str) -> Result<bool> {
        let mut known = self.expiring.lock().await;
        if let Some(expires) = known.get(name) {
            return Ok(*expires);
        }
        let (session, keyspace) = (&self.session, Keyspace::parse(name)?);
        let (buckets, collections) =
            (session.buckets().await?, session.collections_of(keyspace.bucket).await?);
        let is_limited = |name: &str| {
            let of_bucket =
                buckets.iter().find(|it| it.name == keyspace.bucket).and_then(|it| it.max_expiry);
            let own = collections.iter().find(|(own, _)| own == name);
            matches!(own, Some((_, MaxExpiryValue::Seconds(_)))) || of_bucket > Some(Duration::ZERO)
        };
        // A collection can opt out of its bucket's limit, but the SDK reads that setting and a
        // missing one alike. What the server does to a value tells them apart.
        let mut expires = is_limited(&keyspace.to_string());
        if expires {
            let collection = session.collection(name).await?;
            let key = format!("{PROBE_KEY}:{}", uuid::Uuid::now_v7());
            session.read(name, || collection.upsert(&key, serde_json::json!({}), None)).await?;
            let probe = self.with_expiry(name, &collection, &key).await?;
            session.find(name, || collection.remove(&key, None)).await?;
            expires = probe.is_none_or(|probe| expiry(&probe).is_some());
        }
        Ok(*known.entry(name.to_owned()).or_insert(expires))
    }
}
