//! Checking and publishing drafts.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::Response;
use docschema_api::{CheckRequest, Job, Problem, PublishRequest, Published, RestoreRequest};
use docschema_bucket::{Bucket, Draft, Progress, Publish};
use docschema_core::evolution::{Decision, DraftError, Review};
use docschema_core::schema::Schema;
use serde_json::value::RawValue;

use super::schemas::SchemaPath;
use crate::extract::Body;
use crate::jobs::Runner;
use crate::problem::Result;

pub fn draft(name: String, schema: &RawValue, major: bool) -> Result<Draft> {
    let schema = Schema::parse(schema.get().as_bytes()).map_err(DraftError::from)?;
    Ok(Draft { name, schema, major })
}

async fn commit(runner: Runner, request: Publish) -> Response {
    let work = |bucket: Arc<Bucket>, progress: Progress| async move {
        let published = bucket.publish(&request, &progress).await?;
        let unchanged = published.report.decision == Decision::Unchanged;
        Ok((if unchanged { StatusCode::OK } else { StatusCode::CREATED }, published))
    };
    runner.run_with_status("publish", work).await
}

/// See what publishing a draft would do. Changes nothing.
#[utoipa::path(post, path = "/api/buckets/{bucket}/schemas/{name}/check",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = CheckRequest,
    responses(
        (status = OK, description = "The review, whatever it decides", body = Review),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn check(
    runner: Runner,
    Path(path): Path<SchemaPath>,
    Body(request): Body<CheckRequest>,
) -> Result {
    let draft = draft(path.name, &request.schema, request.major)?;
    let work = move |bucket: Arc<Bucket>, progress| async move {
        match request.impact {
            true => bucket.review_impact(&draft, &progress).await,
            false => bucket.review(&draft).await,
        }
    };
    Ok(runner.run("check", work).await)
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
    runner: Runner,
    Path(path): Path<SchemaPath>,
    Body(PublishRequest { schema, base, major, message }): Body<PublishRequest>,
) -> Result {
    let request = Publish { draft: draft(path.name, &schema, major)?, base, message };
    Ok(commit(runner, request).await)
}

/// Publish an earlier version anew. Answers like a publish.
#[utoipa::path(post, path = "/api/buckets/{bucket}/schemas/{name}/restore",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = RestoreRequest,
    responses(
        (status = CREATED, description = "Published", body = Published),
        (status = OK, description = "That is the current version", body = Published),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn restore(
    runner: Runner,
    Path(path): Path<SchemaPath>,
    Body(RestoreRequest { version, base, major, message }): Body<RestoreRequest>,
) -> Result {
    let request = Publish {
        draft: runner.bucket.draft_from(&path.name, version, major).await?,
        base,
        message,
    };
    Ok(commit(runner, request).await)
}
