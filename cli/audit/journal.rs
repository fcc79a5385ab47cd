//! The files an audit writes as it goes: its checkpoint, and its failures in step with that.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use docschema_bucket::failures;
use docschema_core::audit::{AuditReport, Failing};
use serde::{Deserialize, Serialize};

use crate::files;

const SAVE_EVERY: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
struct Checkpoint<R> {
    report: R,
    /// How much of the file of failures the report covers.
    failures_bytes: Option<u64>,
}

pub struct Journal {
    checkpoint: Option<PathBuf>,
    failures: Option<File>,
    due: Instant,
}

impl Journal {
    /// With the report to go on from, if there is a checkpoint.
    pub fn open(
        checkpoint: Option<PathBuf>,
        failures: Option<&Path>,
    ) -> Result<(Self, Option<Box<AuditReport>>)> {
        let saved = checkpoint.as_deref().filter(|path| path.exists());
        let saved: Option<Checkpoint<Box<AuditReport>>> = saved.map(files::json).transpose()?;
        let (report, covered) = saved.map(|saved| (saved.report, saved.failures_bytes)).unzip();
        ensure!(
            covered.is_none_or(|bytes| bytes.is_some() == failures.is_some()),
            "--failures must be given or left out as it was when the checkpoint was made"
        );
        let open =
            |path| open_failures(path, covered.flatten()).with_context(|| files::label(path));
        let failures = failures.map(open).transpose()?;
        Ok((Self { checkpoint, failures, due: Instant::now() }, report))
    }

    pub fn record(&mut self, failing: &[Failing], report: &AuditReport) -> Result<()> {
        if let Some(file) = &mut self.failures {
            file.write_all(&failures::rows(failing)?).context("cannot write the failures")?;
        }
        if Instant::now() >= self.due { self.save(report) } else { Ok(()) }
    }

    pub fn save(&mut self, report: &AuditReport) -> Result<()> {
        // Checking references starts afresh on resuming, and so must the rows it has written.
        let checking = report.remaining.is_empty() && !report.complete;
        let Some(path) = self.checkpoint.as_ref().filter(|_| !checking) else { return Ok(()) };
        let covered = |file: &mut File| file.sync_data().and_then(|()| file.stream_position());
        let failures_bytes = self.failures.as_mut().map(covered).transpose()?;
        files::replace(path, &Checkpoint { report, failures_bytes })?;
        self.due = Instant::now() + SAVE_EVERY;
        Ok(())
    }

    pub fn advice(&self) -> &'static str {
        match self.checkpoint {
            Some(_) => "the audit did not finish (run it again to resume)",
            None => "the audit did not finish (with --checkpoint it could be resumed)",
        }
    }

    /// Removes the checkpoint, so that the next run starts afresh.
    pub fn finish(self) -> Result<()> {
        Ok(self.checkpoint.map_or(Ok(()), fs::remove_file)?)
    }
}

fn open_failures(path: &Path, covered: Option<u64>) -> Result<File> {
    let Some(covered) = covered else {
        let mut file = File::create(path)?;
        file.write_all(failures::HEADER)?;
        return Ok(file);
    };
    let mut file = File::options().write(true).open(path)?;
    ensure!(file.metadata()?.len() >= covered, "it is shorter than when the checkpoint was made");
    file.set_len(covered)?;
    file.seek(SeekFrom::End(0))?;
    Ok(file)
}
