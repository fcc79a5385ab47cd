//! Loads a file of documents. All are checked before any is written, so by default a bad one
//! changes nothing.

mod check;
mod resume;
mod spool;

use std::collections::BTreeSet;
use std::io::Write as _;
use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::Arc;

use ahash::AHashMap;
use docschema_api::{ImportMode, ImportOptions, Imported, LeftOut, OnError};
use docschema_core::json;
use docschema_core::select::Filter;
use docschema_store::{Batch, Expect, Outcome, Write};
use futures_util::TryStreamExt;
use serde_json::{Map, Value, json};

use crate::input::Source;
use crate::parallel::{self, blocking};
use crate::relations::ReferenceCheck;
use crate::{Bucket, Error, Progress, Result, Snapshot};
use check::Checker;
use spool::Spool;

const DEFAULT_BATCH: usize = 20_000;
const MAX_LISTED_ERRORS: usize = 100;

/// Keeps count of an import, exactly, so that the counts hold after an error too.
#[derive(Default)]
pub struct Ledger {
    pub counts: Imported,
    /// Gets a JSON line for every document that is left out, with its text.
    pub error_file: Option<std::fs::File>,
}

impl Ledger {
    fn leave_out(&mut self, documents: Vec<(LeftOut, String)>) -> Result<()> {
        let mut lines = Vec::new();
        for (left_out, text) in documents {
            if self.error_file.is_some() {
                let mut line = json!(left_out);
                line["text"] = text.into();
                writeln!(lines, "{line}")?;
            }
            if self.counts.errors.len() < MAX_LISTED_ERRORS {
                self.counts.errors.push(left_out);
            }
        }
        Ok(self.error_file.iter_mut().try_for_each(|file| file.write_all(&lines))?)
    }
}

impl Bucket {
    pub async fn import(
        &self,
        source: Source,
        options: &ImportOptions,
        progress: &Progress,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let _slot = progress.slot().await?;
        let snapshot = self.snapshot_for_writing(true).await?;
        let spool = check_all(snapshot.clone(), source, options, progress, ledger).await?;
        let size = options.batch_size.map_or(DEFAULT_BATCH, NonZeroUsize::get);
        let takes_note = options.mode == ImportMode::Insert && !spool.fits_one_batch(size);
        let lacks_keys = spool.lacks_keys;
        let mut resume = self.begin_import(&spool, options.resume.as_deref(), takes_note).await?;
        progress.begin(spool.documents - resume.position);
        let expect = match options.mode {
            ImportMode::Insert => Expect::Absent,
            ImportMode::Replace => Expect::Present,
            ImportMode::Upsert => Expect::Anything,
        };
        let mut batches = pin!(parallel::pull(spool.batches(resume.clone(), size, expect)?));

        let mut check = self.reference_check().await?;
        let mut next = batches.try_next().await?;
        while let Some(writes) = next {
            ledger.counts.resume = Some(resume.to_string());
            progress.note(&ledger.counts);
            let count = writes.len();
            // The next batch is read while this one is written.
            let (written, following) = tokio::join!(
                self.write_batch(writes, options.mode, resume.is_repeat, ledger, check.as_mut()),
                batches.try_next()
            );
            let first_error = written?;
            self.keep_targets(&snapshot).await?;
            resume.position += count as u64;
            ledger.counts.resume = Some(resume.to_string());
            if let Some(error) = first_error.filter(|_| options.on_error == OnError::Fail) {
                // A second run must still make up the same keys.
                if !lacks_keys {
                    self.end_import(&resume).await?;
                }
                return Err(Error::NotWritten(error));
            }
            next = following?;
            if next.is_some() {
                progress.advance(count)?;
            }
        }
        self.end_import(&resume).await?;
        ledger.counts.resume = None;
        if let Some(mut check) = check {
            if resume.is_repeat {
                check.add_bucket(Filter::default(), None, &Progress::default()).await?;
            }
            ledger.counts.relations = check.report(progress).await?;
        }
        Ok(())
    }

