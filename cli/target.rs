//! The options that name a store, a bucket and some of its documents.

use std::io::{IsTerminal, stderr};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use docschema_bucket::{Bucket, Error};
use docschema_core::schema::Schema;
use docschema_core::select::Split;
use docschema_core::set::{Catalog, Release};
use docschema_store::{IfMissing, Store, StoreError};

use crate::files;
use crate::output::{FirstFew, printable};
use crate::project::manifest::Environment;
use crate::project::{Project, location};

pub const DEFAULT_STORE: &str = "docschema.db";
pub const DEFAULT_BUCKET: &str = "default";
const STORE_VARIABLE: &str = "DOCSCHEMA_STORE";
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
    /// one [env: DOCSCHEMA_STORE] [default: the project's, or docschema.db]
    #[arg(long, global = true)]
    store: Option<String>,
    /// The bucket in that store [default: the project's, or default]
    #[arg(long, global = true, env = "DOCSCHEMA_BUCKET")]
    pub bucket: Option<String>,
    /// An environment of the project, which names the store
    #[arg(long = "env", global = true, env = "DOCSCHEMA_ENV", value_name = "NAME")]
    environment: Option<String>,
}

impl Target {
    pub fn is_given(&self) -> bool {
        self.given_store().is_some() || self.bucket.is_some() || self.environment.is_some()
    }

    /// Whether anything but the defaults says which bucket is meant.
    pub fn is_known(&self) -> Result<bool> {
        Ok(self.is_given() || Project::find()?.is_some())
    }

    pub fn given_store(&self) -> Option<String> {
        self.store.clone().or_else(|| std::env::var(STORE_VARIABLE).ok())
    }

    pub fn environment(&self) -> Result<Option<&'static Environment>> {
        let name = self.environment.as_deref().filter(|name| !name.is_empty());
        name.map(|name| Project::require()?.environment(name)).transpose()
    }

    /// The project, if its files are to be read in place of a store.
    pub fn files(&self) -> Result<Option<&'static Project>> {
        match self.store.is_some() || self.environment()?.is_some() {
            true => Ok(None),
            false => Project::find(),
        }
    }

    /// An environment's own store comes before the variable, which a shell may have kept.
    pub fn location(&self) -> Result<String> {
        let Some(environment) = self.environment()? else {
            if let Some(store) = self.given_store() {
                return Ok(store);
            }
            let own = Project::find()?.map(|it| it.store(None).unwrap_or(it.file(DEFAULT_STORE)));
            return Ok(own.unwrap_or(DEFAULT_STORE.to_owned()));
        };
        let own = Project::require()?.store(Some(environment));
        let store = self.store.clone().or(own).or_else(|| self.given_store());
        store.context("the environment names no store; give --store, or set DOCSCHEMA_STORE")
    }

    /// What a bucket of the project is named in the store.
    pub fn stored_name(&self, bucket: &str) -> Result<String> {
        let renamed = self.environment()?.and_then(|it| it.buckets.get(bucket));
        Ok(renamed.map_or(bucket, String::as_str).to_owned())
    }

    pub async fn store(&self, if_missing: IfMissing) -> Result<Arc<dyn Store>> {
        Ok(docschema_store::open(&self.location()?, if_missing).await?)
    }

    pub async fn open(&self, if_missing: IfMissing) -> Result<Bucket> {
        self.open_for(None, if_missing).await
    }

    /// In a project of several buckets, the file of `schema` tells which is meant.
    pub async fn open_for(&self, schema: Option<&str>, if_missing: IfMissing) -> Result<Bucket> {
        let name = match &self.bucket {
            Some(name) => name,
            None => Project::find()?.map_or(Ok(DEFAULT_BUCKET), |it| it.default_bucket(schema))?,
        };
        self.open_named(&self.stored_name(name)?, if_missing).await
    }

    pub async fn open_named(&self, name: &str, if_missing: IfMissing) -> Result<Bucket> {
        let location = self.location()?;
        let is_new = location::is_missing_file(&location);
        let store = self.store(if_missing).await?;
        if if_missing == IfMissing::Create
            && store.create_bucket(name).await?
            // The defaults cannot be misspelt, so a script that uses them is not told.
            && (self.is_known()? || stderr().is_terminal())
        {
            tell_created(&location, name, is_new);
        }
        open_bucket(store, name).await
    }

    /// That of the bucket which has `NAME` or `NAME@VERSION`.
    pub async fn catalog(&self, reference: &str) -> Result<Arc<Catalog>> {
        let bucket = self.open_for(reference.split('@').next(), IfMissing::Fail).await?;
        Ok(bucket.snapshot().await?.catalog.clone())
    }

    /// The schema that `NAME` or `NAME@VERSION` names.
    pub async fn release(&self, reference: &str) -> Result<Release> {
        Ok(self.catalog(reference).await?.referenced(reference)?.clone())
    }

    /// The schema that an argument names in the project's files or in the bucket, with its name.
    /// `None` if the argument is a file, or has to be one.
    pub async fn named_schema(&self, argument: &Path) -> Result<Option<(String, Schema)>> {
        let (path, name) = (files::split(argument).0, argument.to_string_lossy());
        if path.is_file() || path == "-" || !self.is_known()? {
            return Ok(None);
        }
        if let Some(project) = self.files()?.filter(|_| !name.contains('@'))
            && let Some(found) = project.schema(self.bucket.as_deref(), &name)?
        {
            return Ok(Some((name.into_owned(), found)));
        }
        if !self.is_given() && !name.contains('@') {
            return Ok(None);
        }
        let release = self.release(&name).await?;
        Ok(Some((release.name.to_string(), release.schema())))
    }
}

pub async fn open_bucket(store: Arc<dyn Store>, name: &str) -> Result<Bucket> {
    match Bucket::open(store.clone(), name, IfMissing::Fail).await {
        Err(error @ Error::Store(StoreError::NoBucket(_))) => {
            // Listing them takes rights that the user may lack.
            let others = store.buckets().await.unwrap_or_default();
            ensure!(others.is_empty(), "{error}; --bucket takes {}", listed(&others));
            Err(error.into())
        }
        bucket => Ok(bucket?.acting_as(author())),
    }
}

/// A misspelt name would otherwise go unnoticed.
pub fn tell_created(location: &str, bucket: &str, is_new_store: bool) {
    let store = printable(&location::without_secrets(location));
    match is_new_store {
        true => eprintln!("note: created the store {store}, with the bucket {bucket:?}"),
        false => eprintln!("note: created the bucket {bucket:?} in {store}"),
    }
}

pub fn author() -> Option<String> {
    AUTHOR_VARIABLES.iter().find_map(|name| std::env::var(name).ok())
}

fn listed(names: &[String]) -> String {
    FirstFew::of(names, names.len() as u64, 20).joined(", ...")
}
