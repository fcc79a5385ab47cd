//! Runs steps on the documents that fail their schema, or on those that a search finds.

use std::sync::Arc;

use docschema_api::{FixAction, FixRequest, Fixed};
use docschema_core::json::Document;
use docschema_core::migrate::{Chain, MAX_STEPS, Mender, Step, Subject, order_cures};
use docschema_core::relations::Reference;
use docschema_core::set::{Catalog, Release};
use docschema_store::{Batch, Entry};
use futures_util::TryStreamExt;

use super::findings::Findings;
use super::originals::{Run, Runs};
use super::{Original, Originals, rollback};
use crate::documents::search::Finder;
use crate::parallel::blocking;
use crate::scan::rewrite::{Edits, Rewrite};
use crate::scan::{self, Selection};
use crate::stored::{Reader, parse};
use crate::{Bucket, Error, Progress, Result, Snapshot};

impl Bucket {
    /// A document that the steps do not make valid is reported and left as it is.
    pub async fn fix(&self, request: &FixRequest, progress: &Progress) -> Result<Fixed> {
        let FixRequest { name, steps, only, action, apply } = request;
        let snapshot = self.snapshot_for_run(*apply).await?;
        snapshot.catalog.release(name, None).map_err(Error::NoSchema)?;
        let mut report = Fixed { name: name.clone(), dry_run: !apply, ..Fixed::default() };
        if *action != FixAction::Fix {
            if steps.is_some() || only.is_some() {
                let cause = "undoing and forgetting take no steps and no search";
                return Err(Error::InvalidOption(cause.to_owned()));
            }
            let last = self.indexed_runs().await?.into_iter().rfind(|run| run.is_fix_of(name));
            let none = || Error::Missing(format!("no originals are kept of a fix of {name}"));
            let list = vec![last.ok_or_else(none)?];
            if *action == FixAction::Forget {
                let _permit = self.scan_limit.acquire().await?;
                report.documents.changed = self.forget_runs(&list, *apply, progress).await?;
                return Ok(report);
            }
            let originals = Some(Originals::Read(Runs::of(list.clone())));
            let edit = Arc::new(rollback::restoring(name.clone()));
            let rewrite = Rewrite { snapshot, dry_run: !apply, originals, edit };
            report.documents = self.rewrite(&rewrite, progress, drop).await?;
            if *apply && report.documents.failed == 0 {
                self.delete_runs(&list, progress).await?;
            }
            return Ok(report);
        }

        let finder = match only {
            Some(search) => Some(self.finder(search.clone(), progress).await?),
            None => None,
        };
        if steps.is_none() {
            report.proposed = self.propose_steps(name, finder.clone(), progress).await?;
            report.proposed.extend(finder.iter().flat_map(|it| unlinking(&snapshot, name, it)));
        }
        let steps = steps.clone().unwrap_or_else(|| report.proposed.clone());
        let subject = Subject::Schema(name.clone());
        let chain = Arc::new(blocking(move || Ok(Chain::of_steps(subject, &steps)?)).await?);
        let shared = chain.clone();
        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            let mut findings = Findings::default();
            for entry in scan::data(batch) {
                let outcome = edit(&shared, finder.as_deref(), reader, entry, edits, &mut findings);
                outcome.unwrap_or_else(|error| edits.fail(entry.key, error));
            }
            Ok(findings)
        };
        let originals = Some(Originals::Keep(Run::fix(name)));
        let rewrite = Rewrite { snapshot, dry_run: !apply, originals, edit: Arc::new(edit) };
        let mut findings = Findings::default();
        report.documents = self.rewrite(&rewrite, progress, |more| findings.merge(more)).await?;
        if report.documents == Default::default() {
            return Err(Error::Missing(format!("no document has the schema {name}")));
        }
        (report.steps, report.examples) = findings.finish([&*chain]);
        if *apply {
            self.delete_orphans(progress).await?;
        }
        Ok(report)
    }

    async fn propose_steps(
        &self,
        name: &str,
        finder: Option<Arc<Finder>>,
        progress: &Progress,
    ) -> Result<Vec<Step>> {
        let name = name.to_owned();
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let mut mender = Mender::new(reader.catalog);
            let found = scan::data(batch)
                .filter(|it| finder.as_ref().is_none_or(|only| only.finds(reader, *it)));
            for document in found.filter_map(|it| reader.open_typed(it).ok()) {
                if let Ok(Some((release, false))) = verdict(reader.catalog, &name, &document) {
                    mender.examine_types(release, &document);
                    mender.examine(release, document.to_value());
                }
            }
            Ok(mender.into_steps())
        };
        let (mut found, mut steps) = (self.scan(Selection::ALL, progress).await?.map(work), vec![]);
        while let Some(more) = found.try_next().await? {
            steps.extend(more);
            order_cures(&mut steps);
            steps.truncate(MAX_STEPS);
        }
        Ok(steps)
    }
}

