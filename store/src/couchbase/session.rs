//! Requests to Couchbase. The SDK waits and retries without end, so each has a time limit.

use std::collections::HashMap;

use couchbase::cluster::Cluster;
use couchbase::collection::Collection;
use couchbase::durability_level::DurabilityLevel;
use couchbase::error::ErrorKind;
use couchbase::management::buckets::bucket_settings::BucketSettings;
use couchbase::management::collections::collection_settings::MaxExpiryValue;
use couchbase::options::query_options::{QueryOptions, ScanConsistency};
use futures_util::{FutureExt, TryStreamExt};
use serde_json::Value;
use tokio::sync::Mutex;

use super::connect::connect;
use super::errors;
use super::keyspace::{Keyspace, Statement};
use crate::remote::link::{Attempt, Link};
use crate::remote::location::{Location, invalid};
use crate::{Result, StoreError};

pub struct Session {
    pub link: Link,
    pub cluster: Cluster,
    pub tuning: Tuning,
    collections: Mutex<HashMap<String, Collection>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Tuning {
    pub consistency: ScanConsistency,
    pub durability: Option<DurabilityLevel>,
    parallelism: Option<u32>,
}

impl Tuning {
    fn take(location: &mut Location) -> Result<Self> {
        let consistency = match location.take::<String>("scan_consistency", "text")?.as_deref() {
            None | Some("request_plus") => ScanConsistency::RequestPlus,
            Some("not_bounded") => ScanConsistency::NotBounded,
            _ => return Err(invalid("takes scan_consistency=request_plus or not_bounded")),
        };
        let durability = match location.take::<String>("durability", "text")?.as_deref() {
            None | Some("majority") => Some(DurabilityLevel::MAJORITY),
            Some("persist") => Some(DurabilityLevel::PERSIST_TO_MAJORITY),
            Some("none") => None,
            _ => return Err(invalid("takes durability=majority, persist or none")),
        };
        Ok(Self {
            consistency,
            durability,
            parallelism: location.take("max_parallelism", "a number")?,
        })
    }
}

impl Session {
    pub async fn connect(mut location: Location) -> Result<Self> {
        let (link, tuning) = (location.link()?, Tuning::take(&mut location)?);
        let cluster = connect(location, &link).await?;
        Ok(Self { link, cluster, tuning, collections: Mutex::default() })
    }

    /// The outer result is about time, the inner one the SDK's.
    pub async fn timed<T>(&self, request: impl Future<Output = T>) -> Attempt<T> {
        let request = Box::pin(request);
        self.link.timed(async { Ok(request.await) }).await
    }

    /// For requests that do no harm when repeated.
    pub async fn read<T, F>(&self, bucket: &str, request: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = couchbase::error::Result<T>>,
    {
        let failure = |error| errors::failure(&self.link, bucket, &error);
        self.link.retry(|| async { self.timed(request()).await?.map_err(failure) }).await
    }

    /// Like [`Session::read`], for a request about one key. `None` if that holds nothing, as one
    /// that is too long never does.
    pub async fn find<T, F>(&self, bucket: &str, request: impl Fn() -> F) -> Result<Option<T>>
    where
        F: Future<Output = couchbase::error::Result<T>>,
    {
        let found = |answer: couchbase::error::Result<T>| {
            answer.map(Some).or_else(|error| match error.kind() {
                ErrorKind::DocumentNotFound | ErrorKind::InvalidArgument(_) => Ok(None),
                _ => Err(error),
            })
        };
        self.read(bucket, || Box::pin(request()).map(found)).await
    }

    pub async fn query(
        &self,
        bucket: &str,
        statement: Statement,
        consistency: ScanConsistency,
    ) -> Result<Vec<Value>> {
        let mut options = QueryOptions::new().scan_consistency(consistency);
        options.server_timeout = Some(self.link.timeout);
        options.max_parallelism = self.tuning.parallelism;
        options.read_only = Some(statement.text.starts_with("SELECT"));
        options.positional_parameters =
            Some(statement.arguments.into_iter().map(Value::from).collect());
        // An error can follow the rows, and the stream of them ends with it.
        self.read(bucket, || async {
            self.cluster.query(&statement.text, options.clone()).await?.rows().try_collect().await
        })
        .await
    }

    /// Asking the SDK for a bucket that does not exist would start a task that never ends.
    pub async fn collection(&self, name: &str) -> Result<Collection> {
        let mut known = self.collections.lock().await;
        if let Some(collection) = known.get(name) {
            return Ok(collection.clone());
        }
        let keyspace @ Keyspace { bucket, scope, collection } = Keyspace::parse(name)?;
        if !self.buckets().await?.iter().any(|it| it.name == bucket)
            || !self.collections_of(bucket).await?.iter().any(|(it, _)| *it == keyspace.to_string())
        {
            return Err(StoreError::NoBucket(name.to_owned()));
        }
        let collection = self.cluster.bucket(bucket).scope(scope).collection(collection);
        Ok(known.entry(name.to_owned()).or_insert(collection).clone())
    }

    pub async fn drop_collection(&self, name: &str) -> Result<()> {
        self.collection(name).await?;
        self.collections.lock().await.remove(name);
        let Keyspace { bucket, scope, collection } = Keyspace::parse(name)?;
        let manager = self.cluster.bucket(bucket).collections();
        self.read(name, || manager.drop_collection(scope, collection, None)).await
    }

    pub async fn buckets(&self) -> Result<Vec<BucketSettings>> {
        let manager = self.cluster.buckets();
        self.read("", || manager.get_all_buckets(None)).await
    }

    /// Their names, and their own limits on expiry.
    pub async fn collections_of(&self, bucket: &str) -> Result<Vec<(String, MaxExpiryValue)>> {
        let manager = self.cluster.bucket(bucket).collections();
        let scopes = self.read(bucket, || manager.get_all_scopes(None)).await?;
        let all = scopes.iter().flat_map(|scope| scope.collections());
        let named = all.map(|it| {
            let keyspace = Keyspace { bucket, scope: it.scope_name(), collection: it.name() };
            (keyspace.to_string(), it.max_expiry())
        });
        Ok(named.filter(|(name, _)| Keyspace::parse(name).is_ok()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_safe_and_options_change_them() {
        let tuning = |query| {
            Tuning::take(&mut Location::parse(&format!("couchbase://a,b?{query}"), |_| None)?)
        };
        let safe = Tuning {
            consistency: ScanConsistency::RequestPlus,
            durability: Some(DurabilityLevel::MAJORITY),
            parallelism: None,
        };
        assert_eq!(tuning(""), Ok(safe));
        let quick = Tuning {
            consistency: ScanConsistency::NotBounded,
            durability: None,
            parallelism: Some(4),
        };
        assert_eq!(
            tuning("scan_consistency=not_bounded&durability=none&max_parallelism=4"),
            Ok(quick)
        );
        assert!(tuning("scan_consistency=at_plus").is_err());
    }
}
