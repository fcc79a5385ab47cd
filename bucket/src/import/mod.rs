//! Loads a file of documents. All are checked before any is written, so by default a bad one
//! changes nothing.

mod check;
mod spool;

use std::io::Write as _;
use std::num::NonZeroUsize;
use std::pin::pin;

use docschema_api::{ImportMode, ImportOptions, Imported, LeftOut, OnError};
use docschema_core::json;
use docschema_core::select::Filter;
use docschema_store::{Expect, Outcome, Write};
use futures_util::TryStreamExt;
use serde_json::{Map, Value, json};

use crate::input::Source;
use crate::parallel::{self, blocking};
use crate::relations::ReferenceCheck;
use crate::{Bucket, Error, Progress, Result};
use check::Checker;
use spool::{Resume, Spool};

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
        let spool = self.check_all(source, options, progress, ledger).await?;
        let mut resume = Resume::new(&spool, options.resume.as_deref())?;
        progress.begin(spool.documents - resume.position);
        let expect = match options.mode {
            ImportMode::Insert => Expect::Absent,
            ImportMode::Replace => Expect::Present,
            ImportMode::Upsert => Expect::Anything,
        };
        let size = options.batch_size.map_or(DEFAULT_BATCH, NonZeroUsize::get);
        let mut batches = pin!(parallel::pull(spool.batches(resume.clone(), size, expect)?));

        let mut check = self.reference_check().await?;
        let mut next = batches.try_next().await?;
        while let Some(writes) = next {
            ledger.counts.resume = Some(resume.to_string());
            progress.note(&ledger.counts);
            let count = writes.len();
            // The next batch is read while this one is written.
            let (written, following) = tokio::join!(
                self.write_batch(writes, options, ledger, check.as_mut()),
                batches.try_next()
            );
            let first_error = written?;
            resume.position += count as u64;
            ledger.counts.resume = Some(resume.to_string());
            if let Some(error) = first_error.filter(|_| options.on_error == OnError::Fail) {
                return Err(Error::NotWritten(error));
            }
            next = following?;
            if next.is_some() {
                progress.advance(count)?;
            }
        }
        ledger.counts.resume = None;
        if let Some(mut check) = check {
            if options.resume.is_some() {
                check.add_bucket(Filter::default(), None, &Progress::default()).await?;
            }
            ledger.counts.relations = check.report(progress).await?;
        }
        Ok(())
    }

    async fn check_all(
        &self,
        source: Source,
        options: &ImportOptions,
        progress: &Progress,
        ledger: &mut Ledger,
    ) -> Result<Spool> {
        let mut parts =
            Checker::new(self.snapshot_for_writing(true).await?, options)?.run(source).await?;
        let mut spool = Spool::new()?;
        while let Some(part) = parts.try_next().await? {
            progress.advance(part.documents + part.rejected.len())?;
            ledger.counts.rejected += part.rejected.len() as u64;
            ledger.leave_out(part.rejected)?;
            spool = blocking(move || spool.append(&part.lines, part.documents)).await?;
        }
        Ok(spool)
    }

    /// Gives the first reason for leaving a document out.
    async fn write_batch(
        &self,
        writes: Vec<Write>,
        options: &ImportOptions,
        ledger: &mut Ledger,
        check: Option<&mut ReferenceCheck>,
    ) -> Result<Option<String>> {
        let outcomes = self.store.write(&self.name, writes.clone()).await?;
        if let Some(check) = check.filter(|_| options.resume.is_none()) {
            check.add_written(&writes, &outcomes).await?;
        }
        let mut left_out = Vec::new();
        for (Write { key, text, .. }, outcome) in writes.into_iter().zip(outcomes) {
            let text = text.unwrap_or_default();
            let counts = &mut ledger.counts;
            let (count, cause) = match outcome {
                Outcome::Created(_) | Outcome::Replaced(_) | Outcome::Deleted => {
                    (&mut counts.imported, None)
                }
                Outcome::Conflict if options.mode == ImportMode::Replace => {
                    (&mut counts.conflicts, Some("holds no document to replace".to_owned()))
                }
                // Any part of the batch that an import stopped in may have been written.
                Outcome::Conflict if options.resume.is_some() && self.has(&key, &text).await? => {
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

    /// Whether `key` holds `text`, but for what the database adds and how it spells numbers.
    async fn has(&self, key: &str, text: &[u8]) -> Result<bool> {
        let data = |text: &[u8]| {
            let mut members: Map<String, Value> = json::parse(text).ok()?;
            members.retain(|name, _| name != "_id" && name != "_rev");
            Some(Value::Object(members))
        };
        let stored = self.read(key).await?.and_then(|stored| data(&stored.text));
        Ok(stored.zip(data(text)).is_some_and(|(stored, ours)| json::equal(&stored, &ours)))
    }
}
