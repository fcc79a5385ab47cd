//! The migrations that a bucket stores: adding, proposing and tracing them.

mod findings;
mod fix;
mod originals;
mod preview;
mod retire;
mod rollback;
mod run;
mod stages;
mod traversal;
mod upgrader;

use docschema_api::{Migrations, ProposalQuery, Proposed};
use docschema_core::compact::{EncodingError, Layout};
use docschema_core::json::pointer;
use docschema_core::migrate::{self, Chain, Lineage, Migration, Outline, Proposal, Subject};
use docschema_core::set::{self, Release, Unresolved, keys};
use docschema_core::version::Version;

pub(crate) use originals::{Original, Originals, OriginalsByKey};
pub(crate) use upgrader::{UpgradeState, Upgrader};

use crate::encodings::{graph, unversioned};
use crate::parallel::blocking;
use crate::{Bucket, Error, Result, Snapshot};

fn outline_of(layout: &Layout) -> Outline {
    (layout.id.as_version(), layout.slots().iter().map(|it| pointer::join("", &it.name)).collect())
}

impl Snapshot {
    /// A name is a schema's, unless there is none such or it is said to be a layout's.
    pub(crate) fn subject(&self, name: &str, is_layout: bool) -> Result<Subject> {
        let layouts = self.storage.encodings.layouts.versions(name);
        if !is_layout && self.catalog.history().latest(name).is_some() {
            Ok(Subject::Schema(name.to_owned()))
        } else if layouts.iter().any(|layout| !layout.is_derived()) {
            Ok(Subject::Layout(name.to_owned()))
        } else if let Err(error) = unversioned(name) {
            Err(error)
        } else if is_layout {
            Err(EncodingError::UnknownLayout(name.to_owned()).into())
        } else {
            Err(Error::NoSchema(Unresolved::Schema(name.to_owned())))
        }
    }

    /// Lowest first.
    fn versions(&self, subject: &Subject) -> Vec<Version> {
        match subject {
            Subject::Schema(name) => {
                self.catalog.history().releases(name).map(|it| it.version).collect()
            }
            Subject::Layout(name) => self
                .storage
                .encodings
                .layouts
                .versions(name)
                .into_iter()
                .map(|it| it.id.as_version())
                .collect(),
        }
    }

    /// The version with this label, or else the newest.
    fn version(&self, subject: &Subject, label: Option<&str>) -> Result<Version> {
        let wanted = label.map(|label| subject.version(label)).transpose()?;
        let mut versions = self.versions(subject).into_iter();
        versions.rfind(|it| wanted.is_none_or(|wanted| wanted == *it)).ok_or_else(|| {
            Error::Missing(format!("{subject} has no version {}", label.unwrap_or("yet")))
        })
    }

    fn version_if_given(&self, subject: &Subject, label: Option<&str>) -> Result<Option<Version>> {
        label.map(|label| self.version(subject, Some(label))).transpose()
    }

    fn layout(&self, name: &str, version: Version) -> Result<&Layout> {
        Ok(self.storage.encodings.layouts.get(&format!("{name}/v{}", version.major))?)
    }

    fn release(&self, name: &str, version: Version) -> Result<&Release> {
        self.catalog.release(name, Some(&version.to_string())).map_err(Error::NoSchema)
    }

    /// A layout that only gains or reorders fields needs no migration.
    fn chain(&self, subject: Subject, migrations: &[Migration]) -> Result<Chain> {
        let mut chain = Chain::new(subject.clone(), migrations)?;
        if let Subject::Layout(name) = &subject {
            for [old, new] in self.storage.encodings.layouts.versions(name).array_windows() {
                if old.slots().iter().all(|slot| new.slot(&slot.name).is_some()) {
                    chain.allow(old.id.as_version(), new.id.as_version());
                }
            }
        }
        Ok(chain)
    }

