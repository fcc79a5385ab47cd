//! Prints the audit of one bucket or of all, and gives its exit status.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use docschema_api::DatabaseAudit;
use docschema_core::audit::{AuditHistory, AuditReport, Problem, metrics};
use serde_json::json;

use super::gate::{self, Gate, Regressions};
use super::{Format, database, junit, text};
use crate::output::{self, Output, Status};

#[derive(Clone, Copy)]
pub enum Audited<'a> {
    Bucket(&'a AuditReport),
    Database(&'a DatabaseAudit),
}

impl<'a> Audited<'a> {
    fn reports(self) -> Vec<&'a AuditReport> {
        match self {
            Self::Bucket(report) => vec![report],
            Self::Database(audit) => audit.buckets.values().collect(),
        }
    }

    /// Fails unless the audit finished, and held some document to a schema.
    fn require_result(self) -> Result<()> {
        let unchecked = match self {
            Self::Bucket(report) => {
                ensure!(report.complete, "the audit did not finish");
                report.check_kinds()?;
                &report.unchecked
            }
            Self::Database(audit) => {
                crate::database::require_all(&audit.errors)?;
                &audit.unchecked
            }
        };
        match unchecked {
            Some(cause) => {
                bail!("{cause}\nSee `docschema adopt --help` and `docschema settings --help`.")
            }
            None => Ok(()),
        }
    }

    pub fn conclude(self, gate: &Gate, format: Format) -> Result<Status> {
        let judged = self.require_result().and_then(|()| gate.judge(&self.reports()));
        self.print(judged.as_ref().ok().filter(|_| gate.is_given()), gate, format)?;
        Ok(if judged?.is_empty() { Status::Fine } else { Status::Rejected })
    }

    pub fn print(
        self,
        regressions: Option<&Regressions>,
        gate: &Gate,
        format: Format,
    ) -> Result<()> {
        let bytes = match format {
            Format::Text | Format::Json => {
                let mut value = match self {
                    Self::Bucket(report) => json!(report),
                    Self::Database(audit) => json!(audit),
                };
                regressions.inspect(|regressions| value["regressions"] = json!(regressions));
                let verdict = regressions.map(|it| self.verdict(it, gate)).unwrap_or_default();
                let lines = || [self.lines(), verdict].concat();
                return Output { json: format == Format::Json }.print(&value, lines);
            }
            Format::Junit => self.junit(regressions)?,
            Format::Prometheus => self.metrics().into_bytes(),
            Format::Csv => Vec::new(),
        };
        Ok(output::write(&bytes).map(drop)?)
    }

    fn lines(self) -> Vec<String> {
        match self {
            Self::Bucket(report) => text::lines(report),
            Self::Database(audit) => database::lines(audit),
        }
    }

    fn verdict(self, regressions: &Regressions, gate: &Gate) -> Vec<String> {
        if !gate.has_baseline() {
            let mut all = regressions.values().flatten();
            let is_extra = all.any(|it| it.cause.problem >= Problem::Undeclared);
            return Vec::from_iter(is_extra.then(|| "Found what --fail-on names".to_owned()));
        }
        let mut lines = Vec::new();
        for (bucket, own) in regressions {
            let place = if matches!(self, Self::Database(_)) {
                format!(" in {bucket}")
            } else {
                String::new()
            };
            lines.extend([String::new(), format!("New or grown since the baseline{place}")]);
            lines.extend(own.iter().map(gate::line));
        }
        if lines.is_empty() {
            lines.push("Nothing is new or has grown since the baseline".to_owned());
        }
        lines
    }

    fn junit(self, regressions: Option<&Regressions>) -> std::io::Result<Vec<u8>> {
        let Self::Database(audit) = self else {
            return junit::document(self.reports(), &BTreeMap::new(), regressions);
        };
        let is_judged = |report: &&AuditReport| {
            let fails = regressions.is_some_and(|it| it.contains_key(&report.scope.bucket));
            report.has_checked() || audit.unchecked.is_some() || fails
        };
        junit::document(audit.buckets.values().filter(is_judged), &audit.errors, regressions)
    }

    fn metrics(self) -> String {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed();
        let latest = |report: &AuditReport| {
            let mut history = AuditHistory::default();
            history.add(report, now);
            (report.scope.bucket.clone(), history)
        };
        let finished = self.reports().into_iter().filter(|report| report.complete);
        metrics::prometheus(&finished.map(latest).collect::<Vec<_>>())
    }
}
