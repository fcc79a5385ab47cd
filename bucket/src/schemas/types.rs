//! TypeScript types for the schemas of a bucket, or of all.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_core::json::Document;
use docschema_core::schema::bson::Type;
use docschema_core::typescript::{self, Driver, NamedBucket, TypesError};
use docschema_store::Scan;

use crate::neighbours::if_there;
use crate::parallel::blocking;
use crate::{Bucket, Database, Error, Result, Snapshot, scan};

/// Enough to get past the documents of docschema that a collection may hold.
const SAMPLED_KEYS: usize = 100;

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

    /// The type of the first `_id`. An empty collection will get the driver's own ObjectIds.
    async fn key_type(&self) -> Result<Option<Type>> {
        let batch = self.page(&Scan { limit: SAMPLED_KEYS, ..Scan::ALL }).await?;
        let Some(first) = scan::data(&batch).next() else { return Ok(Some(Type::ObjectId)) };
        Ok(first.types.complete(&Document::parse(first.text)?).at("/_id"))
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
        keys.insert(bucket.name.clone(), bucket.key_type().await?);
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
