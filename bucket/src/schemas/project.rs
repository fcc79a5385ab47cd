//! Plans and applies what the files of a project declare for a bucket.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_api::{Database, EnforcementState};
use docschema_core::compat::Verdict;
use docschema_core::evolution::Review;
use docschema_core::evolution::project::{
    BucketPlan, Declared, Enforce, Enforcing, Evidence, Planner, Published, Setting,
};
use docschema_core::json;
use docschema_core::migrate::Migration;
use docschema_core::set::Release;
use docschema_store::validator::is_warn_only;
use docschema_store::{Enforcer, Expect, Revision, Store};
use serde_json::Value;

use crate::parallel::blocking;
use crate::schemas::publications::{APPLIED, digest, key_of};
use crate::{Bucket, Error, Progress, Result, Snapshot};

const DIGEST_CHARACTERS: usize = 16;

/// Stands for one version with one content, in a project's record of what it has pulled.
pub fn fingerprint(Release { name, version, value, .. }: &Release) -> String {
    format!("{name}@{version} {}", &digest(value)[..DIGEST_CHARACTERS])
}

/// The revisions of the set and of the settings, at which a bucket was read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Basis([Option<Revision>; 2]);

impl Basis {
    fn of(snapshot: &Snapshot) -> Self {
        Self([snapshot.set_revision().cloned(), snapshot.settings_revision().cloned()])
    }
}

/// A plan, with all that it takes to carry out just that.
pub struct Planned {
    pub plan: BucketPlan,
    pub planner: Planner,
    pub basis: Basis,
}

/// What a bucket has that does not exist yet. Its store may not exist either.
pub fn nothing_published(store: Option<&dyn Store>) -> Published {
    let enforcing = store.and_then(Store::enforcer).map(absent);
    Published { enforcing, ..Published::of(&Declared::default()) }
}

fn absent(enforcer: &dyn Enforcer) -> Enforcing {
    let can_warn = enforcer.database() == Database::MongoDb;
    Enforcing { mode: Enforce::Off, is_outdated: false, can_warn }
}

impl Bucket {
    /// `pulled` holds the [`fingerprint`] of each version that the project has taken in.
    pub async fn published(&self, pulled: &BTreeSet<String>) -> Result<(Published, Basis)> {
        let snapshot = self.snapshot().await?;
        if snapshot.lacks_set() {
            return Err(Error::NoSet);
        }
        let history = snapshot.catalog.history();
        let current = history.set().names().filter_map(|name| history.current(name));
        let unpulled: Vec<_> = current.filter(|it| !pulled.contains(&fingerprint(it))).collect();
        let keys: Vec<_> = unpulled.iter().map(|it| key_of(&it.name, it.version)).collect();
        let keys: Vec<_> = keys.iter().map(String::as_str).collect();
        let notes = self.store.get(&self.name, &keys).await?;
        let is_applied =
            |note: &[u8]| json::parse::<Value>(note).is_ok_and(|it| it[APPLIED] == true);
        let needs_pull = unpulled.iter().zip(notes);
        let needs_pull =
            needs_pull.filter(|(_, note)| !note.as_ref().is_some_and(|it| is_applied(&it.text)));
        let needs_pull = needs_pull.map(|(release, _)| release.name.to_string()).collect();
        let unpulled = unpulled.iter().map(|release| release.name.to_string()).collect();
        let (migrations, enforcing) =
            (self.migrations().await?.migrations, self.enforcing().await?);
        let catalog = snapshot.catalog.clone();
        Ok((
            Published { catalog, migrations, enforcing, unpulled, needs_pull },
            Basis::of(&snapshot),
        ))
    }

    async fn enforcing(&self) -> Result<Option<Enforcing>> {
        let Some(enforcer) = self.store.enforcer() else { return Ok(None) };
        let Some(ours) = enforcer.installed(&self.name).await?.ours else {
            return Ok(Some(absent(enforcer)));
        };
        let mode = if is_warn_only(&ours) { Enforce::Warn } else { Enforce::Reject };
        let is_outdated = self.enforcement().await?.state == EnforcementState::Outdated;
        Ok(Some(Enforcing { mode, is_outdated, ..absent(enforcer) }))
    }

