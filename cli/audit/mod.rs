//! `docschema audit`

mod database;
mod journal;
mod junit;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use docschema_api::{AuditRequest, DatabaseAuditRequest};
use docschema_bucket::{Audit, Bucket, Progress, SoleSchema, failures};
use docschema_core::audit::{AuditReport, Detail};
use docschema_core::schema::Schema;
use docschema_store::IfMissing;

use crate::files;
use crate::output::{self, Output, Status};
use crate::progress::with_progress;
use crate::target::{Only, Target};
use journal::Journal;
pub use text::group_lines;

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
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments {
        only,
        schema_file,
        sources,
        sample,
        seed,
        format,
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
    if !merge.is_empty() {
        return conclude(&merged(&merge)?, format);
    }

    crate::overwrite::guard(&[&failures, &checkpoint], schema_file.as_slice(), &target)?;
    if all_buckets {
        let request = DatabaseAuditRequest { sample, seed };
        let audit = database::audit(&target, request, lists, failures.as_deref()).await?;
        return database::conclude(&audit, format);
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
        print(&report, format)?;
        return Err(error.context(journal.advice()));
    }
    let status = conclude(&report, format)?;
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

fn conclude(report: &AuditReport, format: Format) -> Result<Status> {
    print(report, format)?;
    if !report.complete {
        bail!("the audit did not finish");
    }
    report.check_kinds()?;
    if let Some(cause) = &report.unchecked {
        bail!("{cause}");
    }
    Ok(if report.passes() { Status::Fine } else { Status::Rejected })
}

fn print(report: &AuditReport, format: Format) -> Result<()> {
    let output = Output { json: format == Format::Json };
    match format {
        Format::Text | Format::Json => output.print(report, || text::lines(report)),
        Format::Junit => {
            Ok(output::write(&junit::document([report], &BTreeMap::new())?).map(drop)?)
        }
        Format::Csv => Ok(()),
    }
}
