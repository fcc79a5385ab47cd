//! Decides which migrations a document needs, runs them, and checks the result.

use std::collections::{BTreeMap, BTreeSet};

use docschema_core::compact::{Encoding, Layout, Nested};
use docschema_core::json::Document;
use docschema_core::migrate::{Chain, Migration, Subject};
use docschema_core::set;
use docschema_core::version::Version;
use serde_json::Value;

use super::findings::Steps;
use super::originals::Run;
use super::stages::{Outcome, Stages, Undecided};
use super::traversal::Traversal;
use crate::encodings::StoredDetails;
use crate::parallel::blocking;
use crate::stored::parse;
use crate::{Bucket, Error, Result, Snapshot};

pub(crate) struct Upgrader {
    /// The versions to reach.
    goals: BTreeMap<Subject, Version>,
    /// Also for every layout, as one's new version may ask for another's.
    pub(super) chains: BTreeMap<Subject, Chain>,
    with_migrations: BTreeSet<Subject>,
    /// Of each schema that has a goal.
    stages: BTreeMap<Subject, Stages>,
    /// The version of the documents whose version cannot be told.
    pub(super) answer: Option<Version>,
    /// Whether a document that the steps do not change is still to name its new version.
    pub(super) retags: bool,
}

/// From a document's version to its goal.
pub(crate) struct VersionChange {
    pub subject: Subject,
    pub from: Version,
    pub to: Version,
    /// The version in its tag, if it is a schema's document and has one.
    pub named: Option<Version>,
}

pub(super) struct Upgraded {
    /// In the plain encoding, and valid.
    pub text: Vec<u8>,
    pub is_changed: bool,
    pub steps: Steps,
}

/// An inner error where the bucket is in order, and a person has to decide.
type Decided<T> = Result<std::result::Result<T, Undecided>>;

pub(crate) enum UpgradeState {
    /// Neither it nor a document inside it has a goal.
    Unconcerned,
    Current,
    /// Without a version change, only documents inside it are.
    Outdated(Option<VersionChange>),
}

impl Snapshot {
    fn own_layouts(&self) -> BTreeSet<Subject> {
        let own = self.storage.encodings.layouts.iter().filter(|layout| !layout.is_derived());
        own.map(subject_of).collect()
    }
}

pub(super) fn subject_of(layout: &Layout) -> Subject {
    Subject::Layout(layout.id.name.clone())
}

impl Upgrader {
    pub(super) fn new(
        snapshot: &Snapshot,
        goals: BTreeMap<Subject, Version>,
        migrations: &[Migration],
        runs: &[Run],
    ) -> Result<Self> {
        let subjects = snapshot.own_layouts().into_iter().chain(goals.keys().cloned());
        let chain = |subject: Subject| Ok((subject.clone(), snapshot.chain(subject, migrations)?));
        let chains: BTreeMap<_, _> =
            BTreeSet::from_iter(subjects).into_iter().map(chain).collect::<Result<_>>()?;
        let schemas = chains.iter().filter(|(subject, _)| matches!(subject, Subject::Schema(_)));
        let stages = schemas.map(|(subject, chain)| {
            let has_run = runs.iter().any(|run| run.version(subject).is_some());
            Ok((subject.clone(), Stages::new(&snapshot.catalog, chain, has_run)?))
        });
        let stages = stages.collect::<Result<_>>()?;
        let with_migrations = migrations.iter().filter_map(|it| it.subject().ok()).collect();
        Ok(Self { goals, chains, with_migrations, stages, answer: None, retags: true })
    }

    /// Whether a document could be of one version or another.
    pub(super) fn has_choices(&self) -> bool {
        self.stages.values().any(Stages::are_several)
    }

    pub(super) fn goal(&self, layout: &Layout) -> Option<Version> {
        self.goals.get(&subject_of(layout)).copied()
    }

    pub fn upgrade_state(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        encoding: Encoding<'_>,
        nested: &Nested<'_>,
    ) -> Result<UpgradeState> {
        let change = self.version_change(snapshot, document, encoding)?.map_err(|undecided| {
            Error::AmbiguousVersion(format!(
                "{undecided}; `docschema migrate --from VERSION` settles that"
            ))
        })?;
        Ok(self.upgrade_state_of(change, nested))
    }

    pub(super) fn upgrade_state_of(
        &self,
        change: Option<VersionChange>,
        nested: &Nested<'_>,
    ) -> UpgradeState {
        let inner = nested.0.values().map(|it| it.layout);
        let inner = inner.filter_map(|layout| Some(layout.id.as_version() < self.goal(layout)?));
        match (change, inner.max()) {
            (Some(change), _) if change.from < change.to => UpgradeState::Outdated(Some(change)),
            // Only its tag is behind.
            (Some(change), _)
                if change.from.major == change.to.major
                    && change.named.is_some_and(|it| it < change.to) =>
            {
                UpgradeState::Outdated(Some(VersionChange { from: change.to, ..change }))
            }
            (_, Some(true)) => UpgradeState::Outdated(None),
            (None, None) => UpgradeState::Unconcerned,
            _ => UpgradeState::Current,
        }
    }

