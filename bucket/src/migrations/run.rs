//! Migrates a bucket's documents.

use std::sync::Arc;

use docschema_api::{MigrateRequest, Migrated};
use docschema_core::compact::Encoding;
use docschema_core::json::Document;
use docschema_core::migrate::Subject;
use docschema_store::{Batch, Entry};
use futures_util::TryStreamExt;

use super::findings::Findings;
use super::originals::Run;
use super::upgrader::{Upgraded, VersionChange};
use super::{Original, Originals, UpgradeState, Upgrader};
use crate::parallel::blocking;
use crate::scan::rewrite::{Edits, Rewrite};
use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Progress, Result, Snapshot};

impl Bucket {
    /// A document whose result would be invalid is reported and left as it is. While the version
    /// of a document cannot be told and `from` does not say, the run is a dry one.
    pub async fn migrate(&self, request: &MigrateRequest, progress: &Progress) -> Result<Migrated> {
        self.migrate_in(self.snapshot_for_run(request.apply).await?, request, progress).await
    }

    pub(super) async fn snapshot_for_run(&self, writes: bool) -> Result<Arc<Snapshot>> {
        match writes {
            true => self.snapshot_for_writing(true).await,
            false => self.full_snapshot().await,
        }
    }

    pub(super) async fn migrate_in(
        &self,
        snapshot: Arc<Snapshot>,
        request: &MigrateRequest,
        progress: &Progress,
    ) -> Result<Migrated> {
        let subject = snapshot.subject(&request.name, request.layout)?;
        let to = snapshot.version(&subject, request.to.as_deref())?;
        let answer = snapshot.version_if_given(&subject, request.from.as_deref())?;
        let runs = match request.apply {
            true => self.runs(&subject, true).await?.list,
            false => self.indexed_runs().await?,
        };
        let (stored, known) = (self.migrations().await?, snapshot.clone());
        let goals = [(subject.clone(), to)].into();
        let upgrader = blocking(move || Upgrader::new(&known, goals, &stored.migrations, &runs));
        let mut upgrader = upgrader.await?;
        (upgrader.answer, upgrader.retags) = (answer, request.retag);
        let upgrader = Arc::new(upgrader);
        let may_ask = answer.is_none() && upgrader.has_choices();
        let dry_run =
            !request.apply || (may_ask && self.has_undecided(&upgrader, progress).await?);

        let (shared, name) = (upgrader.clone(), request.name.clone());
        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            let mut findings = Findings::default();
            for entry in scan::data(batch) {
                let outcome = shared.edit(&name, reader, entry, edits, &mut findings);
                outcome.unwrap_or_else(|error| edits.fail(entry.key, error));
            }
            Ok(findings)
        };
        let originals = Some(Originals::Keep(Run::new(&subject, to)));
        let rewrite = Rewrite { snapshot, dry_run, originals, edit: Arc::new(edit) };
        let mut findings = Findings::default();
        let mut report = Migrated::new(&request.name, subject.label(to), dry_run);
        report.documents = self.rewrite(&rewrite, progress, |more| findings.merge(more)).await?;
        report.unversioned = std::mem::take(&mut findings.unversioned);
        (report.steps, report.examples) = findings.finish(upgrader.chains.values());
        if !dry_run {
            self.delete_orphans(progress).await?;
        }
        Ok(report)
    }

    async fn has_undecided(&self, upgrader: &Arc<Upgrader>, progress: &Progress) -> Result<bool> {
        let upgrader = upgrader.clone();
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            Ok(scan::data(batch).any(|entry| {
                let Ok((document, encoding)) = reader.decode_typed(entry) else { return false };
                matches!(upgrader.version_change(reader.snapshot, &document, encoding), Ok(Err(_)))
            }))
        };
        let found = self.scan(Selection::ALL, progress).await?.map(work);
        found.try_any(std::future::ready).await
    }
}

impl Upgrader {
    fn edit(
        &self,
        name: &str,
        reader: &Reader<'_>,
        entry: Entry<'_>,
        edits: &mut Edits,
        findings: &mut Findings,
    ) -> Result<()> {
        let (snapshot, storage) = (reader.snapshot, &reader.snapshot.storage);
        let Some((mut document, stored)) = reader.decode_for(&[name], entry.text)? else {
            return Ok(());
        };
        let mut details = storage.details(entry, &document)?;
        details.label(&mut document);
        let change = match self.version_change(snapshot, &document, stored)? {
            Ok(change) => change,
            Err(undecided) => {
                edits.undecided(entry.key, undecided);
                return Ok(());
            }
        };
        let of_schema =
            change.as_ref().filter(|change| matches!(change.subject, Subject::Schema(_)));
        if let Some(VersionChange { from, named: None, .. }) = of_schema {
            *findings.unversioned.entry(*from).or_default() += 1;
        }
        let from = of_schema.map(|change| change.from);
        let state = self.upgrade_state_of(change, &details.nested);
        let UpgradeState::Outdated(change) = state else {
            edits.counts.unchanged += u64::from(matches!(state, UpgradeState::Current));
            return Ok(());
        };
        let types = details.types.clone();
        let Upgraded { text, is_changed, steps } =
            self.upgraded(snapshot, &document, change.as_ref(), &mut details)?;
        let upgraded = Document::parse(&text)?;
        let encoding = match change {
            None => stored,
            Some(VersionChange { subject: Subject::Layout(_), to, .. }) => {
                Encoding::new(stored.kind(), Some(snapshot.layout(name, to)?))
            }
            Some(VersionChange { to, .. }) => {
                storage.encoding(&upgraded, Some(snapshot.release(name, to)?), stored)
            }
        };
        if is_changed {
            edits.replace(entry, storage.encode(&upgraded, || text.clone(), encoding, &details)?);
            edits.originals.push(Original::new(entry, &text, types, from));
        } else {
            edits.counts.unchanged += 1;
        }
        findings.note(entry.key, steps, is_changed.then_some([&document, &upgraded]));
        Ok(())
    }
}
