//! Inferring schemas from the stored documents, and adopting a bucket with them.

use std::sync::Arc;

use axum::extract::{OriginalUri, State};
use axum::http::StatusCode;
use docschema_api::{AdoptRequest, Adoption, ExportRequest, InferRequest, Job};
use docschema_bucket::Bucket;
use docschema_core::infer::Inferred;

use crate::App;
use crate::extract::{Body, InBucket};
use crate::problem::Result;

/// Infer a schema for each kind of document. Changes nothing.
#[utoipa::path(post, path = "/api/buckets/{bucket}/infer", params(("bucket" = String, Path)),
    request_body = InferRequest,
    responses(
        (status = OK, description = "The schemas, and what was seen in each field", body = Inferred),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn infer(
    State(app): State<Arc<App>>,
    InBucket(bucket): InBucket,
    uri: OriginalUri,
    Body(request): Body<InferRequest>,
) -> Result {
    let work = |bucket: Arc<Bucket>, progress| async move {
        Ok((StatusCode::OK, bucket.infer(request, &progress).await?))
    };
    Ok(app.run_job("infer", bucket, uri, work).await)
}

/// Infer, publish and apply schemas for the documents that have none.
#[utoipa::path(post, path = "/api/buckets/{bucket}/adopt", params(("bucket" = String, Path)),
    request_body = AdoptRequest,
    responses(
        (status = OK, description = "What was done, or in a dry run would be", body = Adoption),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn adopt(
    State(app): State<Arc<App>>,
    InBucket(bucket): InBucket,
    uri: OriginalUri,
    Body(request): Body<AdoptRequest>,
) -> Result {
    let work = |bucket: Arc<Bucket>, progress| async move {
        Ok((StatusCode::OK, bucket.adopt(request, &progress).await?))
    };
    Ok(app.run_job("adopt", bucket, uri, work).await)
}

/// Get the Avro schema of the documents that the same request exports.
#[utoipa::path(post, path = "/api/buckets/{bucket}/export/avro-schema", params(("bucket" = String, Path)),
    request_body = ExportRequest,
    responses(
        (status = OK, description = "An Avro schema", body = Object),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn avro_schema(
    State(app): State<Arc<App>>,
    InBucket(bucket): InBucket,
    uri: OriginalUri,
    Body(request): Body<ExportRequest>,
) -> Result {
    let work = |bucket: Arc<Bucket>, progress| async move {
        Ok((StatusCode::OK, bucket.export_avro(request, &progress).await?))
    };
    Ok(app.run_job("avro-schema", bucket, uri, work).await)
}
