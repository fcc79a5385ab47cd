//! TypeScript types for the schemas of a bucket, or of all.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_core::typescript::{self, NamedBucket, TypesError};

use crate::neighbours::if_there;
use crate::parallel::blocking;
use crate::{Bucket, Database, Error, Result, Snapshot};

type Writer = fn(&[NamedBucket<'_>]) -> std::result::Result<String, TypesError>;

impl Bucket {
    /// A TypeScript module with the types of the current schemas, and of those they refer to.
    pub async fn types(&self) -> Result<String> {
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
        module(snapshots, typescript::module_among).await
    }
}

impl Database {
    /// One module. A bucket that cannot be read fails it, as a part would not say that it is one.
    pub async fn types(&self) -> Result<String> {
        let mut snapshots = Vec::new();
        for bucket in self.buckets() {
            let named =
                |error| Error::Document { key: bucket.name.clone(), error: Box::new(error) };
            snapshots.push((bucket.name.clone(), bucket.snapshot().await.map_err(named)?));
        }
        module(snapshots, typescript::database_module).await
    }
}

async fn module(snapshots: Vec<(String, Arc<Snapshot>)>, write: Writer) -> Result<String> {
    blocking(move || {
        let buckets =
            snapshots.iter().map(|(name, snapshot)| (name.as_str(), snapshot.relations()));
        write(&buckets.collect::<Vec<_>>()).map_err(|it| Error::Unusable(it.to_string()))
    })
    .await
}
