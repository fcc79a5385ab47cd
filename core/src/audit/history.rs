//! A bounded record of a bucket's audits: how the totals went, and when each cause first appeared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AuditReport, Cause, Finding, VersionUse};

const MAX_AUDITS: usize = 400;
/// Before these latest ones, only the last audit of each day is kept.
const RECENT_AUDITS: usize = 50;
const MAX_FINDINGS: usize = 500;
/// The name of an undeclared field is as long as a document makes it.
const MAX_FINDING_BYTES: usize = 1024;
const DAY_SECONDS: i64 = 24 * 60 * 60;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct AuditHistory {
    /// The oldest comes first.
    pub audits: Vec<Summary>,
    /// Of the latest audit.
    pub findings: Vec<Finding>,
    /// Of the latest audit.
    pub versions: Vec<VersionUse>,
    /// Whether some of its findings were left out.
    pub truncated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = AuditSummary))]
pub struct Summary {
    /// When the audit ended, in seconds since 1970.
    pub time: i64,
    pub scanned: u64,
    pub valid: u64,
    pub invalid: u64,
    pub untagged: u64,
    pub unknown: u64,
    pub broken_references: u64,
}

impl AuditHistory {
    /// `report` is that of a finished audit of the whole bucket.
    pub fn add(&mut self, report: &AuditReport, time: i64) {
        // Clocks differ, and the latest to be recorded must come last.
        let time = self.audits.last().map_or(time, |last| last.time.max(time));
        let &AuditReport { scanned, valid, invalid, untagged, unknown, .. } = report;
        let broken = report.relations.broken.iter().map(|broken| broken.count);
        let broken_references = broken.fold(0, u64::saturating_add);
        self.audits.push(Summary {
            time,
            scanned,
            valid,
            invalid,
            untagged,
            unknown,
            broken_references,
        });
        self.thin_out();

        let earlier: BTreeMap<_, _> =
            self.findings.drain(..).map(|it| (it.cause, it.first_seen)).collect();
        // One that is not listed may have been among those left out.
        let if_unlisted = (!self.truncated).then_some(time);
        let dated = |finding: Finding| {
            let first_seen = earlier.get(&finding.cause).copied().unwrap_or(if_unlisted);
            Finding { first_seen, ..finding }
        };
        let is_short = |Finding { cause, message, .. }: &Finding| {
            let texts = cause.labels().map(|(_, text)| text).chain(message.as_deref());
            texts.map(str::len).sum::<usize>() <= MAX_FINDING_BYTES
        };
        let all = report.findings();
        let found = all.len();
        self.findings = all.into_iter().filter(is_short).take(MAX_FINDINGS).map(dated).collect();
        self.truncated = report.truncated || self.findings.len() < found;
        self.versions.clone_from(&report.versions);
    }

    pub fn first_seen(&self, cause: &Cause) -> Option<i64> {
        self.findings.iter().find(|finding| finding.cause == *cause)?.first_seen
    }

    fn thin_out(&mut self) {
        let recent = self.audits.split_off(self.audits.len().saturating_sub(RECENT_AUDITS));
        let days = self.audits.chunk_by(|a, b| a.time / DAY_SECONDS == b.time / DAY_SECONDS);
        self.audits = days.filter_map(<[_]>::last).copied().chain(recent).collect();
        self.audits.drain(..self.audits.len().saturating_sub(MAX_AUDITS));
    }
}
