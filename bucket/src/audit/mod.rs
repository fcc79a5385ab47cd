//! Validates a bucket's documents against the versions they name.

pub mod failures;
mod history;

use std::sync::Arc;

use docschema_api::AuditRequest;
use docschema_core::audit::{AuditReport, Detail, Failing, Scope, Tally};
use docschema_core::select::{Filter, Sample};
use docschema_core::set::Catalog;
use docschema_store::Batch;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::relations::{Notes, Observer, ReferenceAudit};
use crate::scan::{self, Results, Selection, Step};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result};

type Findings = (AuditReport, Vec<Failing>, Notes);

/// A schema that need not be published, and a catalog that has it.
pub struct SoleSchema {
    pub name: String,
    pub catalog: Catalog,
}

/// An audit under way.
pub struct Audit {
    /// What has been found so far. Given as `resume`, it lets another audit go on from here.
    pub report: AuditReport,
    parts: Results<(Findings, Option<Step>)>,
    references: ReferenceAudit,
    catalog: Arc<Catalog>,
}

impl Bucket {
    /// An audit that only counts, which spares wording each failure.
    pub async fn audit(&self, request: AuditRequest, progress: &Progress) -> Result<Audit> {
        self.audit_under(None, Detail::Counts, request, progress).await
    }

    /// With `sole`, every document is held to that schema, and references are not followed.
    pub async fn audit_under(
        &self,
        sole: Option<SoleSchema>,
        detail: Detail,
        request: AuditRequest,
        progress: &Progress,
    ) -> Result<Audit> {
        let AuditRequest { kinds, schemas, sample, seed, split, resume } = request;
        let invalid = |cause: &str| Err(Error::InvalidOption(cause.to_owned()));
        let (only, sample) =
            (self.filter(kinds, schemas).await?, sample.map(|size| Sample { size, seed }));
        let scope = Scope { bucket: self.name.to_string(), only: only.clone(), sample, split };
        let resumed = resume.is_some();
        let report = match (resume, sample) {
            (None, None) => {
                AuditReport { scope, remaining: self.ranges().await?, ..Default::default() }
            }
            (None, Some(_)) if split.is_none() => AuditReport { scope, ..Default::default() },
            (_, Some(_)) => return invalid("a sample can be neither split nor resumed"),
            (Some(earlier), None) if earlier.scope != scope => {
                return invalid("the audit to resume had another bucket, kinds, schemas or split");
            }
            (Some(earlier), None) if earlier.complete && !earlier.remaining.is_empty() => {
                return invalid("the report to resume does not say which keys are left");
            }
            (Some(earlier), None) => *earlier,
        };
        let ranges = || Selection::Ranges(report.remaining.clone(), split);
        let selection = sample.map_or_else(ranges, Selection::Sample);
        let check = self.reference_check().await?.filter(|_| !report.complete && sole.is_none());
        if resumed && check.is_none() && report.remaining.is_empty() && !report.complete {
            return invalid("the report to resume does not say which keys are left");
        }
        let references = ReferenceAudit::new(check, resumed, progress);
        let observer = references.observer();
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let catalog = sole.as_ref().map_or(reader.catalog, |sole| &sole.catalog);
            let tally = Tally::new(catalog, &only, detail);
            let tally = tally.holding_to(sole.as_ref().map(|sole| sole.name.as_str()));
            Ok(examine(reader, batch, &only, tally, observer.as_ref()))
        };
        let parts = self.scan(selection, progress).await?.map_resumable(work);
        progress.advance(report.scanned as usize)?;
        Ok(Audit { report, parts, references, catalog: self.snapshot().await?.catalog.clone() })
    }

    /// A misspelt schema would select nothing, and so pass any audit.
    pub(crate) async fn filter(&self, kinds: Vec<String>, schemas: Vec<String>) -> Result<Filter> {
        for name in &schemas {
            self.snapshot().await?.catalog.latest(name).map_err(Error::NoSchema)?;
        }
        Ok(Filter { kinds, schemas })
    }
}

fn examine(
    reader: &Reader<'_>,
    batch: &Batch,
    only: &Filter,
    mut tally: Tally<'_>,
    observer: Option<&Observer>,
) -> Findings {
    let (mut notes, mut conflicted) = (Notes::default(), 0);
    for entry in scan::data(batch) {
        match reader.open_typed(entry) {
            Ok(document) => {
                tally.examine(entry.key, &document);
                let is_chosen =
                    || only.passes(&reader.catalog.tags(&document), reader.catalog.settings());
                conflicted +=
                    u64::from(batch.conflicted.iter().any(|key| key == entry.key) && is_chosen());
                observer.inspect(|it| it.note(entry.key, &document, only, &mut notes));
            }
            Err(error) => tally.unreadable(entry.key, error.to_string()),
        }
    }
    let (report, failing) = tally.finish();
    let report = AuditReport { conflicted, skipped: batch.skipped.len() as u64, ..report };
    if report.unknown > 0 {
        reader.mark_stale();
    }
    (report, failing, notes)
}

impl Audit {
    /// Adds one more batch to the report, and gives its failing documents if they were asked for.
    /// `None` at the end.
    pub async fn advance(&mut self) -> Result<Option<Vec<Failing>>> {
        let Some(((found, failing, notes), step)) = self.parts.try_next().await? else {
            // Frees the scan's slot.
            self.parts = stream::empty().boxed();
            let broken =
                self.references.advance(&self.report.scope, &mut self.report.relations).await?;
            if broken.is_none() {
                self.report.finish(&self.catalog);
            }
            return Ok(broken);
        };
        self.references.add(&notes)?;
        self.report.add(found);
        if let Some(step) = step {
            step.take_from(&mut self.report.remaining);
            self.report.complete =
                self.report.remaining.is_empty() && !self.references.is_pending();
        }
        Ok(Some(failing))
    }
}
