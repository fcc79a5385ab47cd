//! Inferring schemas from the stored documents, and adopting a bucket with them.

use axum::response::Response;
use docschema_api::{AdoptRequest, Adoption, ExportRequest, InferRequest, Job};
use docschema_core::infer::Inferred;

use crate::extract::Body;
use crate::jobs::Runner;

/// Infer a schema for each kind of document. Changes nothing.
#[utoipa::path(post, path = "/api/buckets/{bucket}/infer", params(("bucket" = String, Path)),
    request_body = Option<InferRequest>,
    responses(
        (status = OK, description = "The schemas, and what was seen in each field", body = Inferred),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn infer(runner: Runner, Body(request): Body<Option<InferRequest>>) -> Response {
    let request = request.unwrap_or_default();
    runner
        .run("infer", |bucket, progress| async move { bucket.infer(request, &progress).await })
        .await
}

/// Infer, publish and apply schemas for the documents that have none.
#[utoipa::path(post, path = "/api/buckets/{bucket}/adopt", params(("bucket" = String, Path)),
    request_body = Option<AdoptRequest>,
    responses(
        (status = OK, description = "What was done, or in a dry run would be", body = Adoption),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn adopt(runner: Runner, Body(request): Body<Option<AdoptRequest>>) -> Response {
    let request = request.unwrap_or_default();
    runner
        .run("adopt", |bucket, progress| async move { bucket.adopt(request, &progress).await })
        .await
}

/// Get the Avro schema of the documents that the same request exports.
#[utoipa::path(post, path = "/api/buckets/{bucket}/export/avro-schema", params(("bucket" = String, Path)),
    request_body = Option<ExportRequest>,
    responses(
        (status = OK, description = "An Avro schema", body = Object),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn avro_schema(runner: Runner, Body(request): Body<Option<ExportRequest>>) -> Response {
    let request = request.unwrap_or_default();
    runner
        .run("avro-schema", |bucket, progress| async move {
            bucket.export_avro(request, &progress).await
        })
        .await
}