    /// A team's own layout has its own versions, which come first if it has migrations.
    pub(super) fn version_change(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        encoding: Encoding<'_>,
    ) -> Decided<Option<VersionChange>> {
        let (catalog, tags) = (&snapshot.catalog, snapshot.catalog.tags(document));
        let schema = tags.schema_name(catalog.settings()).filter(|_| !tags.deleted);
        let schema = schema.and_then(|it| self.goals.get_key_value(&Subject::Schema(it.into())));
        if let Some(layout) = encoding.layout()
            && let Some((subject, &to)) = self.goals.get_key_value(&subject_of(layout))
            && (schema.is_none() || self.with_migrations.contains(subject))
        {
            let (subject, from) = (subject.clone(), layout.id.as_version());
            return Ok(Ok(Some(VersionChange { subject, from, to, named: None })));
        }
        let Some((subject, &to)) = schema else { return Ok(Ok(None)) };
        let release = catalog.release(subject.name(), tags.version.as_deref());
        let named =
            Some(release.map_err(Error::Unresolved)?.version).filter(|_| tags.version.is_some());
        let from = self.tell(snapshot, document, subject, [named, self.answer]);
        Ok(from.map(|from| Some(VersionChange { subject: subject.clone(), from, to, named })))
    }

    /// `said` is the version that the document names, and the one that a person has given.
    fn tell(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        subject: &Subject,
        said: [Option<Version>; 2],
    ) -> std::result::Result<Version, Undecided> {
        let (to, chain) = (self.goals[subject], &self.chains[subject]);
        let outcome = |from| match from < to {
            false => Outcome::Stays,
            true if !chain.leads(from, to) => Outcome::NoMigration,
            true => {
                let (before, mut after) = (document.to_value(), document.to_value());
                let ran = chain.run(&mut after, "", from, to);
                Outcome::of(&before, ran.map(|_| after).map_err(Error::from))
            }
        };
        self.stages[subject].choose(&snapshot.catalog, document, said, outcome)
    }

    /// Runs the steps. Afterwards `details` is about the result.
    pub(super) fn run<'s>(
        &self,
        snapshot: &'s Snapshot,
        mut document: Value,
        change: Option<&VersionChange>,
        details: &mut StoredDetails<'s>,
    ) -> Result<(Value, Steps)> {
        let steps = Traversal::new(self, snapshot, &mut document, details).run(change)?;
        Ok((document, steps))
    }

    /// The plain text of the upgraded document, which is valid.
    pub fn upgrade<'s>(
        &self,
        snapshot: &'s Snapshot,
        document: &Document<'_>,
        change: Option<&VersionChange>,
        details: &mut StoredDetails<'s>,
    ) -> Result<Vec<u8>> {
        Ok(self.upgraded(snapshot, document, change, details)?.text)
    }

    /// A document that names no version gets no tag while it needs none: its application would
    /// keep the tag through later changes, and so make it lie.
    pub(super) fn upgraded<'s>(
        &self,
        snapshot: &'s Snapshot,
        document: &Document<'_>,
        change: Option<&VersionChange>,
        details: &mut StoredDetails<'s>,
    ) -> Result<Upgraded> {
        let (before, was) = (document.to_value(), details.clone());
        let (mut after, steps) = self.run(snapshot, before.clone(), change, details)?;
        let Some(VersionChange { subject: subject @ Subject::Schema(name), to, named, .. }) =
            change
        else {
            let text = after.to_string().into_bytes();
            snapshot.conform_to_own(&mut parse(&text)?, details)?;
            return Ok(Upgraded { text, is_changed: true, steps });
        };
        let (release, is_changed) = (snapshot.release(name, *to)?, after != before);
        if named.is_none() || !(is_changed || self.retags) {
            let text = after.to_string().into_bytes();
            let mut result = parse(&text)?;
            let is_valid = snapshot.conform(release, &mut result, details).is_ok();
            let is_changed = is_changed || details.has_retyped(&was, &result);
            let is_sure_to_stay = || {
                let (catalog, tags) = (&snapshot.catalog, snapshot.catalog.tags(&result));
                tags.schema_name(catalog.settings()) == Some(name)
                    && self.tell(snapshot, &result, subject, [None; 2]).is_ok_and(|it| it >= *to)
            };
            if is_valid && (!is_changed || is_sure_to_stay()) {
                drop(result);
                return Ok(Upgraded { text, is_changed, steps });
            }
        }
        set::set_tags(&mut after, name, *to);
        let text = after.to_string().into_bytes();
        snapshot.conform(release, &mut parse(&text)?, details)?;
        Ok(Upgraded { text, is_changed: true, steps })
    }
}

impl Bucket {
    /// To the newest version of each schema and each of a team's own layouts.
    pub(crate) async fn upgrader(&self) -> Result<Upgrader> {
        let (snapshot, stored) = (self.full_snapshot().await?, self.migrations().await?);
        let runs = self.indexed_runs().await?;
        blocking(move || {
            let schemas = snapshot.catalog.history().names().map(|it| Subject::Schema(it.into()));
            let newest = |it: Subject| snapshot.version(&it, None).map(|version| (it, version));
            let goals = schemas.chain(snapshot.own_layouts()).map(newest).collect::<Result<_>>()?;
            Upgrader::new(&snapshot, goals, &stored.migrations, &runs)
        })
        .await
    }
}
