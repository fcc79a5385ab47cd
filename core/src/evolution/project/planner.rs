//! Works out what would bring a bucket to what a project declares.

use std::sync::Arc;

use serde_json::Value;

use super::settings::{self, Enforce, Setting, SettingChange};
use super::{Action, BucketPlan, Declared, MigrationPlan, Published, SchemaPlan};
use crate::compat::{Bump, Direction, Rule, SetError, Verdict};
use crate::evolution::{Decision, DraftError, Impacts, Probe, Review, SetPlan, set};
use crate::migrate::{Chain, Migration, MigrationError, Subject};
use crate::set::{ANY_KIND, Catalog, Settings};
use crate::version::Version;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Schema(#[from] SetError<DraftError>),
    #[error("{file}: {error}")]
    Migration { file: String, error: MigrationError },
    #[error(transparent)]
    Setting(#[from] SettingError),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("`{table}` names the schema {name:?}, which has no file")]
    NoFile { table: &'static str, name: String },
    #[error("`kind_field` needs a name")]
    EmptyKindField,
    #[error("`enforcement` is \"warn\", which only MongoDB can do")]
    CannotWarn,
}

/// What is known of the stored documents.
#[derive(Clone, Copy)]
pub enum Evidence<'a> {
    /// What a full scan with [`Planner::probe`] found. `None` is enough unless the planner
    /// [wants one](Planner::wants_scan).
    Scan(Option<&'a Impacts>),
    /// There is no bucket, so the schemas alone decide, as when two files are compared.
    Offline { strict: bool },
}

/// Does all the comparing once.
pub struct Planner {
    declared: Declared,
    published: Published,
    /// The bucket's history, with the settings that it will have.
    catalog: Arc<Catalog>,
    set: SetPlan,
    /// The schemas whose files lack something that the bucket has.
    behind: Vec<String>,
}

impl Planner {
    pub fn new(declared: Declared, published: Published) -> Result<Self, PlanError> {
        let has_file = |name: &str| declared.schemas.contains_key(name);
        let mut settings = declared.choices.over(published.catalog.settings(), has_file);
        // As in a publish, unless the project lists the kinds itself.
        let Declared { bucket, choices, .. } = &declared;
        if choices.kinds.is_none()
            && has_file(bucket)
            && published.catalog.history().latest(bucket).is_none()
        {
            settings.kinds.entry(ANY_KIND.to_owned()).or_insert_with(|| bucket.clone());
        }
        let catalog = Arc::new(Catalog::new(published.catalog.history().clone(), settings));
        let exists = |name: &str| has_file(name) || catalog.history().latest(name).is_some();
        check_settings(&declared, &published, &exists)?;
        for (file, migration) in &declared.migrations {
            check_migration(file, migration, &declared, &exists)
                .map_err(|error| PlanError::Migration { file: file.clone(), error })?;
        }
        let is_behind =
            |name: &&String| published.ahead_of(name, &declared.schemas[*name]).is_some();
        let behind: Vec<_> = declared.schemas.keys().filter(is_behind).cloned().collect();
        let mut drafts = declared.schemas.clone();
        drafts.retain(|name, _| !behind.contains(name));
        let set = SetPlan::new(catalog.clone(), drafts)?;
        Ok(Self { declared, published, catalog, set, behind })
    }

    pub fn declared(&self) -> &Declared {
        &self.declared
    }

    pub fn published(&self) -> &Published {
        &self.published
    }

    /// Those that the bucket will have.
    pub fn settings(&self) -> &Settings {
        self.catalog.settings()
    }

    /// Whether a scan decides, or would say how many documents a version leaves behind.
    pub fn wants_scan(&self) -> bool {
        self.set
            .reviews(None)
            .any(|it| it.wants_scan() || it.opens_rollout() || it.current.is_none())
    }

    pub fn probe(&self) -> Probe {
        self.set.probe()
    }

    /// The members that `plan` writes into the set.
    pub fn members(&self, plan: &BucketPlan) -> Vec<(String, Value)> {
        plan.versions().filter_map(|review| self.set.member(review)).collect()
    }

    pub fn plan(&self, evidence: Evidence<'_>) -> BucketPlan {
        let impacts = match evidence {
            Evidence::Scan(impacts) => impacts,
            Evidence::Offline { .. } => None,
        };
        let reviews = self.set.reviews(impacts).filter(|it| !self.behind.contains(&it.name));
        let behind = self.behind.iter().filter_map(|name| set::unchanged(&self.catalog, name));
        let mut all: Vec<_> = reviews.chain(behind).map(|it| self.schema(it, evidence)).collect();
        let names = self.catalog.history().set().names();
        let without_file = names.filter(|name| !self.declared.schemas.contains_key(*name));
        let (removed, without_file): (Vec<_>, _) =
            without_file.map(str::to_owned).partition(|it| {
                matches!(evidence, Evidence::Offline { .. })
                    && self.settings().policy(it).guards(Direction::OldInNew)
            });
        all.retain(|it| !removed.contains(&it.review.name));
        for review in removed.iter().filter_map(|name| set::unchanged(&self.catalog, name)) {
            let (action, verdict) = (Action::Remove, Verdict::No);
            all.push(SchemaPlan { action, verdict, file: None, titled: None, review });
        }
        let is_idle = |it: &SchemaPlan| it.action == Action::Unchanged && !it.lacks_version();
        BucketPlan {
            unchanged: all.iter().filter(|it| is_idle(it)).count(),
            without_file,
            settings: self.setting_changes(),
            migrations: self.migrations(&all),
            notes: self.notes(&all),
            schemas: all.into_iter().filter(|it| !is_idle(it)).collect(),
        }
    }

    fn schema(&self, mut review: Review, evidence: Evidence<'_>) -> SchemaPlan {
        let schema = self.declared.schemas.get(&review.name);
        let titled = schema.and_then(|schema| Version::of(schema.value()));
        let file = schema.and_then(|schema| Some(schema.origins().first()?.file.name().to_owned()));
        let verdict = match evidence {
            Evidence::Scan(_) => review.verdict(),
            Evidence::Offline { strict } => judge_offline(&mut review, strict),
        };
        // The author's number may be in use elsewhere, so it is never changed in passing.
        let is_chosen = titled > review.current;
        // A commit's files have their versions already, and none goes back.
        let is_lowered = matches!(evidence, Evidence::Offline { .. })
            && titled.is_some_and(|titled| Some(titled) < review.current);
        let (action, verdict) = match review.decision {
            _ if self.behind.contains(&review.name) => (Action::Pull, Verdict::No),
            Decision::NeedsScan | Decision::Refused => (Action::Refuse, verdict),
            _ if (is_chosen || is_lowered) && titled != Some(review.version) => {
                (Action::Renumber, Verdict::No)
            }
            Decision::Passes => (Action::Publish, verdict),
            Decision::Unchanged => (Action::Unchanged, verdict),
        };
        SchemaPlan { action, verdict, file, titled, review }
    }

    fn setting_changes(&self) -> Vec<SettingChange> {
        let enforcing = self.published.enforcing;
        let now = enforcing.map_or(Enforce::Off, |it| it.mode);
        let wanted = enforcing.and(self.declared.choices.enforcement).unwrap_or(now);
        let stored = self.published.catalog.settings();
        let mut changes = settings::changes((stored, now), (self.settings(), wanted));
        if wanted == now && enforcing.is_some_and(|it| it.is_outdated) {
            let (from, to) = (Some("outdated".to_owned()), Some(settings::word(now)));
            changes.push(SettingChange { setting: Setting::Enforcement, name: None, from, to });
        }
        changes
    }

    /// A store may have passed over versions that another had, so a migration is stored even if
    /// the bucket lacks its ends. It may not lead beyond the schema's newest version.
    fn migrations(&self, schemas: &[SchemaPlan]) -> Vec<MigrationPlan> {
        let stored = &self.published.migrations;
        let overshoots = |migration: &Migration| {
            let name = migration.schema.as_deref()?;
            let planned = schemas.iter().find(|it| it.review.name == name);
            let latest = || Some(self.catalog.history().latest(name)?.version);
            let newest = planned.map(|it| it.review.version).or_else(latest)?;
            let [_, to] = migration.versions().ok()?;
            (newest < to).then(|| format!("it leads to {to}, but {name} ends at {newest}"))
        };
        let plan = |(file, migration): (&String, &Migration)| MigrationPlan {
            file: file.clone(),
            replaces: stored.iter().any(|known| known.has_ends_of(migration)),
            refusal: overshoots(migration),
            migration: migration.clone(),
        };
        self.declared.migrations.iter().filter(|(_, it)| !stored.contains(it)).map(plan).collect()
    }

    fn notes(&self, schemas: &[SchemaPlan]) -> Vec<String> {
        let declared = || self.declared.migrations.values();
        let stored = self.published.migrations.iter();
        let stored: Vec<_> =
            stored.filter(|it| !declared().any(|own| own.has_ends_of(it))).collect();
        let all: Vec<_> = declared().chain(stored.iter().copied()).cloned().collect();
        let mut notes = Vec::new();
        for review in schemas.iter().map(|it| &it.review).filter(|it| it.opens_rollout()) {
            let Review { name, current: Some(current), version, .. } = review else { continue };
            let chain = Chain::new(Subject::Schema(name.clone()), &all);
            if !chain.is_ok_and(|chain| chain.leads(*current, *version)) {
                notes.push(format!("No migration leads from {name} {current} to {version} yet."));
            }
        }
        for Migration { schema, layout, from, to, .. } in stored {
            let name = schema.as_deref().or(layout.as_deref()).unwrap_or_default();
            notes.push(format!("The migration of {name} from {from} to {to} has no file."));
        }
        let enforcement = self.declared.choices.enforcement;
        if self.published.enforcing.is_none() && enforcement.is_some_and(|it| it != Enforce::Off) {
            notes.push("This store cannot run a validator, so nothing is enforced in it.".into());
        }
        notes
    }
}

/// Settles by the verdicts what a bucket would settle by a scan.
fn judge_offline(review: &mut Review, strict: bool) -> Verdict {
    let Some(current) = review.current.filter(|_| !review.opens_rollout()) else {
        return Verdict::Yes;
    };
    let verdict = review.report.verdict(Rule { policy: review.policy, strict });
    match review.decision {
        Decision::Unchanged => {}
        Decision::Refused => return verdict.max(review.verdict()),
        _ if verdict == Verdict::Yes => review.decision = Decision::Passes,
        _ => {
            let how = if verdict == Verdict::No { "is not" } else { "could not be proved" };
            review.reasons = vec![format!("it {how} compatible with {} {current}", review.name)];
            review.decision = Decision::Refused;
            review.version = current.next(Bump::Major);
        }
    }
    verdict
}

fn check_settings(
    Declared { choices, .. }: &Declared,
    published: &Published,
    exists: &impl Fn(&str) -> bool,
) -> Result<(), SettingError> {
    let kinds = choices.kinds.iter().flat_map(|kinds| kinds.values()).map(|it| ("kinds", it));
    let policies = choices.policies.iter().flat_map(|all| all.keys()).map(|it| ("policies", it));
    if let Some((table, name)) = kinds.chain(policies).find(|(_, name)| !exists(name)) {
        return Err(SettingError::NoFile { table, name: name.clone() });
    }
    if choices.kind_field.as_deref() == Some("") {
        return Err(SettingError::EmptyKindField);
    }
    let cannot_warn = published.enforcing.is_some_and(|it| !it.can_warn);
    if cannot_warn && choices.enforcement == Some(Enforce::Warn) {
        return Err(SettingError::CannotWarn);
    }
    Ok(())
}

fn check_migration(
    file: &str,
    migration: &Migration,
    declared: &Declared,
    exists: &impl Fn(&str) -> bool,
) -> Result<(), MigrationError> {
    let subject = migration.subject()?;
    if matches!(&subject, Subject::Schema(name) if !exists(name)) {
        return Err(MigrationError(format!("{subject} has no file")));
    }
    Chain::new(subject, std::slice::from_ref(migration))?;
    let mut others = declared.migrations.iter().filter(|(other, _)| *other != file);
    match others.find(|(_, other)| other.has_ends_of(migration)) {
        Some((other, _)) => Err(MigrationError(format!("{other} leads between the same versions"))),
        None => Ok(()),
    }
}