    /// Gives the first reason for leaving a document out.
    async fn write_batch(
        &self,
        writes: Vec<Write>,
        mode: ImportMode,
        is_repeat: bool,
        ledger: &mut Ledger,
        check: Option<&mut ReferenceCheck>,
    ) -> Result<Option<String>> {
        let outcomes = self.store.write(&self.name, writes.clone()).await?;
        if let Some(check) = check.filter(|_| !is_repeat) {
            check.add_written(&writes, &outcomes).await?;
        }
        let taken = (writes.iter().zip(&outcomes))
            .filter(|(_, outcome)| is_repeat && **outcome == Outcome::Conflict);
        let taken: Vec<_> = taken.map(|(write, _)| write.key.as_str()).collect();
        let earlier = if taken.is_empty() { Batch::default() } else { self.fetch(&taken).await? };
        let earlier: AHashMap<_, _> = earlier.iter().map(|entry| (entry.key, entry.text)).collect();
        let mut left_out = Vec::new();
        for (Write { key, text, .. }, outcome) in writes.into_iter().zip(outcomes) {
            let text = text.unwrap_or_default();
            let counts = &mut ledger.counts;
            let (count, cause) = match outcome {
                Outcome::Created(_) | Outcome::Replaced(_) | Outcome::Deleted => {
                    (&mut counts.imported, None)
                }
                Outcome::Conflict if mode == ImportMode::Replace => {
                    (&mut counts.conflicts, Some("holds no document to replace".to_owned()))
                }
                // An earlier run wrote it, and stopped before it could say so.
                Outcome::Conflict
                    if earlier.get(&*key).is_some_and(|stored| is_same(stored, &text)) =>
                {
                    (&mut counts.imported, None)
                }
                Outcome::Conflict => (&mut counts.conflicts, Some("is taken".to_owned())),
                Outcome::Refused(why) => {
                    (&mut counts.rejected, Some(format!("was refused: {why}")))
                }
            };
            *count += 1;
            if let Some(cause) = cause {
                let error = format!("the key {key:?} {cause}");
                let text = String::from_utf8_lossy(&text).into_owned();
                left_out.push((LeftOut { line: None, key: Some(key), error }, text));
            }
        }
        let first = left_out.first().map(|(first, _)| first.error.clone());
        ledger.leave_out(left_out).map(|()| first)
    }
}

async fn check_all(
    snapshot: Arc<Snapshot>,
    source: Source,
    options: &ImportOptions,
    progress: &Progress,
    ledger: &mut Ledger,
) -> Result<Spool> {
    let mut parts = Checker::new(snapshot, options)?.run(source).await?;
    let (mut spool, mut given, mut named) = (Spool::new()?, BTreeSet::new(), BTreeSet::new());
    while let Some(mut part) = parts.try_next().await? {
        progress.advance(part.documents + part.rejected.len())?;
        ledger.counts.rejected += part.rejected.len() as u64;
        ledger.leave_out(std::mem::take(&mut part.rejected))?;
        given.append(&mut part.given_layouts);
        if named.len() < MAX_LISTED_ERRORS {
            named.append(&mut part.named_layouts);
        }
        spool = blocking(move || spool.append(&part)).await?;
    }
    let missing = named.difference(&given).take(MAX_LISTED_ERRORS);
    ledger.counts.missing_layouts = missing.map(ToString::to_string).collect();
    Ok(spool)
}

/// But for what the database adds and how it spells numbers.
fn is_same(stored: &[u8], ours: &[u8]) -> bool {
    let data = |text: &[u8]| {
        let mut members: Map<String, Value> = json::parse(text).ok()?;
        members.retain(|name, _| name != "_id" && name != "_rev");
        Some(Value::Object(members))
    };
    stored == ours || data(stored).zip(data(ours)).is_some_and(|(a, b)| json::equal(&a, &b))
}
