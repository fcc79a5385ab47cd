//! Loads a file of documents. All are checked before any is written, so by default a bad one
//! changes nothing.

mod check;
mod gate;
mod item;
mod repeats;
mod resume;
mod spool;
mod write;

use std::collections::BTreeSet;
use std::io::Write as _;
use std::num::NonZeroUsize;
use std::sync::Arc;

use docschema_api::{ImportMode, ImportOptions, Imported, LeftOut, OnError};
use docschema_core::json::Position;
use docschema_core::select::Filter;
use docschema_core::set::Finding;
use futures_util::TryStreamExt;
use serde_json::json;

use crate::input::Source;
use crate::parallel::{self, blocking};
use crate::relations::ReferenceCheck;
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result, Snapshot, scan};
use check::Checker;
use gate::{Gate, Rejected};
use resume::Resume;
use spool::Spool;
use write::Writer;

const DEFAULT_BATCH: usize = 20_000;
const MAX_LISTED_ERRORS: usize = 100;
/// The most documents and bytes that every store takes in one request, which a kill cannot split.
const ONE_REQUEST: (usize, usize) = (1000, 1 << 20);
const NO_DOCUMENTS: &str =
    "there are no documents to import; did the program that wrote them fail?";
const SCHEMAS_CHANGED: &str =
    "the schemas or forms changed during the import, so the rest was checked anew";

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
pub struct Ledger {
    pub counts: Imported,
    /// Gets a JSON line for every document that is left out, with its text.
    pub error_file: Option<std::fs::File>,
}

impl Ledger {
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
        ledger: &mut Ledger,
    ) -> Result<()> {
        if options.extended_json && options.plain_json {
            return Err(Error::Unusable("a file is either Extended JSON or plain JSON".into()));
        }
        let _slot = progress.slot().await?;
        let gate = Arc::new(Gate::new(self.snapshot_for_writing(true).await?, options)?);
        let has_types = self.has_types().await?;
        let database = Database { has_types, revision_field: self.store.revision_field() };
        let checker = Checker {
            gate: gate.clone(),
            options: options.clone(),
            importer,
            database,
            preamble: None,
        };
        let spool = check_all(checker, source, progress, ledger).await?;
        let spool = leave_out_repeats(spool, options, ledger).await?;

        let is_extended = spool.is_extended || options.extended_json;
        let writer = Writer { bucket: self, mode: options.mode, is_extended };
        let size = options.batch_size.map_or(DEFAULT_BATCH, NonZeroUsize::get);
        let mut import =
            Import { bucket: self, writer, spool, size, first: gate.clone(), gate, ledger };
        import.run(options, progress).await
    }

    pub(crate) async fn has_types(&self) -> Result<bool> {
        Ok(self.store.get_extended(&self.name, &[]).await?.is_some())
    }
}

/// An import whose file has been checked.
struct Import<'a> {
    bucket: &'a Bucket,
    writer: Writer<'a>,
    spool: Spool,
    size: usize,
    /// What admitted the spool, and what is current.
    first: Arc<Gate>,
    gate: Arc<Gate>,
    ledger: &'a mut Ledger,
}

