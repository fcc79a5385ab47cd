//! Converts the documents of a schema or layout to another encoding.

use std::collections::BTreeMap;
use std::sync::Arc;

use docschema_api::{CompactRequest, Compaction, OtherEncoding, Rewritten};
use docschema_core::compact::{
    Encoding, EncodingKind, MAX_COMPACT_DEPTH, Survey, Target, Targets, Vocabulary, looks_compact,
    may_be_compact,
};
use docschema_core::migrate::Subject;
use docschema_core::set::{Catalog, Release, keys};
use docschema_store::Batch;
use futures_util::TryStreamExt;

use super::Storage;
use super::conversion::{Conversion, Measures, release_in};
use super::provide::{Provision, Surveys, graph};
use crate::retry::retry;
use crate::scan::rewrite::{Edits, Rewrite};
use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result, Snapshot};

impl Bucket {
    pub async fn compact(
        &self,
        request: &CompactRequest,
        progress: &Progress,
    ) -> Result<Compaction> {
        let &CompactRequest { ref name, encoding, dry_run } = request;
        let snapshot = self.full_snapshot().await?;
        let subject = snapshot.subject(name, false)?;
        let plan = match subject {
            Subject::Schema(_) => self.prepare(request, &snapshot, progress).await?,
            Subject::Layout(_) if encoding.has_layout() => {
                Provision { layouts: vec![], names: vec![], storage: snapshot.storage.clone() }
            }
            Subject::Layout(_) => {
                return Err(Error::InvalidOption(format!(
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
        let conversion = Conversion { subject, encoding, storage, compresses: dry_run };
        let nothing = conversion.measure(&[])?;
        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            conversion.batch(reader, batch, edits)
        };
        let rewrite = Rewrite { snapshot, dry_run, originals: None, edit: Arc::new(edit) };
        let mut measures = Measures { before: nothing, after: nothing, ..Measures::default() };
        let documents = self.rewrite(&rewrite, progress, |more| measures.add(more)).await?;
        if encoding == EncodingKind::Plain && !dry_run && documents.failed == 0 {
            // From now on the database's indexes see all of the schema's documents again.
            let release = |targets: &mut Targets| {
                targets
                    .schemas
                    .retain(|schema, target| schema != name || target.encoding != encoding);
            };
            self.update_own(keys::ENCODINGS, release).await?;
        }
        let layout_bytes = plan.layouts.iter().map(|it| serde_json::json!(it.1).to_string().len());
        let overhead = layout_bytes.chain(plan.names.iter().map(|name| name.len() + 3));
        Ok(Compaction {
            name: name.clone(),
            encoding,
            dry_run,
            documents,
            other_encodings: measures.other_encodings.into_iter().map(other_encoding).collect(),
            before: measures.before,
            after: measures.after,
            overhead: overhead.sum::<usize>() as u64,
            names: plan.names.len(),
            layouts: plan.layouts.into_iter().map(|(id, _)| id).collect(),
        })
    }

    /// For who has written in the encodings of `earlier`. If a schema has been made plain since, it has
    /// compact documents again, which joins must not look for in an index.
    pub(crate) async fn keep_targets(&self, earlier: &Snapshot) -> Result<()> {
        let schemas = &earlier.storage.targets.schemas;
        if schemas.is_empty() {
            return Ok(());
        }
        let keep = |targets: &mut Targets| {
            for (schema, _) in
                schemas.iter().filter(|(_, target)| target.encoding != EncodingKind::Plain)
            {
                let plain = || Target { encoding: EncodingKind::Plain, versions: BTreeMap::new() };
                targets.schemas.entry(schema.clone()).or_insert_with(plain);
            }
        };
        self.update_own(keys::ENCODINGS, keep).await
    }

    /// Chooses the layouts or names and, except in a dry run, makes them durable.
    async fn prepare(
        &self,
        CompactRequest { name, encoding, dry_run }: &CompactRequest,
        snapshot: &Snapshot,
        progress: &Progress,
    ) -> Result<Provision> {
        let (surveys, has_lookalikes) = match encoding {
            EncodingKind::Plain => Default::default(),
            _ => self.survey(name, &snapshot.catalog, progress).await?,
        };
        retry(|| async {
            let snapshot = self.full_snapshot().await?;
            let plan = Provision::plan(&snapshot, name, *encoding, &surveys)?;
            if has_lookalikes && !dry_run {
                self.wrap_lookalikes(snapshot, plan.storage.clone(), progress).await?;
            }
            Ok((*dry_run || self.provide(name, &plan).await?).then_some(plan))
        })
        .await
    }

    /// Also tells whether the bucket has plain documents that look compact.
    async fn survey(
        &self,
        name: &str,
        catalog: &Catalog,
        progress: &Progress,
    ) -> Result<(Surveys, bool)> {
        let vocabulary = |it: &Release| Some((it.version, Vocabulary::new(graph(it).ok()?)));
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
        let mut parts = self.scan(Selection::ALL, progress).await?.map(work);
        let current = catalog.history().latest(name).map(|it| (it.version, Survey::default()));
        let (mut surveys, mut has_lookalikes) = (Surveys::from_iter(current), false);
        while let Some((found, has_more)) = parts.try_next().await? {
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
        coming: Storage,
        progress: &Progress,
    ) -> Result<()> {
        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            for entry in scan::data(batch).filter(|entry| may_be_compact(entry.text)) {
                if let Ok((document, Encoding::Plain)) = reader.decode(entry.text)
                    && looks_compact(&document)
                    && !coming.encodings.merely_looks_compact(&document)
                {
                    let (plain, details) = (
                        || entry.text.to_vec(),
                        reader.snapshot.storage.details(entry, &document)?,
                    );
                    edits.replace(
                        entry,
                        coming.encode(&document, plain, Encoding::Wrapped, &details)?,
                    );
                }
            }
            Ok(())
        };
        let edit = Arc::new(edit);
        let rewrite = Rewrite { snapshot, dry_run: false, originals: None, edit };
        let Rewritten { failures, .. } = self.rewrite(&rewrite, progress, |()| {}).await?;
        failures.first().map_or(Ok(()), |first| {
            let (key, error) = (&first.key, &first.error);
            Err(Error::NotWritten(format!(
                "{key:?} would be misread, and cannot be marked as plain: {error}"
            )))
        })
    }
}

fn other_encoding((encoding, documents): (EncodingKind, u64)) -> OtherEncoding {
    let cause = match encoding {
        EncodingKind::Positional => {
            "a byte string would lose the types of their dates, ObjectIds, \
                             decimals or other BSON values"
                .to_owned()
        }
        _ => format!(
            "they are nested more than {MAX_COMPACT_DEPTH} levels deep, or of a version that was \
             published during the run"
        ),
    };
    OtherEncoding { encoding, documents, cause }
}
