//! Keeps documents as they were before a migration, and brings them back.
//!
//! Originals are written before the documents they belong to, so some may be of writes that never
//! happened. Each therefore records its result too, and is restored only over exactly that.

use std::collections::HashMap;
use std::sync::Arc;

use docschema_api::{MigrateRequest, Migrated, Rewritten};
use docschema_core::json::{self, Document};
use docschema_core::migrate::Subject;
use docschema_core::schema::is_database_field;
use docschema_core::set::keys;
use docschema_core::version::Version;
use docschema_store::{Batch, Entry, Expect, Scan, Types, Write};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::forms::{Encoded, Unseen};
use crate::rewrite::{self, Edits, Rewrite};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result};

/// Of text in one document of originals, unless a single one has more.
const CHUNK_BYTES: usize = 512 << 10;

/// Its texts are strings, which no database respells.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Original {
    key: String,
    /// In its stored form.
    before: String,
    /// As an ordinary document.
    after: String,
    /// The JSON of the types that `before` had, on a database that has more than JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    types: Option<String>,
}

impl Original {
    pub(super) fn new(entry: Entry<'_>, after: &[u8], types: Option<Types>) -> Self {
        let [before, after] =
            [entry.text, after].map(|it| String::from_utf8_lossy(it).into_owned());
        let types = types.map(|types| serde_json::json!(types.0).to_string());
        Self { key: entry.key.to_owned(), before, after, types }
    }

    fn restore(&self, reader: &Reader<'_>, entry: Entry<'_>, edits: &mut Edits) -> Result<()> {
        let now = data(&reader.plain(entry.text)?)?;
        if json::equal(&now, &data(self.after.as_bytes())?) {
            edits.replace(entry, self.restored(reader, entry)?);
        } else if json::equal(&now, &data(&reader.plain(self.before.as_bytes())?)?) {
            edits.counts.unchanged += 1;
        } else {
            edits.fail(
                entry.key,
                "it has changed since it was migrated; undo any later migration first",
            );
        }
        Ok(())
    }

    /// In its layout if that was a team's own, and else in the form that its schema has today.
    fn restored(&self, reader: &Reader<'_>, entry: Entry<'_>) -> Result<Encoded> {
        let (catalog, storage) = (reader.catalog, &reader.snapshot.storage);
        let (before, stored) = reader.decode(self.before.as_bytes())?;
        // The database's own fields are those of today: a revision, or attachments.
        let mut members: Map<String, Value> = json::parse(entry.text)?;
        members.retain(|name, _| is_database_field(name));
        let old: Map<String, Value> = json::parse(&before.to_text())?;
        members.extend(old.into_iter().filter(|(name, _)| !is_database_field(name)));
        let text = Value::Object(members).to_string();
        let document = Document::parse(text.as_bytes())?;
        let release = catalog.resolve(&catalog.tags(&document)).ok().flatten();
        let encoding = match stored.layout() {
            Some(own) if !own.is_derived() => stored,
            _ => storage.encoding(&document, release, stored),
        };
        let types = self.types.as_ref().map(|it| json::parse(it.as_bytes()).map(Types));
        let types = types.transpose()?;
        let unseen = Unseen { nested: storage.forms.nested(self.before.as_bytes()), types };
        storage.encode(&document, || text.clone().into_bytes(), encoding, &unseen)
    }
}

fn data(text: &[u8]) -> Result<Value> {
    let mut members: Map<String, Value> = json::parse(text)?;
    members.retain(|name, _| !is_database_field(name));
    Ok(members.into())
}

#[derive(Default, Serialize, Deserialize)]
struct Chunk {
    originals: Vec<Original>,
}

/// The originals of every run that migrated one schema or layout to one version.
pub(crate) struct Originals {
    prefix: String,
}

impl Originals {
    pub(super) fn new(subject: &Subject, to: Version) -> Self {
        Self {
            prefix: format!("{}{}@{}@", keys::ORIGINALS_PREFIX, subject.name(), subject.label(to)),
        }
    }
}

