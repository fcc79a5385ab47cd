//! Checking and publishing drafts.

use std::sync::Arc;

use axum::extract::{OriginalUri, Path, State};
use axum::http::StatusCode;
use docschema_api::{CheckRequest, Job, Problem, PublishRequest, Published, RestoreRequest};
use docschema_bucket::parallel::blocking;
use docschema_bucket::{Bucket, Draft, Progress, Publish};
use docschema_core::evolution::{Decision, DraftError, Review};
use docschema_core::schema::Schema;
use serde_json::value::RawValue;

use super::schemas::SchemaPath;
use crate::App;
use crate::extract::{Body, InBucket};
use crate::problem::Result;

pub async fn draft(name: String, schema: Box<RawValue>, major: bool) -> Result<Draft> {
    let parse = move || Ok(Schema::parse(schema.get().as_bytes()).map_err(DraftError::from)?);
    Ok(Draft { name, schema: blocking(parse).await?, major })
}

async fn commit(
    bucket: Arc<Bucket>,
    request: Publish,
    progress: Progress,
) -> docschema_bucket::Result<(StatusCode, Published)> {
    let published = bucket.publish(&request, &progress).await?;
    let unchanged = published.report.decision == Decision::Unchanged;
    Ok((if unchanged { StatusCode::OK } else { StatusCode::CREATED }, published))
}

/// See what publishing a draft would do. Changes nothing.
#[utoipa::path(post, path = "/api/buckets/{bucket}/schemas/{name}/check",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = CheckRequest,
    responses(
        (status = OK, description = "The review, whatever it decides", body = Review),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn check(
    State(app): State<Arc<App>>,
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    uri: OriginalUri,
    Body(request): Body<CheckRequest>,
) -> Result {
    let draft = draft(path.name, request.schema, request.major).await?;
    let work = move |bucket: Arc<Bucket>, progress| async move {
        let review = match request.impact {
            true => bucket.review_impact(&draft, &progress).await?,
            false => bucket.review(&draft).await?,
        };
        Ok((StatusCode::OK, review))
    };
    Ok(app.run_job("check", bucket, uri, work).await)
}

/// Publish a draft as the next version.
#[utoipa::path(post, path = "/api/buckets/{bucket}/schemas/{name}",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = PublishRequest,
    responses(
        (status = CREATED, description = "Published", body = Published),
        (status = OK, description = "The draft is the current version", body = Published),
        (status = ACCEPTED, description = "The scan is long", body = Job),
        (status = CONFLICT, description = "The base is stale", body = Problem,
            content_type = "application/problem+json"),
        (status = UNPROCESSABLE_ENTITY, description = "Invalid, or refused with a report",
            body = Problem, content_type = "application/problem+json")))]
pub async fn publish(
    State(app): State<Arc<App>>,
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    uri: OriginalUri,
    Body(PublishRequest { schema, base, major, message }): Body<PublishRequest>,
) -> Result {
    let request = Publish { draft: draft(path.name, schema, major).await?, base, message };
    Ok(app
        .run_job("publish", bucket, uri, |bucket, progress| commit(bucket, request, progress))
        .await)
}

/// Publish an earlier version anew. Answers like a publish.
#[utoipa::path(post, path = "/api/buckets/{bucket}/schemas/{name}/restore",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = RestoreRequest,
    responses(
        (status = CREATED, description = "Published", body = Published),
        (status = OK, description = "That is the current version", body = Published),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn restore(
    State(app): State<Arc<App>>,
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    uri: OriginalUri,
    Body(RestoreRequest { version, base, major, message }): Body<RestoreRequest>,
) -> Result {
    let request =
        Publish { draft: bucket.draft_from(&path.name, version, major).await?, base, message };
    Ok(app
        .run_job("publish", bucket, uri, |bucket, progress| commit(bucket, request, progress))
        .await)
}