/// The steps that take out the broken keys, if `finder` looks for any.
fn unlinking(snapshot: &Snapshot, name: &str, finder: &Finder) -> Vec<Step> {
    let step = |reference: &Reference| {
        let keys = finder.faults.as_ref()?.keys.get(&reference.path.to_string())?;
        Step::unlinking(reference, &Vec::from_iter(keys.iter().map(String::as_str)))
    };
    let references = snapshot.relations().references().iter();
    let mut steps: Vec<_> = references.filter(|it| it.schema == name).filter_map(step).collect();
    order_cures(&mut steps);
    steps
}

/// For a document of the schema `name`, its version and whether that accepts it.
fn verdict<'c>(
    catalog: &'c Catalog,
    name: &str,
    document: &Document<'_>,
) -> Result<Option<(&'c Release, bool)>> {
    let tags = catalog.tags(document);
    if tags.deleted || tags.schema_name(catalog.settings()) != Some(name) {
        return Ok(None);
    }
    let judge = |release| Ok((release, catalog.validator(release)?.accepts(document)));
    let release = catalog.release_for(&tags, document);
    release.and_then(|release| release.map(judge).transpose()).map_err(Error::Unresolved)
}

fn edit(
    chain: &Chain,
    only: Option<&Finder>,
    reader: &Reader<'_>,
    entry: Entry<'_>,
    edits: &mut Edits,
    findings: &mut Findings,
) -> Result<()> {
    let (name, storage) = (chain.subject.name(), &reader.snapshot.storage);
    let Some((mut document, stored)) = reader.decode_for(&[name], entry.text)? else {
        return Ok(());
    };
    let mut details = storage.details(entry, &document)?;
    details.label(&mut document);
    let Some(found) = verdict(reader.catalog, name, &document).transpose() else { return Ok(()) };
    if only.map_or(matches!(found, Ok((_, true))), |only| !only.finds(reader, entry)) {
        edits.counts.unchanged += 1;
        return Ok(());
    }
    let (release, is_valid) = found?;
    let (mut value, types) = (document.to_value(), details.types.clone());
    let effects = chain.run_all(&mut value)?;
    if is_valid && value == document.to_value() {
        edits.counts.unchanged += 1;
        return Ok(());
    }
    effects.moves.iter().for_each(|moved| details.follow(moved));
    let text = value.to_string().into_bytes();
    let mut fixed = parse(&text)?;
    reader.snapshot.conform(release, &mut fixed, &mut details)?;
    // Otherwise it would skip that version's migration.
    if verdict(reader.catalog, name, &fixed)?.is_none_or(|(now, _)| now.version != release.version)
    {
        let cause = format!("the steps would take it out of {name} {}", release.version);
        return Err(Error::Inconvertible(cause));
    }
    let encoding = storage.encoding(&fixed, Some(release), stored);
    edits.replace(entry, storage.encode(&fixed, || text.clone(), encoding, &details)?);
    edits.originals.push(Original::new(entry, &text, types, None));
    let steps = vec![(chain.subject.clone(), effects.steps)];
    findings.note(entry.key, steps, Some([&document, &fixed]));
    Ok(())
}
