//! Writes a checked file batch by batch, while others may publish.

use std::sync::Arc;

use docschema_api::{ImportMode, ImportOptions, OnError};
use docschema_core::select::Filter;
use docschema_core::set::Finding;
use futures_util::TryStreamExt;

use super::ImportLog;
use super::admission::Admission;
use super::batch::Writer;
use super::resume::Resume;
use super::spool::Spool;
use crate::parallel::{self, blocking};
use crate::relations::ReferenceCheck;
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result, Snapshot, scan};

/// The most documents and bytes that every store takes in one request, which a kill cannot split.
const ONE_REQUEST: (usize, usize) = (1000, 1 << 20);
const SCHEMAS_CHANGED: &str =
    "the schemas or forms changed during the import, so the rest was checked anew";

/// An import whose file has been checked.
pub struct Import<'a> {
    pub bucket: &'a Bucket,
    pub writer: Writer<'a>,
    pub spool: Spool,
    pub size: usize,
    /// What admitted the spool, and what is current.
    pub first: Arc<Admission>,
    pub admission: Arc<Admission>,
    pub log: &'a mut ImportLog,
}

impl Import<'_> {
    pub async fn run(&mut self, options: &ImportOptions, progress: &Progress) -> Result<()> {
        if self.renew_admission().await? && options.on_error == OnError::Fail {
            // Nothing is written yet, so a bad document can still change nothing.
            let admission = self.admission.clone();
            let runs = self.spool.runs(0, scan::KEYS_PER_GET)?;
            let checks = parallel::ordered(runs, move |run| admission.readmit(&run).map(drop));
            checks.try_collect::<()>().await?;
        }
        let is_long = self.spool.documents > self.size.min(ONE_REQUEST.0) as u64
            || self.spool.bytes() > ONE_REQUEST.1;
        let takes_note = options.mode == ImportMode::Insert && is_long;
        let token = options.resume.as_deref();
        let mut resume = self.bucket.begin_import(&self.spool, token, takes_note).await?;
        progress.begin(self.spool.documents - resume.position);

        let (before, mut check) =
            (self.admission.snapshot.clone(), self.bucket.reference_check().await?);
        let written = self.write_all(&mut resume, options.on_error, check.as_mut(), progress).await;
        let outdated = match &written {
            Ok(()) | Err(Error::Record { .. } | Error::NotWritten(_)) => {
                self.outdated(&before, &resume).await?
            }
            Err(_) => None,
        };
        if written.is_err() {
            self.log.counts.warnings.extend(outdated);
            return written;
        }
        self.bucket.end_import(&resume).await?;
        self.log.counts.resume = None;
        if let Some(mut check) = check {
            if resume.is_repeat {
                check.add_bucket(Filter::default(), None, &Progress::default()).await?;
            }
            self.log.counts.relations = check.report(progress).await?;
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
            self.log.counts.resume = Some(resume.to_string());
            self.log.observer.iter().for_each(|tell| tell(&self.log.counts));
            if self.renew_admission().await? {
                let (admission, rejected) = (self.admission.clone(), &mut self.log.counts.rejected);
                let (admitted, left_out) = blocking(move || admission.readmit(&run)).await?;
                *rejected += left_out.len() as u64;
                self.log.leave_out(left_out)?;
                run = admitted;
            }
            let count = run.count;
            // The next run is read while this one is written.
            let (written, following) = tokio::join!(
                self.writer.write(run, &self.admission, resume, self.log, check.as_deref_mut()),
                runs.try_next()
            );
            let first_error = written?;
            self.bucket.keep_targets(&self.admission.snapshot).await?;
            resume.position += count as u64;
            self.log.counts.resume = Some(resume.to_string());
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

    /// Whether the spool was admitted under other schemas or encodings than the bucket has now.
    async fn renew_admission(&mut self) -> Result<bool> {
        if !self.bucket.is_current(&self.admission.snapshot).await? {
            if Arc::ptr_eq(&self.first, &self.admission) {
                self.log.counts.warnings.push(SCHEMAS_CHANGED.to_owned());
            }
            self.admission =
                Arc::new(self.first.under(self.bucket.snapshot_for_writing(true).await?));
        }
        Ok(!Arc::ptr_eq(&self.first, &self.admission))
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
                let is_invalid = |entry| {
                    let finding = reader.open_typed(entry).map(|it| reader.catalog.examine(&it));
                    matches!(finding, Ok(Finding::Invalid(..) | Finding::Unresolved(_)))
                };
                let invalid = scan::data(&batch).filter(|entry| is_invalid(*entry));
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
