//! The options that name a store, a bucket and some of its documents.

use std::sync::Arc;

use anyhow::{Result, ensure};
use docschema_bucket::{Bucket, Error};
use docschema_core::select::Split;
use docschema_core::set::{Catalog, Release};
use docschema_store::{IfMissing, Store, StoreError};

const DEFAULT_STORE: &str = "docschema.db";
const DEFAULT_BUCKET: &str = "default";
/// The first that is set says who publishes.
const AUTHOR_VARIABLES: [&str; 3] = ["DOCSCHEMA_AUTHOR", "USER", "USERNAME"];

#[derive(Debug, Clone, clap::Args)]
pub struct Only {
    /// Only documents of this kind (repeatable)
    #[arg(long = "kind", value_name = "KIND")]
    pub kinds: Vec<String>,
    /// Only documents of this schema (repeatable)
    #[arg(long = "schema", value_name = "NAME")]
    pub schemas: Vec<String>,
    /// Only the Kth of N equal shares of the keys, counting from 1
    #[arg(long, value_name = "K/N")]
    pub split: Option<Split>,
}

#[derive(Debug, Clone, clap::Args)]
pub struct Target {
    /// The store: a couchdb://, mongodb:// or couchbase:// URL, or a file path for the embedded
    /// one [default: docschema.db]
    #[arg(long, global = true, env = "DOCSCHEMA_STORE", hide_env_values = true)]
    store: Option<String>,
    /// The bucket in that store [default: default]
    #[arg(long, global = true, env = "DOCSCHEMA_BUCKET")]
    pub bucket: Option<String>,
}

impl Target {
    pub fn is_given(&self) -> bool {
        self.store.is_some() || self.bucket.is_some()
    }

    pub fn location(&self) -> &str {
        self.store.as_deref().unwrap_or(DEFAULT_STORE)
    }

    pub async fn store(&self, if_missing: IfMissing) -> Result<Arc<dyn Store>> {
        Ok(docschema_store::open(self.location(), if_missing).await?)
    }

    pub async fn open(&self, if_missing: IfMissing) -> Result<Bucket> {
        let name = self.bucket.as_deref().unwrap_or(DEFAULT_BUCKET);
        let store = self.store(if_missing).await?;
        let bucket = match Bucket::open(store.clone(), name, if_missing).await {
            Err(error @ Error::Store(StoreError::NoBucket(_))) => {
                // Listing them takes rights that the user may lack.
                let others = store.buckets().await.unwrap_or_default();
                ensure!(others.is_empty(), "{error}; --bucket takes {}", listed(&others));
                return Err(error.into());
            }
            bucket => bucket?,
        };
        Ok(bucket.acting_as(author()))
    }

    pub async fn catalog(&self) -> Result<Arc<Catalog>> {
        Ok(self.open(IfMissing::Fail).await?.snapshot().await?.catalog.clone())
    }

    /// The schema that `NAME` or `NAME@VERSION` names.
    pub async fn release(&self, reference: &str) -> Result<Release> {
        Ok(self.catalog().await?.referenced(reference)?.clone())
    }
}

pub fn author() -> Option<String> {
    AUTHOR_VARIABLES.iter().find_map(|name| std::env::var(name).ok())
}

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 20;
    let more = if names.len() > SHOWN { ", ..." } else { "" };
    names[..names.len().min(SHOWN)].join(", ") + more
}
