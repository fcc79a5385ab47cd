//! Makes the layouts or short names that an encoding needs, before any document uses them.

use std::collections::BTreeMap;
use std::sync::Arc;

use docschema_core::compact::{
    self, Definition, EncodingKind, LayoutId, Survey, Target, Targets, Vocabulary,
};
use docschema_core::schema::graph::Graph;
use docschema_core::set::{Release, keys};
use docschema_core::version::Version;

use super::{Storage, Table};
use crate::retry::retry;
use crate::{Bucket, Error, Result, Snapshot};

/// Some versions of one schema, and what their documents hold.
pub(super) type Surveys = BTreeMap<Version, Survey>;

pub(super) struct Provision {
    /// Each after those it uses.
    pub layouts: Vec<(LayoutId, Definition)>,
    pub names: Vec<String>,
    /// The bucket once it has those.
    pub storage: Storage,
}

pub(crate) fn graph(release: &Release) -> Result<&Graph> {
    release.graph().map(Arc::as_ref).map_err(|error| Error::Unresolved(release.broken(error)))
}

impl Provision {
    pub fn plan(
        snapshot: &Snapshot,
        schema: &str,
        encoding: EncodingKind,
        surveys: &Surveys,
    ) -> Result<Self> {
        let (catalog, storage) = (&snapshot.catalog, snapshot.storage.clone());
        let mut plan = Self { layouts: Vec::new(), names: Vec::new(), storage };
        let mut versions = BTreeMap::new();
        for (version, survey) in surveys.iter().filter(|_| encoding != EncodingKind::Plain) {
            let Some(release) = catalog.history().release(schema, *version) else { continue };
            let layout = match encoding.has_layout() {
                true => Some(plan.layout(release, survey, &catalog.settings().kind_field)?),
                false => plan.shorten(release, survey).map(|()| None)?,
            };
            versions.insert(*version, layout);
        }
        set_target(&mut plan.storage.targets, schema, &Target { encoding, versions });
        Ok(plan)
    }

    /// For a compact schema whose current version was published after it was compacted.
    fn outstanding(snapshot: &Snapshot) -> Option<(String, Self)> {
        snapshot.storage.targets.schemas.iter().find_map(
            |(schema, Target { encoding, versions })| {
                let version = snapshot.catalog.history().current(schema)?.version;
                let is_new = *encoding != EncodingKind::Plain && !versions.contains_key(&version);
                let surveys = is_new.then(|| Surveys::from([(version, Survey::default())]))?;
                // A schema that is broken fails the writes that name it, and no others.
                Some((schema.clone(), Self::plan(snapshot, schema, *encoding, &surveys).ok()?))
            },
        )
    }

    fn layout(&mut self, release: &Release, survey: &Survey, kind_field: &str) -> Result<LayoutId> {
        if let Some(tied) = self.storage.encodings.tied_layout(release) {
            return Ok(tied.id.clone());
        }
        let (known, schema) = (&self.storage.encodings.layouts, &*release.name);
        // The versions of a team's own layout stay theirs to number.
        let is_taken = known.versions(schema).iter().any(|layout| !layout.is_derived());
        let name = if is_taken { format!("{schema}-derived") } else { schema.to_owned() };
        let template =
            Definition { derived_from: Some(schema.to_owned()), ..Definition::default() };
        let slots = |declared: Vec<&str>| survey.slots(declared, kind_field);
        let (id, added) = compact::derive(&name, graph(release)?, known, &template, slots);
        self.storage.encodings.layouts = known.with(added.clone());
        self.layouts.extend(added);
        Ok(id)
    }

    fn shorten(&mut self, release: &Release, survey: &Survey) -> Result<()> {
        let table = &mut self.storage.encodings.names;
        let names = survey.names(&Vocabulary::new(graph(release)?), table);
        table.add(names.iter().map(String::as_str));
        self.names.extend(names);
        Ok(())
    }
}

/// Other versions keep what they have, unless the encoding changes.
fn set_target(targets: &mut Targets, schema: &str, target: &Target) {
    match targets.schemas.get_mut(schema).filter(|known| known.encoding == target.encoding) {
        Some(known) => known.versions.extend(target.versions.clone()),
        None => drop(targets.schemas.insert(schema.to_owned(), target.clone())),
    }
}

impl Bucket {
    /// Makes a plan durable. False if another process took one of its layouts' versions first.
    pub(super) async fn provide(&self, schema: &str, plan: &Provision) -> Result<bool> {
        if !self.add_layouts(&plan.layouts).await? {
            return Ok(false);
        }
        // The ids are those that the names get here, which need not be the plan's.
        let add = |table: &mut Table| table.names.add(plan.names.iter().map(String::as_str));
        self.update_own(keys::NAMES, add).await?;
        if let Some(target) = plan.storage.targets.schemas.get(schema) {
            let change = |targets: &mut Targets| {
                targets.id.get_or_insert_with(|| uuid::Uuid::now_v7().to_string());
                set_target(targets, schema, target);
            };
            self.update_own(keys::ENCODINGS, change).await?;
        }
        Ok(true)
    }

    /// A snapshot in which every compact schema's current version has been provided for.
    pub(crate) async fn snapshot_for_writing(&self, is_full: bool) -> Result<Arc<Snapshot>> {
        let snapshot = if is_full { self.full_snapshot().await? } else { self.snapshot().await? };
        if Provision::outstanding(&snapshot).is_none() {
            return Ok(snapshot);
        }
        retry(|| async {
            let snapshot = self.full_snapshot().await?;
            match Provision::outstanding(&snapshot) {
                Some((schema, plan)) => self.provide(&schema, &plan).await.map(|_| None),
                None => Ok(Some(snapshot)),
            }
        })
        .await
    }
}
