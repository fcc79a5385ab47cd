//! The recorded audits of a bucket, and the metrics made from them.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use docschema_api::{AuditRequest, Job};
use docschema_bucket::{Bucket, Progress};
use docschema_core::audit::{AuditHistory, AuditReport, metrics};

use super::audit::follow;
use crate::App;
use crate::extract::InBucket;
use crate::jobs::Runner;
use crate::partial::PartialResult;
use crate::problem::Result;
use crate::tokens::{Caller, Role};

/// Read the summaries of the recorded audits, and the findings of the latest.
#[utoipa::path(get, path = "/api/buckets/{bucket}/audits", operation_id = "audit_history",
    params(("bucket" = String, Path)),
    responses((status = OK, description = "Empty if none was recorded", body = AuditHistory)))]
pub async fn history(InBucket(bucket): InBucket) -> Result<Json<AuditHistory>> {
    Ok(Json(bucket.audit_history().await?))
}

/// Audit the whole bucket, and record the summary.
#[utoipa::path(post, path = "/api/buckets/{bucket}/audits", operation_id = "record_audit",
    params(("bucket" = String, Path)),
    responses(
        (status = OK, description = "The report, whatever it found", body = AuditReport),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn record(runner: Runner) -> Response {
    let partial = runner.partial.clone();
    runner.run("audit", |bucket, progress| audit_and_record(bucket, progress, partial)).await
}

pub async fn audit_and_record(
    bucket: Arc<Bucket>,
    progress: Progress,
    partial: PartialResult,
) -> docschema_bucket::Result<AuditReport> {
    let report = follow(&bucket, AuditRequest::default(), &progress, &partial).await?;
    bucket.record_audit(&report).await.map(|()| report)
}

/// Read the latest recorded audit of each bucket that the caller may read, as Prometheus metrics.
#[utoipa::path(get, path = "/metrics",
    responses((status = OK, description = "The metrics", body = String, content_type = "text/plain")))]
pub async fn prometheus(State(app): State<Arc<App>>, caller: Option<Extension<Caller>>) -> Result {
    let mut histories = Vec::new();
    for name in app.store.buckets().await? {
        if caller.as_ref().is_some_and(|caller| !caller.has(Role::Read, &name)) {
            continue;
        }
        // One bucket that cannot be read must not silence the alerts of the others.
        match async { app.bucket(&name).await?.audit_history().await }.await {
            Ok(history) => histories.push((name, history)),
            Err(error) => tracing::warn!(bucket = name, %error, "cannot read the recorded audits"),
        }
    }
    Ok(([(CONTENT_TYPE, metrics::MEDIA_TYPE)], metrics::prometheus(&histories)).into_response())
}
