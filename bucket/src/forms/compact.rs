//! Converts the documents of a schema or layout to another form.

use std::collections::BTreeMap;
use std::io::Write as _;
use std::sync::Arc;

use docschema_api::{CompactRequest, Compaction, Rewritten, Sizes};
use docschema_core::compact::{
    Encoding, Form, Forms, Survey, Vocabulary, looks_compact, may_be_compact,
};
use docschema_core::json::Document;
use docschema_core::migrate::Subject;
use docschema_core::set::{Catalog, Release};
use docschema_store::{Batch, Entry};
use futures_util::TryStreamExt;

use super::provide::{Provision, Surveys, graph};
use super::{MAX_ATTEMPTS, Storage};
use crate::rewrite::{Edits, Rewrite};
use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result, Snapshot};

impl Bucket {
    pub async fn compact(
        &self,
        request: &CompactRequest,
        progress: &Progress,
    ) -> Result<Compaction> {
        let &CompactRequest { ref name, form, dry_run } = request;
        let snapshot = self.full_snapshot().await?;
        let subject = snapshot.subject(name, false)?;
        let plan = match subject {
            Subject::Schema(_) => self.prepare(request, &snapshot, progress).await?,
            Subject::Layout(_) if form.has_layout() => {
                Provision { layouts: vec![], names: vec![], storage: snapshot.storage.clone() }
            }
            Subject::Layout(_) => {
                return Err(Error::Unusable(format!(
                    "without their layout these documents would not say what they are: \
                     tie {name} to a schema, and compact that"
                )));
            }
        };
        let snapshot = self.full_snapshot().await?;
        // Only names that are durable are written, under the ids that they have there.
        let storage = match dry_run {
            true => plan.storage,
            false => Storage { targets: plan.storage.targets, ..snapshot.storage.clone() },
        };
        let conversion = Conversion { subject, form, storage, compresses: dry_run };
        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            conversion.batch(reader, batch, edits)
        };
        let may_pack = form == Form::Bytes;
        let rewrite =
            Rewrite { snapshot, dry_run, may_pack, originals: None, edit: Arc::new(edit) };
        let mut sizes = [Sizes { raw: 0, compressed: dry_run.then_some(0) }; 2];
        let gather = |part: [Sizes; 2]| {
            for (all, part) in sizes.iter_mut().zip(part) {
                all.raw += part.raw;
                all.compressed = all.compressed.zip(part.compressed).map(|(all, part)| all + part);
            }
        };
        let documents = self.rewrite(&rewrite, progress, gather).await?;
        let layout_bytes = plan.layouts.iter().map(|it| serde_json::json!(it.1).to_string().len());
        let overhead = layout_bytes.chain(plan.names.iter().map(|name| name.len() + 3));
        Ok(Compaction {
            name: name.clone(),
            form,
            dry_run,
            documents,
            before: sizes[0],
            after: sizes[1],
            overhead: overhead.sum::<usize>() as u64,
            names: plan.names.len(),
            layouts: plan.layouts.into_iter().map(|(id, _)| id).collect(),
        })
    }

    /// Chooses the layouts or names and, except in a dry run, makes them durable.
    async fn prepare(
        &self,
        CompactRequest { name, form, dry_run }: &CompactRequest,
        snapshot: &Snapshot,
        progress: &Progress,
    ) -> Result<Provision> {
        let (surveys, has_lookalikes) = match form {
            Form::Plain => Default::default(),
            _ => self.survey(name, &snapshot.catalog, progress).await?,
        };
        for _ in 0..MAX_ATTEMPTS {
            let snapshot = self.full_snapshot().await?;
            let plan = Provision::plan(&snapshot, name, *form, &surveys)?;
            if has_lookalikes && !dry_run {
                self.wrap_lookalikes(snapshot, plan.storage.forms.clone(), progress).await?;
            }
            if *dry_run || self.provide(name, &plan).await? {
                return Ok(plan);
            }
        }
        Err(Error::Contended)
    }

    /// Also tells whether the bucket has plain documents that look compact.
    async fn survey(
        &self,
        name: &str,
        catalog: &Catalog,
        progress: &Progress,
    ) -> Result<(Surveys, bool)> {
        let vocabulary = |it: &Release| Some((it.version, Vocabulary::new(&graph(it).ok()?)));
        let vocabularies = catalog.history().releases(name).filter_map(vocabulary);
        let vocabularies = Arc::new(BTreeMap::from_iter(vocabularies));
        let (schema, known) = (name.to_owned(), vocabularies.clone());
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let (mut surveys, mut has_lookalikes) = (Surveys::new(), false);
            for entry in scan::data(batch) {
                let Ok((document, encoding)) = reader.decode(entry.text) else { continue };
                has_lookalikes |= encoding == Encoding::Plain && looks_compact(&document);
                if let Some(Some(release)) = release_in(&schema, reader.catalog, &document)
                    && let Some(vocabulary) = known.get(&release.version)
                {
                    surveys.entry(release.version).or_default().add(&document, vocabulary);
                }
            }
            Ok((surveys, has_lookalikes))
        };
        let everything = Selection::Ranges(self.ranges().await?, None);
        let mut parts = self.map_selected(everything, progress, work).await?;
        let current = catalog.history().latest(name).map(|it| (it.version, Survey::default()));
        let (mut surveys, mut has_lookalikes) = (Surveys::from_iter(current), false);
        while let Some(((found, has_more), _)) = parts.try_next().await? {
            has_lookalikes |= has_more;
            for (version, survey) in found {
                surveys.entry(version).or_default().merge(&survey, &vocabularies[&version]);
            }
        }
        Ok((surveys, has_lookalikes))
    }

    /// Protects the plain documents that `coming` would take for compact ones.
    async fn wrap_lookalikes(
        &self,
        snapshot: Arc<Snapshot>,
        coming: Forms,
        progress: &Progress,
    ) -> Result<()> {
        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            for entry in scan::data(batch).filter(|entry| may_be_compact(entry.text)) {
                if let Ok((document, Encoding::Plain)) = reader.decode(entry.text)
                    && !coming.merely_looks_compact(&document)
                    && let Some(wrapped) = coming.encode(&document, Encoding::Wrapped)?
                {
                    edits.replace(entry, wrapped);
                }
            }
            Ok(())
        };
        let edit = Arc::new(edit);
        let rewrite = Rewrite { snapshot, dry_run: false, may_pack: false, originals: None, edit };
        let Rewritten { failures, .. } = self.rewrite(&rewrite, progress, |()| {}).await?;
        failures.first().map_or(Ok(()), |first| {
            let (key, error) = (&first.key, &first.error);
            Err(Error::NotWritten(format!(
                "{key:?} would be misread, and cannot be marked as plain: {error}"
            )))
        })
    }
}

