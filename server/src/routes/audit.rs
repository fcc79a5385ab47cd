//! Auditing a bucket, and listing the documents that fail a schema or a draft.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::Path;
use axum::response::Response;
use docschema_api::{AffectedRequest, AuditRequest, Job};
use docschema_bucket::{Audit, Bucket, Error, Progress, Results, failures};
use docschema_core::audit::{AuditReport, Detail, Failing};
use futures_util::{StreamExt, stream};

use super::publish::draft;
use super::schemas::SchemaPath;
use crate::download::download;
use crate::extract::{Body, InBucket};
use crate::jobs::Runner;
use crate::partial::PartialResult;
use crate::problem::Result;

/// How stale the partial report of a running job may be.
const NOTE_EVERY: Duration = Duration::from_millis(500);

/// Validate the stored documents against the versions they name.
#[utoipa::path(post, path = "/api/buckets/{bucket}/audit", params(("bucket" = String, Path)),
    request_body = Option<AuditRequest>,
    responses(
        (status = OK, description = "The report, whatever it found", body = AuditReport),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn audit(runner: Runner, Body(request): Body<Option<AuditRequest>>) -> Response {
    let (request, partial) = (request.unwrap_or_default(), runner.partial.clone());
    let work = |bucket: Arc<Bucket>, progress| async move {
        follow(&bucket, request, &progress, &partial).await
    };
    runner.run("audit", work).await
}

/// Audits to the end, and keeps the report so far in `partial`.
pub async fn follow(
    bucket: &Bucket,
    request: AuditRequest,
    progress: &Progress,
    partial: &PartialResult,
) -> docschema_bucket::Result<AuditReport> {
    let (mut audit, mut due) = (bucket.audit(request, progress).await?, Instant::now());
    while audit.advance().await.inspect_err(|_| partial.set_audit(&audit.report))?.is_some() {
        if Instant::now() >= due {
            partial.set_audit(&audit.report);
            due = Instant::now() + NOTE_EVERY;
        }
    }
    check_kinds(&audit.report).map(|()| audit.report)
}

/// List every issue that an audit finds.
#[utoipa::path(post, path = "/api/buckets/{bucket}/audit/failures", operation_id = "audit_failures",
    params(("bucket" = String, Path)), request_body = Option<AuditRequest>,
    responses((status = OK, description = "A row for each issue", body = String, content_type = "text/csv")))]
pub async fn list_failures(
    InBucket(bucket): InBucket,
    Body(request): Body<Option<AuditRequest>>,
) -> Result {
    let request = request.unwrap_or_default();
    let next = |mut audit: Audit| async move {
        while let Some(found) = audit.advance().await? {
            // The first piece fixes the status, so it waits until a document has been checked.
            if audit.report.has_checked() {
                return Ok(Some((found, audit)));
            }
        }
        check_kinds(&audit.report)?;
        // An empty list would read as a clean bill.
        audit.report.unchecked.map_or(Ok(None), |cause| Err(Error::Missing(cause)))
    };
    let audit = bucket.audit_under(None, Detail::Documents, request, &Progress::default()).await?;
    table(stream::try_unfold(audit, next).boxed()).await
}

/// List every document that is valid today and that a draft would reject.
#[utoipa::path(post, path = "/api/buckets/{bucket}/schemas/{name}/affected",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = AffectedRequest,
    responses((status = OK, description = "A row for each issue", body = String, content_type = "text/csv")))]
pub async fn affected(
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    Body(request): Body<AffectedRequest>,
) -> Result {
    let draft = draft(path.name, &request.schema, false)?;
    table(bucket.affected(&draft, &Progress::default()).await?).await
}

fn check_kinds(report: &AuditReport) -> docschema_bucket::Result<()> {
    report.check_kinds().map_err(|error| Error::Missing(error.to_string()))
}

async fn table(documents: Results<Vec<Failing>>) -> Result {
    let rows = documents.map(|documents| failures::rows(&documents?));
    download("text/csv; charset=utf-8", failures::HEADER, rows.boxed()).await
}
