//! Stored encodings: layouts, converting a bucket, and compact batches.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use docschema_api::{
    BatchQuery, BucketEncodings, CompactRequest, Compaction, Job, LayoutPublished, LayoutRequest,
    TieRequest,
};
use docschema_bucket::Progress;
use docschema_core::compact::Tie;
use docschema_core::compact::batch::BatchEncoding;
use serde::Deserialize;

use super::schemas::SchemaPath;
use crate::extract::{Body, InBucket};
use crate::jobs::Runner;
use crate::problem::Result;

/// The layouts, the short names, and the encoding of each compacted schema.
#[utoipa::path(get, path = "/api/buckets/{bucket}/forms", operation_id = "forms", params(("bucket" = String, Path)),
    responses((status = OK, description = "All that decoding needs", body = BucketEncodings)))]
pub async fn encodings(InBucket(bucket): InBucket) -> Result<Json<BucketEncodings>> {
    Ok(Json(bucket.encodings().await?))
}

/// Convert the documents of a schema to another stored encoding, or measure what that would save.
#[utoipa::path(post, path = "/api/buckets/{bucket}/compact", params(("bucket" = String, Path)),
    request_body = CompactRequest,
    responses(
        (status = OK, description = "The counts and sizes", body = Compaction),
        (status = ACCEPTED, description = "The conversion is long", body = Job)))]
pub async fn compact(runner: Runner, Body(request): Body<CompactRequest>) -> Response {
    runner
        .run("compact", |bucket, progress| async move { bucket.compact(&request, &progress).await })
        .await
}

/// Read many documents as one batch that names each field once.
#[utoipa::path(get, path = "/api/buckets/{bucket}/batch", params(("bucket" = String, Path), BatchQuery),
    responses((status = OK, description = "A positional or byte batch",
        content((Object = "application/json"), (Vec<u8> = "application/cbor")))))]
pub async fn batch(InBucket(bucket): InBucket, Query(query): Query<BatchQuery>) -> Result {
    let media_type = match query.encoding {
        BatchEncoding::Positional => "application/json",
        BatchEncoding::Bytes => "application/cbor",
    };
    Ok(([(CONTENT_TYPE, media_type)], bucket.batch(query, &Progress::default()).await?)
        .into_response())
}

/// Publish the next version of a layout, given by its fields or derived from a schema.
#[utoipa::path(post, path = "/api/buckets/{bucket}/layouts/{name}",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = LayoutRequest,
    responses(
        (status = CREATED, description = "A new version", body = LayoutPublished),
        (status = OK, description = "A version has these fields already", body = LayoutPublished)))]
pub async fn publish_layout(
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    Body(request): Body<LayoutRequest>,
) -> Result<(StatusCode, Json<LayoutPublished>)> {
    let published = bucket.publish_layout(&path.name, &request, false).await?;
    Ok((if published.is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(published)))
}

/// Compare a layout with its latest version, without publishing it.
#[utoipa::path(post, path = "/api/buckets/{bucket}/layouts/{name}/check",
    params(("bucket" = String, Path), ("name" = String, Path)), request_body = LayoutRequest,
    responses((status = OK, description = "What publishing would do", body = LayoutPublished)))]
pub async fn check_layout(
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    Body(request): Body<LayoutRequest>,
) -> Result<Json<LayoutPublished>> {
    Ok(Json(bucket.publish_layout(&path.name, &request, true).await?))
}

#[derive(Deserialize)]
pub struct LayoutPath {
    name: String,
    version: String,
}

/// Hold the documents of a layout to a schema.
#[utoipa::path(put, path = "/api/buckets/{bucket}/layouts/{name}/{version}/tie",
    params(("bucket" = String, Path), ("name" = String, Path), ("version" = String, Path)),
    request_body = TieRequest, responses((status = OK, description = "The tie", body = Tie)))]
pub async fn tie_layout(
    InBucket(bucket): InBucket,
    Path(LayoutPath { name, version }): Path<LayoutPath>,
    Body(request): Body<TieRequest>,
) -> Result<Json<Tie>> {
    Ok(Json(bucket.tie_layout(&format!("{name}/{version}").parse()?, &request.schema).await?))
}
