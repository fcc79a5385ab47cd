//! Migrates a bucket's documents, or shows what a migration would make of a few.

use std::sync::Arc;

use docschema_api::{MigrateRequest, Migrated, Preview, PreviewRequest, Previewed};
use docschema_core::compact::Encoding;
use docschema_core::evolution::DraftError;
use docschema_core::json::Document;
use docschema_core::migrate::Subject;
use docschema_core::schema::Schema;
use docschema_core::set;
use docschema_core::validate::Validator;
use docschema_store::{Batch, Entry, Scan};
use futures_util::TryStreamExt;

use super::upgrader::Leap;
use super::{Original, Originals, Standing, Upgrader, put};
use crate::parallel::blocking;
use crate::rewrite::{Edits, Rewrite};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result, scan};

const EXAMPLES: usize = 3;
const DEFAULT_PREVIEWS: usize = 5;
const MAX_PREVIEWS: usize = 100;

impl Bucket {
    /// A document whose result would be invalid is reported and left as it is.
    pub async fn migrate(&self, request: &MigrateRequest, progress: &Progress) -> Result<Migrated> {
        let snapshot = match request.apply {
            true => self.snapshot_for_writing(true).await?,
            false => self.full_snapshot().await?,
        };
        let subject = snapshot.subject(&request.name, request.layout)?;
        let to = snapshot.version(&subject, request.to.as_deref())?;
        let from = request.from.as_deref().map(|from| snapshot.version(&subject, Some(from)));
        let (stored, known, own) = (self.migrations().await?, snapshot.clone(), subject.clone());
        let upgrader =
            blocking(move || Upgrader::new(&known, [(own, to)].into(), &stored.migrations));
        let (mut upgrader, name) = (upgrader.await?, request.name.clone());
        upgrader.unversioned = from.transpose()?;
        let upgrader = Arc::new(upgrader);
        let counted = upgrader.clone();

        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            let mut examples = Vec::new();
            for entry in scan::data(batch) {
                if let Err(error) = upgrader.edit(&name, reader, entry, edits, &mut examples) {
                    edits.fail(entry.key, error);
                }
            }
            Ok(examples)
        };
        let (dry_run, originals) = (!request.apply, Some(Originals::new(&subject, to)));
        let rewrite = Rewrite { snapshot, dry_run, originals, edit: Arc::new(edit) };
        let mut examples = Vec::new();
        let gather = |more: Vec<Previewed>| {
            examples.extend(more.into_iter().take(EXAMPLES - examples.len()))
        };
        let documents = self.rewrite(&rewrite, progress, gather).await?;
        Ok(Migrated {
            name: request.name.clone(),
            to: subject.label(to),
            dry_run,
            documents,
            steps: counted.chains.values().filter(|_| dry_run).flat_map(|it| it.uses()).collect(),
            examples,
        })
    }

    /// Tries a migration, which need not be stored, on the first documents it applies to.
    pub async fn preview(&self, request: PreviewRequest, progress: &Progress) -> Result<Preview> {
        let PreviewRequest { migration, schema, limit } = request;
        let limit = limit.unwrap_or(DEFAULT_PREVIEWS).clamp(1, MAX_PREVIEWS);
        let (snapshot, mut stored) = (self.full_snapshot().await?, self.migrations().await?);
        let known = snapshot.clone();
        let previewer = blocking(move || {
            let (subject, [_, to]) = (migration.subject()?, migration.versions()?);
            known.version(
                &subject,
                Some(if schema.is_some() { &migration.from } else { &migration.to }),
            )?;
            put(&mut stored.migrations, &migration);
            let resources = known.catalog.history().set().resources();
            let draft = schema
                .map(|it| Validator::new(&Schema::new(it).with_resources(resources), set::OPTIONS));
            let draft = draft.transpose().map_err(DraftError::Schema)?;
            Ok(Arc::new((
                Upgrader::new(&known, [(subject, to)].into(), &stored.migrations)?,
                draft,
            )))
        })
        .await?;

        let (_slot, mut preview) = (progress.slot().await?, Preview::default());
        let mut batches = self.data_batches(Scan::ALL);
        while preview.documents.len() < limit
            && let Some(batch) = batches.try_next().await?
        {
            let (previewer, room) = (previewer.clone(), limit - preview.documents.len());
            let work = move |reader: &Reader<'_>| {
                let (upgrader, draft) = &*previewer;
                let each = scan::data(&batch)
                    .filter_map(|it| upgrader.preview(reader, it, draft.as_ref()));
                Ok(each.take(room).collect::<Vec<_>>())
            };
            preview.documents.extend(self.with_reader(snapshot.clone(), work).await?);
        }
        Ok(preview)
    }
}

impl Upgrader {
    fn edit(
        &self,
        name: &str,
        reader: &Reader<'_>,
        entry: Entry<'_>,
        edits: &mut Edits,
        examples: &mut Vec<Previewed>,
    ) -> Result<()> {
        let (snapshot, storage) = (reader.snapshot, &reader.snapshot.storage);
        let Some((document, stored)) = reader.decode_for(&[name], entry.text)? else {
            return Ok(());
        };
        let mut unseen = edits.unseen(reader, entry)?;
        let standing = self.standing(snapshot, &document, stored, &unseen.nested)?;
        let Standing::Outdated(leap) = standing else {
            edits.counts.unchanged += u64::from(matches!(standing, Standing::Current));
            return Ok(());
        };
        let types = unseen.types.clone();
        let plain = self.upgrade(snapshot, &document, leap.as_ref(), &mut unseen)?;
        let upgraded = Document::parse(&plain)?;
        let encoding = match leap {
            None => stored,
            Some(Leap { subject: Subject::Layout(_), to, .. }) => {
                Encoding::new(stored.form(), Some(snapshot.layout(name, to)?))
            }
            Some(Leap { to, .. }) => {
                storage.encoding(&upgraded, Some(snapshot.release(name, to)?), stored)
            }
        };
        let encoded = storage.encode(&upgraded, || plain.clone(), encoding, &unseen)?;
        if examples.len() < EXAMPLES {
            let (key, before, after) =
                (entry.key.into(), document.to_value(), Some(upgraded.to_value()));
            examples.push(Previewed { key, before, after, error: None, issues: Vec::new() });
        }
        edits.originals.push(Original::new(entry, &plain, types));
        edits.replace(entry, encoded);
        Ok(())
    }

    fn preview(
        &self,
        reader: &Reader<'_>,
        entry: Entry<'_>,
        draft: Option<&Validator>,
    ) -> Option<Previewed> {
        let (document, stored) = reader.decode(entry.text).ok()?;
        let mut unseen = reader.snapshot.storage.unseen(entry.text, None).ok()?;
        let standing = self.standing(reader.snapshot, &document, stored, &unseen.nested);
        let Ok(Standing::Outdated(leap)) = standing else { return None };
        let (key, before) = (entry.key.to_owned(), document.to_value());
        let mut previewed = Previewed { key, before, after: None, error: None, issues: Vec::new() };
        let after = self.run(reader.snapshot, previewed.before.clone(), leap.as_ref(), &mut unseen);
        let judged = after.and_then(|after| {
            let text = previewed.after.insert(after).to_string();
            match draft {
                Some(draft) => Ok(draft.issues(text.as_bytes())?),
                None => {
                    reader.snapshot.validate(&Document::parse(text.as_bytes())?).map(|_| Vec::new())
                }
            }
        });
        match judged {
            Ok(issues) | Err(Error::Invalid { issues, .. }) => previewed.issues = issues,
            Err(error) => previewed.error = Some(error.to_string()),
        }
        Some(previewed)
    }
}
