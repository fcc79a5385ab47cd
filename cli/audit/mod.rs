//! `docschema audit`

mod conclusion;
mod database;
mod gate;
mod journal;
mod junit;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use docschema_api::{AuditRequest, DatabaseAuditRequest};
use docschema_bucket::{Audit, Bucket, Progress, SoleSchema, failures};
use docschema_core::audit::{AuditReport, Detail};
use docschema_core::schema::Schema;
use docschema_store::IfMissing;

use crate::files;
use crate::output::{self, Output, Status};
use crate::progress::with_progress;
use crate::target::{Only, Target};
use conclusion::Audited;
use gate::Gate;
use journal::Journal;
pub use text::group_lines;

const UNRECORDED: &str = "the audit was not recorded";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    only: Only,
    /// Hold every document to the schema in this file, which need not be published
    #[arg(long, value_name = "FILE", conflicts_with_all = ["checkpoint", "merge"])]
    schema_file: Option<PathBuf>,
    #[command(flatten)]
    sources: files::Sources,
    /// Read this many documents, drawn at random, and estimate the rest
    #[arg(long, value_name = "N", conflicts_with_all = ["split", "checkpoint"])]
    sample: Option<usize>,
    /// The same seed draws the same sample
    #[arg(long, default_value_t = 0, requires = "sample")]
    seed: u64,
    /// What to print [default: text]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    gate: gate::Arguments,
    /// Add the summary to the bucket's history of audits, for /metrics and the editor's trend
    #[arg(long, conflicts_with_all = ["kinds", "schemas", "split", "sample", "schema_file"])]
    record: bool,
    /// Also write every issue to this CSV file
    #[arg(long, value_name = "FILE")]
    failures: Option<PathBuf>,
    /// Keep the progress in this file, and go on from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Read no bucket, but combine the JSON reports of all the splits of one audit
    #[arg(long, value_name = "REPORT", num_args = 1..,
        conflicts_with_all = ["kinds", "schemas", "split", "sample", "failures", "checkpoint"])]
    merge: Vec<PathBuf>,
    /// Every bucket of the store, in one report
    #[arg(long, conflicts_with_all = ["kinds", "schemas", "split", "schema_file", "checkpoint", "merge"])]
    all_buckets: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
    /// A row for each issue
    Csv,
    Prometheus,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments {
        only,
        schema_file,
        sources,
        sample,
        seed,
        format,
        gate,
        record,
        failures,
        checkpoint,
        merge,
        all_buckets,
        target,
    } = arguments;
    let format = format.unwrap_or(if output.json { Format::Json } else { Format::Text });
    let lists = format == Format::Csv;
    ensure!(
        !lists || merge.is_empty(),
        "reports do not hold every issue; join the splits' CSV files"
    );
    ensure!(!lists || checkpoint.is_none(), "printed rows cannot be resumed; use --failures FILE");
    let inputs: Vec<_> = schema_file.iter().chain(&gate.baseline).cloned().collect();
    let gate = Gate::read(&gate)?;
    if !merge.is_empty() {
        let report = merged(&merge)?;
        let status = Audited::Bucket(&report).conclude(&gate, format);
        if record && report.complete {
            target.open(IfMissing::Fail).await?.record_audit(&report).await.context(UNRECORDED)?;
        }
        return status;
    }

    crate::overwrite::guard(&[&failures, &checkpoint], &inputs, &target)?;
    if all_buckets {
        let request = DatabaseAuditRequest { sample, seed };
        let audit = database::audit(&target, request, lists, failures.as_deref()).await?;
        let status = Audited::Database(&audit).conclude(&gate, format);
        if record {
            database::record(&target, &audit).await.context(UNRECORDED)?;
        }
        return status;
    }
    let bucket = target.open(IfMissing::Fail).await?;
    let sole = match &schema_file {
        Some(path) => Some(sole_schema(&bucket, &sources.draft(path)?, path).await?),
        None => None,
    };
    let (mut journal, resume) = Journal::open(checkpoint, failures.as_deref())?;
    let Only { kinds, schemas, split } = only;
    let request = AuditRequest { kinds, schemas, sample, seed, split, resume };
    let detail = if lists || failures.is_some() { Detail::Documents } else { Detail::Counts };
    let scan = async |progress: &Progress| {
        let mut audit = bucket.audit_under(sole, detail, request, progress).await?;
        let outcome = follow(&mut audit, &mut journal, lists).await;
        anyhow::Ok((audit.report, outcome))
    };
    let (report, outcome) = with_progress(scan).await?;
    if let Err(error) = outcome {
        Audited::Bucket(&report).print(None, &gate, format)?;
        return Err(error.context(journal.advice()));
    }
    let status = Audited::Bucket(&report).conclude(&gate, format);
    if record {
        bucket.record_audit(&report).await.context(UNRECORDED)?;
    }
    let status = status?;
    journal.finish().map(|()| status)
}

async fn sole_schema(bucket: &Bucket, schema: &Schema, path: &Path) -> Result<SoleSchema> {
    schema.require_rules().map_err(|error| files::blame(schema, error))?;
    let name = files::split(path).0.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let catalog = bucket.snapshot().await?.catalog.with_draft(&name, schema);
    Ok(SoleSchema { name, catalog: catalog.map_err(|error| files::blame(schema, error))? })
}

async fn follow(audit: &mut Audit, journal: &mut Journal, lists: bool) -> Result<()> {
    if lists {
        output::write(failures::HEADER)?;
    }
    loop {
        let failing = match audit.advance().await {
            Ok(Some(failing)) => failing,
            ending => {
                journal.save(&audit.report)?;
                return Ok(ending.map(drop)?);
            }
        };
        journal.record(&failing, &audit.report)?;
        if lists {
            output::write(&failures::rows(&failing)?)?;
        }
    }
}

fn merged(paths: &[PathBuf]) -> Result<AuditReport> {
    let parts: Vec<AuditReport> =
        paths.iter().map(|path| files::json(path)).collect::<Result<_>>()?;
    Ok(match &parts[..] {
        [whole] if whole.scope.split.is_none() => whole.clone(),
        _ => AuditReport::merge(parts)?,
    })
}