/// `None` for a document of another schema, and then `None` for a version that does not exist.
fn release_in<'c>(
    schema: &str,
    catalog: &'c Catalog,
    document: &Document<'_>,
) -> Option<Option<&'c Release>> {
    let tags = catalog.tags(document);
    let is_own = !tags.deleted && tags.schema_name(catalog.settings()) == Some(schema);
    is_own.then(|| catalog.resolve(&tags).ok().flatten())
}

struct Conversion {
    subject: Subject,
    form: Form,
    storage: Storage,
    compresses: bool,
}

impl Conversion {
    /// Gives the sizes before and after.
    fn batch(&self, reader: &Reader<'_>, batch: &Batch, edits: &mut Edits) -> Result<[Sizes; 2]> {
        let [mut before, mut after] = [Vec::new(), Vec::new()];
        for entry in scan::data(batch) {
            match self.convert(reader, entry, edits.is_typed(entry)) {
                Ok(None) => continue,
                Ok(Some(Converted::Already)) => {
                    after.extend_from_slice(entry.text);
                    edits.counts.unchanged += 1;
                }
                Ok(Some(Converted::To(text))) => {
                    after.extend_from_slice(&text);
                    edits.replace(entry, text);
                }
                Err(error) => {
                    edits.fail(entry.key, error);
                    continue;
                }
            }
            before.extend_from_slice(entry.text);
        }
        Ok([self.measure(&before)?, self.measure(&after)?])
    }

    /// `None` for a document of another schema or layout.
    fn convert(
        &self,
        reader: &Reader<'_>,
        entry: Entry<'_>,
        is_typed: bool,
    ) -> Result<Option<Converted>> {
        let Some((document, stored)) = reader.decode_for(&self.subject, entry.text)? else {
            return Ok(None);
        };
        let wanted = match &self.subject {
            Subject::Layout(name) => match stored.layout().filter(|own| own.id.name == *name) {
                Some(own) => Encoding::new(self.form, Some(own)),
                None => return Ok(None),
            },
            Subject::Schema(name) => {
                let Some(release) = release_in(name, reader.catalog, &document) else {
                    return Ok(None);
                };
                // A document that names no known version is stored like those of the latest.
                let release = release.or_else(|| reader.catalog.history().latest(name));
                self.storage.encoding(&document, release, stored)
            }
        };
        let text = match self.storage.encode(&document, wanted, is_typed)? {
            Some(text) if stored != Encoding::Plain || wanted != Encoding::Plain => text,
            _ if stored == Encoding::Plain => return Ok(Some(Converted::Already)),
            _ => document.to_text(),
        };
        // A database may respell what it stores, so the same form is written again only to shrink.
        let is_done = text == entry.text || (stored == wanted && text.len() >= entry.text.len());
        Ok(Some(if is_done { Converted::Already } else { Converted::To(text) }))
    }

    fn measure(&self, text: &[u8]) -> Result<Sizes> {
        let deflated = || {
            let mut encoder =
                flate2::write::DeflateEncoder::new(std::io::sink(), Default::default());
            encoder.write_all(text)?;
            encoder.try_finish().map(|()| if text.is_empty() { 0 } else { encoder.total_out() })
        };
        Ok(Sizes {
            raw: text.len() as u64,
            compressed: self.compresses.then(deflated).transpose()?,
        })
    }
}

enum Converted {
    Already,
    To(Vec<u8>),
}
