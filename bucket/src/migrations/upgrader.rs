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
use super::passage::Passage;
use super::stages::{Outcome, Stages, Undecided};
use crate::forms::Unseen;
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
pub(crate) struct Leap {
    pub subject: Subject,
    pub from: Version,
    pub to: Version,
    /// The version in its tag, if it is a schema's document and has one.
    pub named: Option<Version>,
}

pub(super) struct Upgraded {
    /// In the plain form, and valid.
    pub text: Vec<u8>,
    pub is_changed: bool,
    pub steps: Steps,
}

/// An inner error where the bucket is in order, and a person has to decide.
type Decided<T> = Result<std::result::Result<T, Undecided>>;

pub(crate) enum Standing {
    /// Neither it nor a document inside it has a goal.
    Unconcerned,
    Current,
    /// Without a leap, only documents inside it are.
    Outdated(Option<Leap>),
}

impl Snapshot {
    fn own_layouts(&self) -> BTreeSet<Subject> {
        let own = self.storage.forms.layouts.iter().filter(|layout| !layout.is_derived());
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

    pub fn standing(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        encoding: Encoding<'_>,
        nested: &Nested<'_>,
    ) -> Result<Standing> {
        let leap = self.leap(snapshot, document, encoding)?.map_err(|undecided| {
            Error::AmbiguousVersion(format!(
                "{undecided}; `docschema migrate --from VERSION` settles that"
            ))
        })?;
        Ok(self.standing_at(leap, nested))
    }

    pub(super) fn standing_at(&self, leap: Option<Leap>, nested: &Nested<'_>) -> Standing {
        let inner = nested.0.values().map(|it| it.layout);
        let inner = inner.filter_map(|layout| Some(layout.id.as_version() < self.goal(layout)?));
        match (leap, inner.max()) {
            (Some(leap), _) if leap.from < leap.to => Standing::Outdated(Some(leap)),
            // Only its tag is behind.
            (Some(leap), _)
                if leap.from.major == leap.to.major
                    && leap.named.is_some_and(|it| it < leap.to) =>
            {
                Standing::Outdated(Some(Leap { from: leap.to, ..leap }))
            }
            (_, Some(true)) => Standing::Outdated(None),
            (None, None) => Standing::Unconcerned,
            _ => Standing::Current,
        }
    }

    /// A team's own layout has its own versions, which come first if it has migrations.
    pub(super) fn leap(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        encoding: Encoding<'_>,
    ) -> Decided<Option<Leap>> {
        let (catalog, tags) = (&snapshot.catalog, snapshot.catalog.tags(document));
        let schema = tags.schema_name(catalog.settings()).filter(|_| !tags.deleted);
        let schema = schema.and_then(|it| self.goals.get_key_value(&Subject::Schema(it.into())));
        if let Some(layout) = encoding.layout()
            && let Some((subject, &to)) = self.goals.get_key_value(&subject_of(layout))
            && (schema.is_none() || self.with_migrations.contains(subject))
        {
            let (subject, from) = (subject.clone(), layout.id.as_version());
            return Ok(Ok(Some(Leap { subject, from, to, named: None })));
        }
        let Some((subject, &to)) = schema else { return Ok(Ok(None)) };
        let release = catalog.release(subject.name(), tags.version.as_deref());
        let named =
            Some(release.map_err(Error::Unresolved)?.version).filter(|_| tags.version.is_some());
        let from = self.tell(snapshot, document, subject, [named, self.answer]);
        Ok(from.map(|from| Some(Leap { subject: subject.clone(), from, to, named })))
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
            true if !chain.leads(from, to) => Outcome::Stranded,
            true => {
                let (before, mut after) = (document.to_value(), document.to_value());
                let ran = chain.run(&mut after, "", from, to);
                Outcome::of(&before, ran.map(|_| after).map_err(Error::from))
            }
        };
        self.stages[subject].choose(&snapshot.catalog, document, said, outcome)
    }

    /// Runs the steps. Afterwards `unseen` is about the result.
    pub(super) fn run<'s>(
        &self,
        snapshot: &'s Snapshot,
        mut document: Value,
        leap: Option<&Leap>,
        unseen: &mut Unseen<'s>,
    ) -> Result<(Value, Steps)> {
        let steps = Passage::new(self, snapshot, &mut document, unseen).run(leap)?;
        Ok((document, steps))
    }

    /// The plain text of the upgraded document, which is valid.
    pub fn upgrade<'s>(
        &self,
        snapshot: &'s Snapshot,
        document: &Document<'_>,
        leap: Option<&Leap>,
        unseen: &mut Unseen<'s>,
    ) -> Result<Vec<u8>> {
        Ok(self.upgraded(snapshot, document, leap, unseen)?.text)
    }

    /// A document that names no version gets no tag while it needs none: its application would
    /// keep the tag through later changes, and so make it lie.
    pub(super) fn upgraded<'s>(
        &self,
        snapshot: &'s Snapshot,
        document: &Document<'_>,
        leap: Option<&Leap>,
        unseen: &mut Unseen<'s>,
    ) -> Result<Upgraded> {
        let (before, was) = (document.to_value(), unseen.clone());
        let (mut after, steps) = self.run(snapshot, before.clone(), leap, unseen)?;
        let Some(Leap { subject: subject @ Subject::Schema(name), to, named, .. }) = leap else {
            let text = after.to_string().into_bytes();
            snapshot.conform_to_own(&mut parse(&text)?, unseen)?;
            return Ok(Upgraded { text, is_changed: true, steps });
        };
        let (release, is_changed) = (snapshot.release(name, *to)?, after != before);
        if named.is_none() || !(is_changed || self.retags) {
            let text = after.to_string().into_bytes();
            let mut result = parse(&text)?;
            let is_valid = snapshot.conform(release, &mut result, unseen).is_ok();
            let is_changed = is_changed || unseen.has_retyped(&was, &result);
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
        snapshot.conform(release, &mut parse(&text)?, unseen)?;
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
