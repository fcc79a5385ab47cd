//! Joins and their indexes, advice, types, and reading and writing related documents together.

use axum::Json;
use axum::extract::Query;
use axum::response::Response;
use docschema_api::{
    BucketRelations, FindRequest, FoundPage, Job, JoinPage, JoinQuery, Problem, SaveOutcome,
    SaveRequest, TypesQuery,
};
use docschema_bucket::Progress;
use docschema_core::relations::Advice;

use crate::extract::{Body, InBucket};
use crate::jobs::Runner;
use crate::problem::Result;

/// List the joins that the schemas allow, and the indexes for them.
#[utoipa::path(get, path = "/api/buckets/{bucket}/relations", operation_id = "list_relations",
    params(("bucket" = String, Path)),
    responses((status = OK, description = "The joins and indexes", body = BucketRelations)))]
pub async fn list(InBucket(bucket): InBucket) -> Result<Json<BucketRelations>> {
    Ok(Json(bucket.relations().await?))
}

/// Install an index in the database for every reference.
#[utoipa::path(put, path = "/api/buckets/{bucket}/relations/indexes", params(("bucket" = String, Path)),
    responses(
        (status = OK, description = "They are built", body = BucketRelations),
        (status = ACCEPTED, description = "Building them is long", body = Job)))]
pub async fn install_indexes(runner: Runner) -> Response {
    runner
        .run(
            "index",
            |bucket, progress| async move { bucket.install_join_indexes(&progress).await },
        )
        .await
}

/// Remove the indexes that were installed for joins.
#[utoipa::path(delete, path = "/api/buckets/{bucket}/relations/indexes", params(("bucket" = String, Path)),
    responses((status = OK, description = "They are gone", body = BucketRelations)))]
pub async fn remove_indexes(InBucket(bucket): InBucket) -> Result<Json<BucketRelations>> {
    Ok(Json(bucket.remove_join_indexes().await?))
}

/// Read parents with their children, for one key or a page at a time.
#[utoipa::path(get, path = "/api/buckets/{bucket}/join", params(("bucket" = String, Path), JoinQuery),
    responses((status = OK, description = "One page", body = JoinPage)))]
pub async fn join(
    InBucket(bucket): InBucket,
    Query(query): Query<JoinQuery>,
) -> Result<Json<JoinPage>> {
    Ok(Json(bucket.join(query, &Progress::default()).await?))
}

/// Measure each relation, and say which pattern suits it.
#[utoipa::path(post, path = "/api/buckets/{bucket}/advice", params(("bucket" = String, Path)),
    responses(
        (status = OK, description = "One for each relation in use", body = Vec<Advice>),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn advice(runner: Runner) -> Response {
    runner.run("advice", |bucket, progress| async move { bucket.advise(&progress).await }).await
}

/// Get TypeScript types for the current schemas.
#[utoipa::path(get, path = "/api/buckets/{bucket}/types", params(("bucket" = String, Path), TypesQuery),
    responses((status = OK, description = "A module", body = String, content_type = "text/plain")))]
pub async fn types(InBucket(bucket): InBucket, Query(query): Query<TypesQuery>) -> Result<String> {
    Ok(bucket.types(query.driver).await?)
}

/// Read documents of one schema, with those they refer to.
#[utoipa::path(post, path = "/api/buckets/{bucket}/find", params(("bucket" = String, Path)),
    request_body = FindRequest, responses((status = OK, description = "One page", body = FoundPage)))]
pub async fn find(
    InBucket(bucket): InBucket,
    Body(request): Body<FindRequest>,
) -> Result<Json<FoundPage>> {
    Ok(Json(bucket.find(request).await?))
}

/// Write several documents. If any is invalid or has a dangling reference, none is written.
#[utoipa::path(post, path = "/api/buckets/{bucket}/save", params(("bucket" = String, Path)),
    request_body = SaveRequest,
    responses(
        (status = OK, description = "For each in order, its revision or its conflict", body = Vec<SaveOutcome>),
        (status = UNPROCESSABLE_ENTITY, description = "One is invalid, with its issues",
            body = Problem, content_type = "application/problem+json")))]
pub async fn save(
    InBucket(bucket): InBucket,
    Body(request): Body<SaveRequest>,
) -> Result<Json<Vec<SaveOutcome>>> {
    Ok(Json(bucket.save(request).await?))
}
