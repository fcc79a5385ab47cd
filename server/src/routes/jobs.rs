//! Following and cancelling jobs.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use docschema_api::Job;

use crate::App;
use crate::problem::Result;

type JobPath = Path<(String, String)>;

/// See how far a job has come, or how it ended.
#[utoipa::path(get, path = "/api/buckets/{bucket}/jobs/{id}", operation_id = "get_job",
    params(("bucket" = String, Path), ("id" = String, Path)),
    responses((status = OK, description = "The job", body = Job)))]
pub async fn get(State(app): State<Arc<App>>, Path((bucket, id)): JobPath) -> Result<Json<Job>> {
    Ok(Json(app.jobs.find(&bucket, &id)?.describe()))
}

/// Ask a job to stop. Follow it to learn whether it stopped or had already finished.
#[utoipa::path(delete, path = "/api/buckets/{bucket}/jobs/{id}", operation_id = "cancel_job",
    params(("bucket" = String, Path), ("id" = String, Path)),
    responses((status = OK, description = "The job", body = Job)))]
pub async fn cancel(State(app): State<Arc<App>>, Path((bucket, id)): JobPath) -> Result<Json<Job>> {
    let job = app.jobs.find(&bucket, &id)?;
    job.progress.cancel();
    Ok(Json(job.describe()))
}
