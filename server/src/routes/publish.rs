//! Checking and publishing drafts.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::header::IF_MATCH;
use axum::http::{HeaderMap, StatusCode};
use docschema_api::{CheckRequest, Job, Problem, PublishRequest, Published, RestoreRequest};
use docschema_bucket::{Bucket, Draft, Error, Progress, Publish};
use docschema_core::evolution::{Decision, DraftError, Review};
use docschema_core::schema::Schema;
use docschema_core::schema::file::SchemaFile;
use docschema_core::set::keys;
use docschema_store::Expect;
use serde_json::value::RawValue;

use super::schemas::SchemaPath;
use crate::conditional::{WriteCondition, expectation};
use crate::extract::Body;
use crate::jobs::Runner;
use crate::problem::Result;

/// A string holds the text of a file, which may be YAML or have comments.
pub fn draft(name: String, schema: &RawValue, major: bool) -> Result<Draft> {
    let schema = match serde_json::from_str::<String>(schema.get()) {
        Ok(text) => SchemaFile::parse("", text.as_bytes()).and_then(Schema::of_file),
        Err(_) => Schema::parse(schema.get().as_bytes()),
    };
    let schema = schema.map_err(DraftError::from)?;
    Ok(Draft { name, schema, major })
}

/// A condition is on the ETag of the set. From here on, the request's `base` guards its schema.
async fn commit(runner: Runner, headers: &HeaderMap, request: Publish) -> Result {
    let (expect, snapshot) = (expectation(headers)?, runner.bucket.snapshot().await?);
    let is_met = match expect {
        Expect::Revision(_) => expect.holds(snapshot.set_revision().map(String::as_str)),
        Expect::Absent if headers.contains_key(IF_MATCH) => snapshot.set_revision().is_none(),
        // `*` is about the schema that the path names.
        _ => expect.holds(snapshot.catalog.history().current(&request.draft.name).map(|_| "")),
    };
    if !is_met {
        return Err(Error::Changed(keys::SET.to_owned()).into());
    }
    let work = |bucket: Arc<Bucket>, progress: Progress| async move {
        let published = bucket.publish(&request, &progress).await?;
        let unchanged = published.report.decision == Decision::Unchanged;
        Ok((if unchanged { StatusCode::OK } else { StatusCode::CREATED }, published))
    };
    Ok(runner.run_with_status("publish", work).await)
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
    params(("bucket" = String, Path), ("name" = String, Path), WriteCondition),
    request_body = PublishRequest,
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
    headers: HeaderMap,
    Body(PublishRequest { schema, base, major, message }): Body<PublishRequest>,
) -> Result {
    let request = Publish { draft: draft(path.name, &schema, major)?, base, message };
    commit(runner, &headers, request).await
}

/// Publish an earlier version anew. Answers like a publish.
#[utoipa::path(post, path = "/api/buckets/{bucket}/schemas/{name}/restore",
    params(("bucket" = String, Path), ("name" = String, Path), WriteCondition),
    request_body = RestoreRequest,
    responses(
        (status = CREATED, description = "Published", body = Published),
        (status = OK, description = "That is the current version", body = Published),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn restore(
    runner: Runner,
    Path(path): Path<SchemaPath>,
    headers: HeaderMap,
    Body(RestoreRequest { version, base, major, message }): Body<RestoreRequest>,
) -> Result {
    let request = Publish {
        draft: runner.bucket.draft_from(&path.name, version, major).await?,
        base,
        message,
    };
    commit(runner, &headers, request).await
}