impl Import<'_> {
    async fn run(&mut self, options: &ImportOptions, progress: &Progress) -> Result<()> {
        if self.renew_gate().await? && options.on_error == OnError::Fail {
            // Nothing is written yet, so a bad document can still change nothing.
            let gate = self.gate.clone();
            let runs = self.spool.runs(0, scan::KEYS_PER_GET)?;
            let checks = parallel::ordered(runs, move |run| gate.readmit(&run).map(drop));
            checks.try_collect::<()>().await?;
        }
        let is_long = self.spool.documents > self.size.min(ONE_REQUEST.0) as u64
            || self.spool.bytes() > ONE_REQUEST.1;
        let takes_note = options.mode == ImportMode::Insert && is_long;
        let token = options.resume.as_deref();
        let mut resume = self.bucket.begin_import(&self.spool, token, takes_note).await?;
        progress.begin(self.spool.documents - resume.position);

        let (before, mut check) =
            (self.gate.snapshot.clone(), self.bucket.reference_check().await?);
        let written = self.write_all(&mut resume, options.on_error, check.as_mut(), progress).await;
        let outdated = match &written {
            Ok(()) | Err(Error::Record { .. } | Error::NotWritten(_)) => {
                self.outdated(&before, &resume).await?
            }
            Err(_) => None,
        };
        if written.is_err() {
            self.ledger.counts.warnings.extend(outdated);
            return written;
        }
        self.bucket.end_import(&resume).await?;
        self.ledger.counts.resume = None;
        if let Some(mut check) = check {
            if resume.is_repeat {
                check.add_bucket(Filter::default(), None, &Progress::default()).await?;
            }
            self.ledger.counts.relations = check.report(progress).await?;
        }
        outdated.map_or(Ok(()), |cause| Err(Error::NotWritten(cause)))
    }

    async fn write_all(
        &mut self,
        resume: &mut Resume,
        on_error: OnError,
        mut check: Option<&mut ReferenceCheck>,
        progress: &Progress,
    ) -> Result<()> {
        let mut runs = self.spool.runs(resume.position, self.size)?;
        let mut next = runs.try_next().await?;
        while let Some(mut run) = next {
            self.ledger.counts.resume = Some(resume.to_string());
            progress.note(&self.ledger.counts);
            if self.renew_gate().await? {
                let (gate, rejected) = (self.gate.clone(), &mut self.ledger.counts.rejected);
                let (admitted, left_out) = blocking(move || gate.readmit(&run)).await?;
                *rejected += left_out.len() as u64;
                self.ledger.leave_out(left_out)?;
                run = admitted;
            }
            let count = run.count;
            // The next run is read while this one is written.
            let (written, following) = tokio::join!(
                self.writer.write(run, resume, self.ledger, check.as_deref_mut()),
                runs.try_next()
            );
            let first_error = written?;
            self.bucket.keep_targets(&self.gate.snapshot).await?;
            resume.position += count as u64;
            self.ledger.counts.resume = Some(resume.to_string());
            if let Some(error) = first_error.filter(|_| on_error == OnError::Fail) {
                // A second run must still make up the same keys.
                if !self.spool.lacks_keys {
                    self.bucket.end_import(resume).await?;
                }
                return Err(Error::NotWritten(error));
            }
            next = following?;
            if next.is_some() {
                progress.advance(count)?;
            }
        }
        Ok(())
    }

    /// Whether the spool was admitted under other schemas or forms than the bucket has now.
    async fn renew_gate(&mut self) -> Result<bool> {
        if !self.bucket.is_current(&self.gate.snapshot).await? {
            if Arc::ptr_eq(&self.first, &self.gate) {
                self.ledger.counts.warnings.push(SCHEMAS_CHANGED.to_owned());
            }
            self.gate = Arc::new(self.first.under(self.bucket.snapshot_for_writing(true).await?));
        }
        Ok(!Arc::ptr_eq(&self.first, &self.gate))
    }

    /// Says so if a publish since `before` has made written documents invalid. Its scan cannot
    /// have seen those that were on their way.
    async fn outdated(&self, before: &Snapshot, resume: &Resume) -> Result<Option<String>> {
        if self.bucket.is_current(before).await? {
            return Ok(None);
        }
        let (now, mut runs) =
            (self.bucket.snapshot().await?, self.spool.runs(0, scan::KEYS_PER_GET)?);
        let (mut count, mut example) = (0, None);
        while let Some(run) = runs.try_next().await?.filter(|run| run.after < resume.position) {
            let written = run.items().take_while(|(number, _)| *number <= resume.position);
            let key = |(number, item)| self.writer.key(&item, || resume.made_up_key(number));
            let keys: Vec<String> = written.map(key).collect();
            let batch = self.bucket.fetch(&Vec::from_iter(keys.iter().map(String::as_str))).await?;
            let invalid = move |reader: &Reader<'_>| {
                let is_invalid = |text| {
                    let finding = reader.open(text).map(|it| reader.catalog.examine(&it));
                    matches!(finding, Ok(Finding::Invalid(..) | Finding::Unresolved(_)))
                };
                let invalid = scan::data(&batch).filter(|entry| is_invalid(entry.text));
                Ok(invalid.map(|entry| entry.key.to_owned()).collect::<Vec<_>>())
            };
            let invalid = self.bucket.with_reader(now.clone(), invalid).await?;
            count += invalid.len();
            example = example.or(invalid.into_iter().next());
        }
        Ok(example.map(|key| {
            format!(
                "the schemas changed during the import, and do not accept {count} of the \
                 documents written, such as {key:?}; an audit lists them"
            )
        }))
    }
}

async fn check_all(
    checker: Checker,
    source: Source,
    progress: &Progress,
    ledger: &mut Ledger,
) -> Result<Spool> {
    let ImportOptions { key, schema, decimal, dates, plain_json, .. } = &checker.options;
    let mut spool = Spool::new(&json!([key, schema, decimal, dates, plain_json]).to_string())?;
    let mut parts = checker.run(source).await?;
    let (mut given, mut named, mut passed_over) = (BTreeSet::new(), BTreeSet::new(), (0, None));
    while let Some(mut part) = parts.try_next().await? {
        progress.advance(part.count)?;
        ledger.counts.rejected += part.rejected.len() as u64;
        ledger.leave_out(std::mem::take(&mut part.rejected))?;
        given.append(&mut part.given_layouts);
        if named.len() < MAX_LISTED_ERRORS {
            named.append(&mut part.named_layouts);
        }
        passed_over =
            (passed_over.0 + part.passed_over.len(), passed_over.1.or(part.passed_over.pop()));
        spool = blocking(move || spool.append(&part)).await?;
    }
    if let (count, Some(key)) = passed_over {
        ledger.counts.warnings.push(format!(
            "left out {count} of the dump's documents, such as {key:?}: they are design documents, \
             schemas or settings, and not data"
        ));
    }
    let missing = named.difference(&given).take(MAX_LISTED_ERRORS);
    ledger.counts.missing_layouts = missing.map(ToString::to_string).collect();
    if spool.documents == 0 { Err(Error::Unusable(NO_DOCUMENTS.into())) } else { Ok(spool) }
}

/// Lists each document whose key another has too. That is an error unless errors are skipped.
async fn leave_out_repeats(
    spool: Spool,
    options: &ImportOptions,
    ledger: &mut Ledger,
) -> Result<Spool> {
    let mode = options.mode;
    let (repeats, mut spool) = blocking(move || Ok((spool.keys.repeats(mode)?, spool))).await?;
    if repeats.is_empty() {
        return Ok(spool);
    }
    ledger.counts.repeated = repeats.len() as u64;
    ledger.counts.conflicts += ledger.counts.repeated;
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
        ledger.leave_out(left_out)?;
    }
    spool.repeated = repeats.iter().map(|repeat| repeat.number).collect();
    first.filter(|_| options.on_error == OnError::Fail).map_or(Ok(spool), Err)
}
