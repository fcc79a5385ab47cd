//! Following and cancelling jobs.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use docschema_api::Job;

use crate::App;
use crate::problem::{Failure, Result};
use crate::tokens::{Caller, Role};

type JobPath = Path<(String, String)>;

/// See how far a job has come, or how it ended.
#[utoipa::path(get, path = "/api/buckets/{bucket}/jobs/{id}", operation_id = "get_job",
    params(("bucket" = String, Path), ("id" = String, Path)),
    responses((status = OK, description = "The job", body = Job)))]
pub async fn get(State(app): State<Arc<App>>, Path((bucket, id)): JobPath) -> Result<Json<Job>> {
    Ok(Json(app.jobs.find(Some(&bucket), &id)?.describe()))
}

/// Ask a job to stop. Follow it to learn whether it stopped or had already finished.
#[utoipa::path(delete, path = "/api/buckets/{bucket}/jobs/{id}", operation_id = "cancel_job",
    params(("bucket" = String, Path), ("id" = String, Path)),
    responses((status = OK, description = "The job", body = Job)))]
pub async fn cancel(
    State(app): State<Arc<App>>,
    caller: Option<Extension<Caller>>,
    Path((bucket, id)): JobPath,
) -> Result<Json<Job>> {
    let job = app.jobs.find(Some(&bucket), &id)?;
    if caller
        .is_some_and(|it| job.author.as_ref() != Some(&it.name) && !it.has(Role::Publish, &bucket))
    {
        return Err(Failure::new(
            StatusCode::FORBIDDEN,
            "only a publisher may cancel another's job",
        ));
    }
    job.progress.cancel();
    Ok(Json(job.describe()))
}
