//! TypeScript types for the schemas of a bucket, or of all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use docschema_core::json::Document;
use docschema_core::schema::bson::Type;
use docschema_core::typescript::{self, Driver, NamedBucket, TypesError};
use docschema_store::Scan;

use crate::neighbours::if_there;
use crate::parallel::blocking;
use crate::{Bucket, Database, Error, Result, Snapshot, scan};

/// Enough to get past stray strings, which sort before ObjectIds.
const SAMPLED_KEYS: usize = 500;

type Writer = fn(&[NamedBucket<'_>], Option<&Driver>) -> std::result::Result<String, TypesError>;

impl Bucket {
    /// A TypeScript module with the types of the current schemas, and of those they refer to.
    /// With `for_driver`, values are as MongoDB's driver gives them.
    pub async fn types(&self, for_driver: bool) -> Result<String> {
        let own = self.snapshot().await?;
        let far = own.relations().far_targets().into_values();
        let others: BTreeSet<&str> = far.map(|far| far.bucket).collect();
        let mut snapshots = vec![(self.name.clone(), own.clone())];
        for name in others {
            let other = self.neighbour(name);
            if name != self.name
                && other.is_readable()
                && let Some(snapshot) = if_there(other.snapshot().await)?
            {
                snapshots.push((other.name, snapshot));
            }
        }
        let buckets = snapshots.iter().map(|(name, _)| self.neighbour(name)).collect();
        module(snapshots, driver(buckets, for_driver).await?, typescript::module_among).await
    }

    /// The commonest type among the first `_id`s, where one that is no string or number counts as
    /// wrapped. `None` in an empty collection.
    pub(crate) async fn usual_key_type(&self) -> Result<Option<Type>> {
        let batch = self.page(&Scan { limit: SAMPLED_KEYS, ..Scan::ALL }).await?;
        let mut counts = BTreeMap::<Type, usize>::new();
        for entry in scan::data(&batch) {
            let own = entry.types.complete(&Document::parse(entry.text)?).at("/_id");
            *counts.entry(own.unwrap_or(Type::Wrapped)).or_default() += 1;
        }
        Ok(counts.into_iter().max_by_key(|(_, count)| *count).map(|(own, _)| own))
    }
}

impl Database {
    /// One module. A bucket that cannot be read fails it, as a part would not say that it is one.
    pub async fn types(&self, for_driver: bool) -> Result<String> {
        let mut snapshots = Vec::new();
        for bucket in self.buckets() {
            let named =
                |error| Error::Document { key: bucket.name.clone(), error: Box::new(error) };
            snapshots.push((bucket.name.clone(), bucket.snapshot().await.map_err(named)?));
        }
        module(
            snapshots,
            driver(self.buckets().to_vec(), for_driver).await?,
            typescript::database_module,
        )
        .await
    }
}

async fn driver(buckets: Vec<Bucket>, is_wanted: bool) -> Result<Option<Driver>> {
    if !is_wanted {
        return Ok(None);
    }
    let mut keys = Driver::new();
    for bucket in buckets {
        if !bucket.store.has_types() {
            return Err(Error::Unsupported("only a bucket in MongoDB has types for its driver"));
        }
        // An empty collection will get the driver's own ObjectIds.
        keys.insert(bucket.name.clone(), bucket.usual_key_type().await?.unwrap_or(Type::ObjectId));
    }
    Ok(Some(keys))
}

async fn module(
    snapshots: Vec<(String, Arc<Snapshot>)>,
    driver: Option<Driver>,
    write: Writer,
) -> Result<String> {
    blocking(move || {
        let buckets =
            snapshots.iter().map(|(name, snapshot)| (name.as_str(), snapshot.relations()));
        write(&buckets.collect::<Vec<_>>(), driver.as_ref()).map_err(Error::Types)
    })
    .await
}