    pub(crate) fn check_migration(&self, migration: &Migration) -> Result<()> {
        let subject = migration.subject()?;
        let from = self.version(&subject, Some(&migration.from))?;
        let to = self.version(&subject, Some(&migration.to))?;
        let chain = Chain::new(subject.clone(), std::slice::from_ref(migration))?;
        // A schema judges each result, but nothing would notice that a layout's slot stays empty.
        let Subject::Layout(name) = &subject else { return Ok(()) };
        if migration.reverse.is_some() {
            return Err(Error::InvalidMigration(
                "only a schema's migration takes `reverse`".to_owned(),
            ));
        }
        let (old, new) = (outline_of(self.layout(name, from)?), outline_of(self.layout(name, to)?));
        let after = chain.paths_after(&old, to);
        let holds =
            |outer: &String, inner: &String| format!("{inner}/").starts_with(&format!("{outer}/"));
        let unfilled = new.1.iter().find(|slot| !after.iter().any(|path| holds(slot, path)));
        let left = after.iter().find(|path| old.1.contains(path) && !new.1.contains(path));
        let to = subject.label(to);
        match (unfilled, left) {
            (Some(slot), _) => {
                Err(Error::InvalidMigration(format!("no step gives {slot} of {name}/{to} a value")))
            }
            (_, Some(path)) => Err(Error::InvalidMigration(format!(
                "{name}/{to} has no slot for {path}: remove or rename it"
            ))),
            _ => Ok(()),
        }
    }

    fn proposal(&self, subject: &Subject, from: Version, to: Version) -> Result<Proposal> {
        match subject {
            Subject::Layout(name) => {
                let (old, new) = (self.layout(name, from)?, self.layout(name, to)?);
                Ok(migrate::propose_for_layouts(&old.definition, &new.definition))
            }
            Subject::Schema(name) => {
                let (old, new) =
                    (self.release(name, from)?.schema(), self.release(name, to)?.schema());
                migrate::propose(&old, &new, set::OPTIONS)
                    .map_err(|it| Error::InvalidMigration(it.to_string()))
            }
        }
    }

    fn outlines(&self, subject: &Subject) -> Result<Vec<Outline>> {
        let outline =
            |it: &Release| Ok((it.version, graph(it)?.declared_paths().into_keys().collect()));
        match subject {
            Subject::Schema(name) => self.catalog.history().releases(name).map(outline).collect(),
            Subject::Layout(name) => Ok(self
                .storage
                .encodings
                .layouts
                .versions(name)
                .into_iter()
                .map(outline_of)
                .collect()),
        }
    }
}

/// Adds `migration`, in place of one between the same versions.
fn put(migrations: &mut Vec<Migration>, migration: &Migration) {
    match migrations.iter_mut().find(|known| known.has_ends_of(migration)) {
        Some(known) => known.clone_from(migration),
        None => migrations.push(migration.clone()),
    }
}

impl Bucket {
    pub async fn migrations(&self) -> Result<Migrations> {
        self.read_own(keys::MIGRATIONS).await
    }

    /// It takes the place of one between the same versions. No document changes.
    pub async fn add_migration(&self, migration: &Migration) -> Result<()> {
        let (snapshot, checked) = (self.full_snapshot().await?, migration.clone());
        blocking(move || snapshot.check_migration(&checked)).await?;
        self.put_migrations(&[migration]).await
    }

    pub(crate) async fn put_migrations(&self, checked: &[&Migration]) -> Result<()> {
        let add = |all: &mut Migrations| checked.iter().for_each(|it| put(&mut all.migrations, it));
        self.update_own(keys::MIGRATIONS, add).await
    }

    pub async fn propose_migration(&self, name: &str, query: ProposalQuery) -> Result<Proposed> {
        let snapshot = self.full_snapshot().await?;
        let subject = snapshot.subject(name, query.layout)?;
        let to = snapshot.version(&subject, query.to.as_deref())?;
        let from = match &query.from {
            Some(label) => snapshot.version(&subject, Some(label))?,
            None => {
                snapshot.versions(&subject).into_iter().rfind(|it| *it < to).ok_or_else(|| {
                    Error::Missing(format!("{subject} has no version before {}", subject.label(to)))
                })?
            }
        };
        blocking(move || {
            let Proposal { steps, notes } = snapshot.proposal(&subject, from, to)?;
            let migration = subject.migration(from, to, steps);
            migration.versions()?;
            Ok(Proposed { migration, notes })
        })
        .await
    }

    pub async fn lineage(&self, name: &str, is_layout: bool) -> Result<Lineage> {
        let (snapshot, stored) = (self.full_snapshot().await?, self.migrations().await?);
        let subject = snapshot.subject(name, is_layout)?;
        blocking(move || {
            let outlines = snapshot.outlines(&subject)?;
            Ok(snapshot.chain(subject, &stored.migrations)?.lineage(&outlines))
        })
        .await
    }
}