    /// Scans the documents if the plan depends on them, or would say how many it leaves behind.
    pub async fn plan(&self, planner: &Planner, progress: &Progress) -> Result<BucketPlan> {
        let impacts = match planner.wants_scan() {
            true => Some(self.impacts(planner.probe(), progress).await?),
            false => None,
        };
        let mut plan = planner.plan(Evidence::Scan(impacts.as_ref()));
        // Only the bucket has the layouts.
        for each in plan.migrations.iter_mut().filter(|it| it.migration.layout.is_some()) {
            let (snapshot, migration) = (self.full_snapshot().await?, each.migration.clone());
            let checked = blocking(move || snapshot.check_migration(&migration)).await;
            each.refusal = checked.err().map(|error| error.to_string());
        }
        Ok(plan)
    }

    /// The bucket as it is, unless its schemas, settings, migrations or validator have changed.
    pub async fn require_basis(&self, planned: &Planned) -> Result<Arc<Snapshot>> {
        let (snapshot, published) = (self.snapshot().await?, planned.planner.published());
        let mode = |enforcing: Option<Enforcing>| enforcing.map_or(Enforce::Off, |it| it.mode);
        let is_same = Basis::of(&snapshot) == planned.basis
            && self.migrations().await?.migrations == published.migrations
            && mode(self.enforcing().await?) == mode(published.enforcing);
        is_same.then_some(snapshot).ok_or_else(|| Error::StalePlan(self.name.clone()))
    }

    /// Fails if documents written since the plan's scan would now stop one of its versions.
    pub async fn require_same_verdict(&self, planned: &Planned, progress: &Progress) -> Result<()> {
        let rests_on_scan =
            |it: &Review| it.impact.is_some() && it.current.is_some() && !it.opens_rollout();
        if planned.plan.versions().any(rests_on_scan)
            && self.plan(&planned.planner, progress).await?.verdict() != Verdict::Yes
        {
            return Err(Error::StalePlan(self.name.clone()));
        }
        Ok(())
    }

    /// Publishes all versions in one commit, and then does the rest. Each step is one that a new
    /// plan would find done, so an interrupted run can be repeated. Gives a warning, if any.
    pub async fn apply(&self, planned: &Planned, message: Option<&str>) -> Result<Option<String>> {
        let Planned { plan, planner, .. } = planned;
        if plan.verdict() != Verdict::Yes {
            return Err(Error::Blocked("a plan that is refused cannot be applied".to_owned()));
        }
        let (snapshot, mut warning) = (self.require_basis(planned).await?, None);
        for review in plan.versions() {
            self.require_unused(&snapshot, review).await?;
        }
        if plan.versions().next().is_some() {
            let members = planner.members(plan);
            self.require_referenced_schemas(&snapshot, &members).await?;
            if !self.swap_set(&snapshot, members).await? {
                return Err(Error::StalePlan(self.name.clone()));
            }
            let versions = plan.versions().map(|it| (it.name.clone(), it.version)).collect();
            warning = self.follow_commit(&snapshot, versions, message, true).await;
        }
        let now = self.snapshot().await?;
        if now.catalog.settings() != planner.settings() {
            if now.settings_revision() != snapshot.settings_revision() {
                return Err(Error::StalePlan(self.name.clone()));
            }
            self.put_settings(planner.settings(), Expect::unchanged(now.settings_revision()))
                .await?;
        }
        let migrations: Vec<&Migration> = plan.migrations.iter().map(|it| &it.migration).collect();
        self.put_migrations(&migrations).await?;
        if plan.settings.iter().any(|change| change.setting == Setting::Enforcement) {
            match planner.declared().choices.enforcement {
                None => self.keep_validator_in_step().await?,
                Some(Enforce::Off) => self.remove_validator().await?,
                Some(mode) => self.install_validator(mode == Enforce::Warn).await?,
            }
        }
        Ok(warning)
    }
}