impl Bucket {
    pub(crate) async fn keep_originals(
        &self,
        of: &Originals,
        originals: &[Original],
    ) -> Result<()> {
        let mut bytes = 0;
        let is_full = |original: &Original| {
            bytes += original.before.len() + original.after.len();
            bytes >= CHUNK_BYTES && std::mem::take(&mut bytes) > 0
        };
        for originals in Vec::from_iter(originals.split_inclusive(is_full)) {
            let text = serde_json::to_vec(&Chunk { originals: originals.to_vec() });
            // The ids start with the time, so the keys are in the order of writing.
            let key = format!("{}{}", of.prefix, uuid::Uuid::now_v7().simple());
            self.write_own(Write::put(key, text.map_err(std::io::Error::other)?, Expect::Anything))
                .await?;
        }
        Ok(())
    }

    /// The keys of the chunks that a request is about, oldest first, and the report to fill in.
    async fn chunks(&self, request: &MigrateRequest) -> Result<(Vec<String>, Migrated)> {
        let snapshot = self.full_snapshot().await?;
        let subject = snapshot.subject(&request.name, request.layout)?;
        let versions = match &request.to {
            Some(label) => vec![snapshot.version(&subject, Some(label))?],
            None => snapshot.versions(&subject),
        };
        for to in versions.into_iter().rev() {
            let scan =
                Scan { keys_only: true, ..Scan::prefix(&Originals::new(&subject, to).prefix) };
            let batches: Vec<Batch> = self.batches(scan).try_collect().await?;
            let keys =
                Vec::from_iter(batches.iter().flat_map(Batch::iter).map(|it| it.key.to_owned()));
            if !keys.is_empty() {
                let (name, to, dry_run) = (request.name.clone(), subject.label(to), !request.apply);
                let (documents, steps, examples) = Default::default();
                return Ok((keys, Migrated { name, to, dry_run, documents, steps, examples }));
            }
        }
        Err(Error::Unusable(format!("no originals are kept for {subject}")))
    }

    /// Restores the documents that are still as the migration left them. The originals of the
    /// others are kept.
    pub async fn undo_migration(
        &self,
        request: &MigrateRequest,
        progress: &Progress,
    ) -> Result<Migrated> {
        let (_slot, (chunks, mut report)) = (progress.slot().await?, self.chunks(request).await?);
        let snapshot = self.full_snapshot().await?;
        // A run that was retried or resumed has kept some documents more than once.
        let mut seen = std::collections::HashSet::new();
        for key in chunks.iter().rev() {
            let Chunk { mut originals } = self.read_own(key).await?;
            originals.retain(|original| {
                seen.insert(xxhash_rust::xxh3::xxh3_128(original.key.as_bytes()))
            });
            progress.advance(originals.len())?;
            let batch =
                self.fetch(&Vec::from_iter(originals.iter().map(|it| it.key.as_str()))).await?;
            let by_key: HashMap<_, _> =
                originals.into_iter().map(|it| (it.key.clone(), it)).collect();
            let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
                for (entry, original) in
                    batch.iter().filter_map(|it| Some((it, by_key.get(it.key)?)))
                {
                    original
                        .restore(reader, entry, edits)
                        .unwrap_or_else(|it| edits.fail(entry.key, it));
                }
                Ok(())
            };
            let (snapshot, dry_run, edit) = (snapshot.clone(), report.dry_run, Arc::new(edit));
            let rewrite = Rewrite { snapshot, dry_run, originals: None, edit };
            rewrite::add(&mut report.documents, self.rewrite_batch(&rewrite, batch).await?.0);
        }
        if request.apply && report.documents.failed == 0 {
            self.delete_chunks(&chunks).await?;
        }
        Ok(report)
    }

    /// Deletes the originals, which are counted as changed.
    pub async fn forget_originals(
        &self,
        request: &MigrateRequest,
        progress: &Progress,
    ) -> Result<Migrated> {
        let (_slot, (chunks, report)) = (progress.slot().await?, self.chunks(request).await?);
        let mut documents = Rewritten::default();
        for key in &chunks {
            let count = self.read_own::<Chunk>(key).await?.originals.len();
            documents.changed += count as u64;
            progress.advance(count)?;
        }
        if request.apply {
            self.delete_chunks(&chunks).await?;
        }
        Ok(Migrated { documents, ..report })
    }

    /// Oldest first, so that what a stop leaves is still the latest original of each document.
    async fn delete_chunks(&self, chunks: &[String]) -> Result<()> {
        for key in chunks {
            self.write_own(Write::delete(key, Expect::Anything)).await?;
        }
        Ok(())
    }
}
