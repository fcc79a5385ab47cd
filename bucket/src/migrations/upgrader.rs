//! Decides which migrations a document needs, runs them, and checks the result.

use std::collections::{BTreeMap, BTreeSet};

use docschema_core::compact::{Encoding, Layout, Nested};
use docschema_core::json::Document;
use docschema_core::migrate::{Chain, Migration, Subject};
use docschema_core::version::Version;
use serde_json::Value;

use super::passage::Passage;
use crate::forms::Unseen;
use crate::parallel::blocking;
use crate::{Bucket, Error, Result, Snapshot};

pub(crate) struct Upgrader {
    /// The versions to reach.
    goals: BTreeMap<Subject, Version>,
    /// Also for every layout, as one's new version may ask for another's.
    pub(super) chains: BTreeMap<Subject, Chain>,
    with_migrations: BTreeSet<Subject>,
    /// The version of a schema's documents that name none.
    pub(super) unversioned: Option<Version>,
}

/// From a document's version to its goal.
pub(crate) struct Leap {
    pub subject: Subject,
    pub from: Version,
    pub to: Version,
}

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
    ) -> Result<Self> {
        let subjects = snapshot.own_layouts().into_iter().chain(goals.keys().cloned());
        let chain = |subject: Subject| Ok((subject.clone(), snapshot.chain(subject, migrations)?));
        Ok(Self {
            chains: BTreeSet::from_iter(subjects).into_iter().map(chain).collect::<Result<_>>()?,
            goals,
            with_migrations: migrations.iter().filter_map(|it| it.subject().ok()).collect(),
            unversioned: None,
        })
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
        let leap = self.leap(snapshot, document, encoding)?;
        let inner = nested.0.values().map(|it| it.layout);
        let inner = inner.filter_map(|layout| Some(layout.id.as_version() < self.goal(layout)?));
        Ok(match (leap, inner.max()) {
            (Some(leap), _) if leap.from < leap.to => Standing::Outdated(Some(leap)),
            (_, Some(true)) => Standing::Outdated(None),
            (None, None) => Standing::Unconcerned,
            _ => Standing::Current,
        })
    }

    /// A team's own layout has its own versions, which come first if it has migrations.
    fn leap(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        encoding: Encoding<'_>,
    ) -> Result<Option<Leap>> {
        let (catalog, tags) = (&snapshot.catalog, snapshot.catalog.tags(document));
        let schema = tags.schema_name(catalog.settings()).filter(|_| !tags.deleted);
        let schema = schema.and_then(|it| self.goals.get_key_value(&Subject::Schema(it.into())));
        if let Some(layout) = encoding.layout()
            && let Some((subject, &to)) = self.goals.get_key_value(&subject_of(layout))
            && (schema.is_none() || self.with_migrations.contains(subject))
        {
            return Ok(Some(Leap { subject: subject.clone(), from: layout.id.as_version(), to }));
        }
        let Some((subject, &to)) = schema else { return Ok(None) };
        let named = catalog.release(subject.name(), tags.version.as_deref());
        let named = named.map_err(Error::Unresolved)?.version;
        let from = self.unversioned.filter(|_| tags.version.is_none()).unwrap_or(named);
        Ok(Some(Leap { subject: subject.clone(), from, to }))
    }

    /// Runs the steps. Afterwards `unseen` is about the result.
    pub(super) fn run<'s>(
        &self,
        snapshot: &'s Snapshot,
        mut document: Value,
        leap: Option<&Leap>,
        unseen: &mut Unseen<'s>,
    ) -> Result<Value> {
        Passage::new(self, snapshot, &mut document, unseen).run(leap)?;
        Ok(document)
    }

    /// The plain text of the upgraded document, which is valid.
    pub fn upgrade<'s>(
        &self,
        snapshot: &'s Snapshot,
        document: &Document<'_>,
        leap: Option<&Leap>,
        unseen: &mut Unseen<'s>,
    ) -> Result<Vec<u8>> {
        let text = self.run(snapshot, document.to_value(), leap, unseen)?.to_string().into_bytes();
        snapshot.validate(&crate::stored::parse(&text)?)?;
        Ok(text)
    }
}

impl Bucket {
    /// To the newest version of each schema and each of a team's own layouts.
    pub(crate) async fn upgrader(&self) -> Result<Upgrader> {
        let (snapshot, stored) = (self.full_snapshot().await?, self.migrations().await?);
        blocking(move || {
            let schemas = snapshot.catalog.history().names().map(|it| Subject::Schema(it.into()));
            let newest = |it: Subject| snapshot.version(&it, None).map(|version| (it, version));
            let goals = schemas.chain(snapshot.own_layouts()).map(newest).collect::<Result<_>>()?;
            Upgrader::new(&snapshot, goals, &stored.migrations)
        })
        .await
    }
}
