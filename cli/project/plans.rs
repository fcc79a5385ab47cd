//! The plans for a project's buckets in one store, which `plan` shows and `apply` carries out.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use docschema_bucket::project::{Basis, Planned, nothing_published};
use docschema_bucket::{Bucket, Error};
use docschema_core::evolution::project::{Action, Evidence};
use docschema_store::{IfMissing, Store, StoreError};

use super::lock::Lock;
use super::report::{Report, Section};
use super::{Project, location, titles};
use crate::progress::with_progress;
use crate::target::{Target, author};

#[derive(clap::Args)]
pub struct Options {
    /// Allow a store or bucket that does not exist yet
    #[arg(long)]
    pub create: bool,
    /// Fail unless each file's title already holds its version
    #[arg(long)]
    require_versions: bool,
    #[command(flatten)]
    pub target: Target,
}

pub struct Entry {
    /// In the project. An environment may give the bucket another.
    pub name: &'static str,
    pub stored_name: String,
    /// `None` while it does not exist.
    pub bucket: Option<Bucket>,
    pub planned: Planned,
}

pub struct Plans {
    pub entries: Vec<Entry>,
    store: String,
    lock: Lock,
}

/// `None` for an embedded store that does not exist.
pub async fn store_if_there(target: &Target) -> Result<Option<Arc<dyn Store>>> {
    match location::is_missing_file(&target.location()?) {
        true => Ok(None),
        false => target.store(IfMissing::Fail).await.map(Some),
    }
}

async fn bucket_if_there(store: Option<&Arc<dyn Store>>, name: &str) -> Result<Option<Bucket>> {
    let Some(store) = store else { return Ok(None) };
    match Bucket::open(store.clone(), name, IfMissing::Fail).await {
        Err(Error::Store(StoreError::NoBucket(_))) => Ok(None),
        bucket => Ok(Some(bucket?.acting_as(author()))),
    }
}

impl Plans {
    pub async fn make(Options { target, require_versions, .. }: &Options) -> Result<Self> {
        let project = Project::require()?;
        let (names, lock) = (project.buckets(target.bucket.as_deref())?, Lock::read(project)?);
        let (store, mut entries) = (store_if_there(target).await?, Vec::new());
        for name in names {
            let declared = project.declared(name, target.environment()?)?;
            let stored_name = target.stored_name(name)?;
            let bucket = bucket_if_there(store.as_ref(), &stored_name).await?;
            let (published, basis) = match &bucket {
                Some(bucket) => bucket.published(&lock.pulled(name)).await.context(name)?,
                None => (nothing_published(store.as_deref()), Basis::default()),
            };
            let planner = project.planner(name, declared, published)?;
            let mut plan = match &bucket {
                Some(bucket) => with_progress(async |it| bucket.plan(&planner, it).await).await?,
                None => planner.plan(Evidence::Scan(None)),
            };
            if *require_versions {
                plan.schemas.iter_mut().for_each(|schema| schema.require_version());
            }
            entries.push(Entry {
                name,
                stored_name,
                bucket,
                planned: Planned { plan, planner, basis },
            });
        }
        Ok(Self { entries, store: location::without_secrets(&target.location()?), lock })
    }

    pub fn report(&self) -> Report<'_> {
        let sections = self.entries.iter().map(|entry| Section {
            bucket: &entry.stored_name,
            exists: entry.bucket.is_some(),
            plan: &entry.planned.plan,
        });
        Report { base: &self.store, is_commit: false, sections: sections.collect() }
    }

    /// A misspelt store or bucket would otherwise make every schema new, and so pass.
    pub fn require_buckets(&self, create: bool) -> Result<()> {
        let missing = self.entries.iter().filter(|it| it.bucket.is_none() && !create);
        let missing: Vec<_> = missing.map(|it| format!("{:?}", it.stored_name)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let (store, missing) = (&self.store, missing.join(" or "));
        bail!("{store} has no bucket {missing}; check the names, or add --create to have it made")
    }

    /// Fills in the titles, and records which files are what someone else has published.
    pub fn write_files(&mut self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for Entry { name, planned: Planned { plan, planner, .. }, .. } in &mut self.entries {
            lines.extend(titles::fill(plan, planner.declared())?);
            let behind = plan.schemas.iter().filter(|it| it.action == Action::Pull);
            let behind: Vec<_> = behind.map(|it| &it.review.name).collect();
            for schema in planner.declared().schemas.keys().filter(|it| !behind.contains(it)) {
                self.lock.take_in(name, planner.published(), schema);
            }
        }
        self.lock.save().context("the record of pulled versions cannot be written")?;
        Ok(lines)
    }
}
