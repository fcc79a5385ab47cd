//! Loads a file of documents. All are checked before any is written, so by default a bad one
//! changes nothing.

mod admission;
mod batch;
mod check;
mod item;
pub(crate) mod preview;
mod repeats;
mod resume;
mod rows;
mod spool;
mod write;

use std::collections::BTreeSet;
use std::io::Write as _;
use std::num::NonZeroUsize;
use std::sync::Arc;

use docschema_api::{ImportOptions, Imported, LeftOut, OnError};
use docschema_core::json::Position;
use futures_util::TryStreamExt;
use serde_json::json;

use crate::input::Source;
use crate::parallel::blocking;
use crate::{Bucket, Error, Progress, Result, ScanLimit};
use admission::{Admission, Rejected};
use batch::{Typing, Writer};
use check::Checker;
use spool::Spool;
use write::Import;

const DEFAULT_BATCH: usize = 20_000;
const MAX_LISTED_ERRORS: usize = 100;
const NO_DOCUMENTS: &str =
    "there are no documents to import; did the program that wrote them fail?";

/// What the author of an import may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Importer {
    /// Write data only.
    Writer,
    /// Also add the layouts that the file holds.
    Publisher,
}

/// What an import must know of the store.
#[derive(Clone, Copy)]
struct Database {
    /// Whether it has more types than JSON.
    has_types: bool,
    revision_field: Option<&'static str>,
}

/// Keeps count of an import, exactly, so that the counts hold after an error too.
#[derive(Default)]
pub struct ImportLog {
    pub counts: Imported,
    /// Gets a JSON line for every document that is left out, with its text.
    pub error_file: Option<std::fs::File>,
    /// Is told the counts before each write.
    pub observer: Option<CountsObserver>,
}

type CountsObserver = Box<dyn Fn(&Imported) + Send + Sync>;

impl ImportLog {
    fn leave_out(&mut self, documents: Rejected) -> Result<()> {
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
        importer: Importer,
        progress: &Progress,
        log: &mut ImportLog,
    ) -> Result<()> {
        if options.extended_json && options.plain_json {
            return Err(Error::InvalidOption(
                "a file is either Extended JSON or plain JSON".into(),
            ));
        }
        let _permit = self.scan_limit.acquire().await?;
        let admission = Arc::new(Admission::new(self.snapshot_for_writing(true).await?, options)?);
        let has_types = self.store.has_types();
        let database = Database { has_types, revision_field: self.store.revision_field() };
        let checker = Checker {
            admission: admission.clone(),
            options: options.clone(),
            importer,
            database,
            preamble: None,
        };
        let is_table = matches!(source, Source::Table(_));
        let spool = check_all(checker, source, progress, log).await?;
        let spool = leave_out_repeats(spool, options, log).await?;

        let typing = if spool.is_extended || options.extended_json {
            Typing::Extended
        } else if is_table {
            Typing::Cells
        } else if options.plain_json {
            Typing::Plain
        } else {
            Typing::Unstated
        };
        // Its own scans need no second permit.
        let bucket = &self.clone().limited_by(ScanLimit::default());
        let writer = Writer { bucket, mode: options.mode, typing };
        let size = options.batch_size.map_or(DEFAULT_BATCH, NonZeroUsize::get);
        let mut import =
            Import { bucket, writer, spool, size, first: admission.clone(), admission, log };
        import.run(options, progress).await
    }
}

async fn check_all(
    checker: Checker,
    source: Source,
    progress: &Progress,
    log: &mut ImportLog,
) -> Result<Spool> {
    let ImportOptions { key, schema, decimal, dates, plain_json, .. } = &checker.options;
    let mut spool = Spool::new(&json!([key, schema, decimal, dates, plain_json]).to_string())?;
    let mut parts = checker.run(source).await?;
    let (mut given, mut named, mut passed_over) = (BTreeSet::new(), BTreeSet::new(), (0, None));
    while let Some(mut part) = parts.try_next().await? {
        progress.advance(part.count)?;
        log.counts.rejected += part.rejected.len() as u64;
        log.leave_out(std::mem::take(&mut part.rejected))?;
        given.append(&mut part.given_layouts);
        if named.len() < MAX_LISTED_ERRORS {
            named.append(&mut part.named_layouts);
        }
        passed_over =
            (passed_over.0 + part.passed_over.len(), passed_over.1.or(part.passed_over.pop()));
        spool = blocking(move || spool.append(&part)).await?;
    }
    if let (count, Some(key)) = passed_over {
        log.counts.warnings.push(format!(
            "left out {count} of the dump's documents, such as {key:?}: they are design documents, \
             schemas or settings, and not data"
        ));
    }
    let missing = named.difference(&given).take(MAX_LISTED_ERRORS);
    log.counts.missing_layouts = missing.map(ToString::to_string).collect();
    if spool.documents == 0 { Err(Error::InvalidFile(NO_DOCUMENTS.into())) } else { Ok(spool) }
}

/// Lists each document whose key another has too. That is an error unless errors are skipped.
async fn leave_out_repeats(
    spool: Spool,
    options: &ImportOptions,
    log: &mut ImportLog,
) -> Result<Spool> {
    let mode = options.mode;
    let (repeats, mut spool) = blocking(move || Ok((spool.keys.repeats(mode)?, spool))).await?;
    if repeats.is_empty() {
        return Ok(spool);
    }
    log.counts.repeated = repeats.len() as u64;
    log.counts.conflicts += log.counts.repeated;
    let mut runs = spool.runs(0, DEFAULT_BATCH)?;
    let mut first = None;
    while let Some(run) = runs.try_next().await? {
        let mut left_out = Rejected::new();
        for (number, item) in run.items() {
            let Ok(at) = repeats.binary_search_by_key(&number, |it| it.number) else { continue };
            let (key, Position { line, column }) = (item.key, item.position);
            let cause = format!("the key {key:?} is also on line {}", repeats[at].other_line);
            let error = Error::Record { line, column, error: Box::new(Error::NotWritten(cause)) };
            let listed =
                LeftOut { line: Some(line), key: Some(key.into()), error: error.to_string() };
            left_out.push((listed, item.shown()));
            first.get_or_insert(error);
        }
        log.leave_out(left_out)?;
    }
    spool.repeated = repeats.iter().map(|repeat| repeat.number).collect();
    first.filter(|_| options.on_error == OnError::Fail).map_or(Ok(spool), Err)
}
