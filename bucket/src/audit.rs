//! Validates a bucket's documents against the versions they name.

use docschema_api::AuditRequest;
use docschema_core::audit::{AuditReport, Failing, Scope, Tally};
use docschema_core::select::{Filter, Sample};
use docschema_store::Batch;
use futures_util::TryStreamExt;

use crate::scan::{self, Results, Selection, Step};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result};

type Findings = (AuditReport, Vec<Failing>);

/// An audit under way.
pub struct Audit {
    /// What has been found so far. Given as `resume`, it lets another audit go on from here.
    pub report: AuditReport,
    parts: Results<(Findings, Option<Step>)>,
}

impl Bucket {
    pub async fn audit(&self, request: AuditRequest, progress: &Progress) -> Result<Audit> {
        let AuditRequest { kinds, schemas, sample, seed, split, resume } = request;
        let unusable = |cause: &str| Err(Error::Unusable(cause.to_owned()));
        let (only, sample) =
            (self.filter(kinds, schemas).await?, sample.map(|size| Sample { size, seed }));
        let scope = Scope { bucket: self.name.to_string(), only: only.clone(), sample, split };
        let report = match (resume, sample) {
            (None, None) => {
                AuditReport { scope, remaining: self.ranges().await?, ..Default::default() }
            }
            (None, Some(_)) if split.is_none() => AuditReport { scope, ..Default::default() },
            (_, Some(_)) => return unusable("a sample can be neither split nor resumed"),
            (Some(earlier), None) if earlier.scope != scope => {
                return unusable("the audit to resume had another bucket, kinds, schemas or split");
            }
            (Some(earlier), None) if earlier.remaining.is_empty() != earlier.complete => {
                return unusable("the report to resume does not say which keys are left");
            }
            (Some(earlier), None) => *earlier,
        };
        let ranges = || Selection::Ranges(report.remaining.clone(), split);
        let selection = sample.map_or_else(ranges, Selection::Sample);
        let work = move |reader: &Reader<'_>, batch: &Batch| Ok(examine(reader, batch, &only));
        let parts = self.map_selected(selection, progress, work).await?;
        progress.advance(report.scanned as usize)?;
        Ok(Audit { report, parts })
    }

    /// A misspelt schema would select nothing, and so pass any audit.
    pub(crate) async fn filter(&self, kinds: Vec<String>, schemas: Vec<String>) -> Result<Filter> {
        for name in &schemas {
            self.snapshot().await?.catalog.latest(name).map_err(Error::NoSchema)?;
        }
        Ok(Filter { kinds, schemas })
    }
}

fn examine(reader: &Reader<'_>, batch: &Batch, only: &Filter) -> Findings {
    let mut tally = Tally::new(reader.catalog, only);
    for entry in scan::data(batch) {
        match reader.open(entry.text) {
            Ok(document) => tally.examine(entry.key, &document),
            Err(error) => tally.unreadable(entry.key, error.to_string()),
        }
    }
    let findings = tally.finish();
    if findings.0.unknown > 0 {
        reader.doubt();
    }
    findings
}

impl Audit {
    /// Adds one more batch to the report, and gives its failing documents. `None` at the end.
    pub async fn advance(&mut self) -> Result<Option<Vec<Failing>>> {
        let Some(((found, failing), step)) = self.parts.try_next().await? else {
            self.report.finish();
            return Ok(None);
        };
        self.report.add(found);
        if let Some(step) = step {
            step.take_from(&mut self.report.remaining);
            self.report.complete = self.report.remaining.is_empty();
        }
        Ok(Some(failing))
    }
}
