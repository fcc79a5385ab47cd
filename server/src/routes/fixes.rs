//! Fixing the stored documents that fail their schema.

use axum::response::Response;
use docschema_api::{FixRequest, Fixed, Job};

use crate::extract::Body;
use crate::jobs::Runner;

/// Run steps on the documents that fail their schema, or undo that. A dry run unless `apply` is set.
#[utoipa::path(post, path = "/api/buckets/{bucket}/fix", operation_id = "fix",
    params(("bucket" = String, Path)), request_body = FixRequest,
    responses(
        (status = OK, description = "The counts", body = Fixed),
        (status = ACCEPTED, description = "The run is long", body = Job)))]
pub async fn fix(runner: Runner, Body(request): Body<FixRequest>) -> Response {
    runner.run("fix", |bucket, progress| async move { bucket.fix(&request, &progress).await }).await
}
