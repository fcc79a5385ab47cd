//! What fails an audit: `--baseline` and `--fail-on`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use docschema_api::DatabaseAudit;
use docschema_core::audit::{AuditReport, Problem, Regression};
use serde_json::Value;

use crate::files;

#[derive(clap::Args)]
#[group(id = "gate")]
pub struct Arguments {
    /// Fail only on what is new or has grown since this report, which `audit --json` wrote
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Also fail on these
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Extra>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Extra {
    /// Fields that a document's schema does not declare
    Undeclared,
    /// Documents that have no schema
    Untagged,
}

pub struct Gate {
    /// By bucket.
    baseline: Option<BTreeMap<String, AuditReport>>,
    also: Vec<Problem>,
}

/// By bucket. One that has none is left out.
pub type Regressions = BTreeMap<String, Vec<Regression>>;

impl Gate {
    pub fn read(Arguments { baseline, fail_on }: &Arguments) -> Result<Self> {
        let problem = |extra: &Extra| match extra {
            Extra::Undeclared => Problem::Undeclared,
            Extra::Untagged => Problem::Untagged,
        };
        let advice = "cannot read the baseline, which `docschema audit --json > FILE` makes";
        let baseline = baseline.as_deref().map(reports_in).transpose().context(advice)?;
        Ok(Self { baseline, also: fail_on.iter().map(problem).collect() })
    }

    pub fn has_baseline(&self) -> bool {
        self.baseline.is_some()
    }

    /// Whether it differs from the usual rule.
    pub fn is_given(&self) -> bool {
        self.has_baseline() || !self.also.is_empty()
    }

    pub fn judge(&self, reports: &[&AuditReport]) -> Result<Regressions> {
        let earlier = |report: &AuditReport| self.baseline.as_ref()?.get(&report.scope.bucket);
        ensure!(
            !self.has_baseline() || reports.iter().any(|report| earlier(report).is_some()),
            "the baseline is of another bucket"
        );
        let mut found = Regressions::new();
        for report in reports {
            let (bucket, own) =
                (&report.scope.bucket, report.regressions(earlier(report), &self.also));
            found.insert(bucket.clone(), own.with_context(|| bucket.clone())?);
        }
        found.retain(|_, regressions| !regressions.is_empty());
        Ok(found)
    }
}

fn reports_in(path: &Path) -> Result<BTreeMap<String, AuditReport>> {
    let value: Value = files::json(path)?;
    let reports = match value.get("buckets") {
        Some(_) => serde_json::from_value(value).map(|all: DatabaseAudit| all.buckets),
        None => serde_json::from_value(value)
            .map(|one: AuditReport| [(one.scope.bucket.clone(), one)].into()),
    };
    reports.with_context(|| files::label(path))
}

pub fn line(Regression { cause, message, before, count }: &Regression) -> String {
    let problem = match cause.problem {
        Problem::Invalid => "invalid",
        Problem::UnknownVersion => "unknown version",
        Problem::Dangling => "dangling",
        Problem::WrongKind => "to the wrong kind",
        Problem::Duplicate => "duplicate relationship",
        Problem::Undeclared => "undeclared field",
        Problem::Untagged => "untagged",
    };
    let place = cause.labels().filter(|(name, text)| *name != "keyword" && !text.is_empty());
    let place = place.map(|(_, text)| text).collect::<Vec<_>>().join(" ");
    let place = if place.is_empty() { "documents" } else { &place };
    format!("{count:>9}  {place}: {} (was {before})", message.as_deref().unwrap_or(problem))
}
