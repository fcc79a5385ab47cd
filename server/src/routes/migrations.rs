//! Migrations: storing, proposing, previewing, running and undoing them.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::Response;
use docschema_api::{
    Job, MigrateRequest, Migrated, Migrations, Preview, PreviewRequest, ProposalQuery, Proposed,
    RetireRequest, Retirement, SubjectQuery,
};
use docschema_bucket::{Error, Progress};
use docschema_core::migrate::{Lineage, Migration};

use super::schemas::SchemaPath;
use crate::extract::{Body, InBucket};
use crate::jobs::Runner;
use crate::problem::Result;

/// List the stored migrations.
#[utoipa::path(get, path = "/api/buckets/{bucket}/migrations", operation_id = "list_migrations",
    params(("bucket" = String, Path)),
    responses((status = OK, description = "Of every schema and layout", body = Migrations)))]
pub async fn list(InBucket(bucket): InBucket) -> Result<Json<Migrations>> {
    Ok(Json(bucket.migrations().await?))
}

/// Store a migration, in place of one between the same versions. No document changes.
#[utoipa::path(post, path = "/api/buckets/{bucket}/migrations", operation_id = "add_migration",
    params(("bucket" = String, Path)), request_body = Migration,
    responses((status = CREATED, description = "Stored", body = Migration)))]
pub async fn add(
    InBucket(bucket): InBucket,
    Body(migration): Body<Migration>,
) -> Result<(StatusCode, Json<Migration>)> {
    bucket.add_migration(&migration).await?;
    Ok((StatusCode::CREATED, Json(migration)))
}

/// Try a migration on a few stored documents.
#[utoipa::path(post, path = "/api/buckets/{bucket}/migrations/preview", operation_id = "preview_migration",
    params(("bucket" = String, Path)), request_body = PreviewRequest,
    responses((status = OK, description = "Each before and after", body = Preview)))]
pub async fn preview(
    InBucket(bucket): InBucket,
    Body(request): Body<PreviewRequest>,
) -> Result<Json<Preview>> {
    Ok(Json(bucket.preview(request, &Progress::default()).await?))
}

/// Propose a migration from the changes between two versions.
#[utoipa::path(get, path = "/api/buckets/{bucket}/proposals/{name}", operation_id = "propose_migration",
    params(("bucket" = String, Path), ("name" = String, Path), ProposalQuery),
    responses((status = OK, description = "A migration to review", body = Proposed)))]
pub async fn propose(
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    Query(query): Query<ProposalQuery>,
) -> Result<Json<Proposed>> {
    Ok(Json(bucket.propose_migration(&path.name, query).await?))
}

/// Trace each field of a schema or layout through its versions.
#[utoipa::path(get, path = "/api/buckets/{bucket}/lineage/{name}",
    params(("bucket" = String, Path), ("name" = String, Path), SubjectQuery),
    responses((status = OK, description = "A trail for each field", body = Lineage)))]
pub async fn lineage(
    InBucket(bucket): InBucket,
    Path(path): Path<SchemaPath>,
    Query(query): Query<SubjectQuery>,
) -> Result<Json<Lineage>> {
    Ok(Json(bucket.lineage(&path.name, query.layout).await?))
}

/// A run that was to write and did not must not look like one that has.
fn unless_stopped(request: &MigrateRequest, done: Migrated) -> docschema_bucket::Result<Migrated> {
    match done.question().filter(|_| request.apply && done.dry_run) {
        Some(question) => Err(Error::AmbiguousVersion(format!("Nothing was written. {question}"))),
        None => Ok(done),
    }
}

/// Migrate the stored documents. A dry run unless `apply` is set.
#[utoipa::path(post, path = "/api/buckets/{bucket}/migrate", operation_id = "migrate",
    params(("bucket" = String, Path)), request_body = MigrateRequest,
    responses(
        (status = OK, description = "The counts", body = Migrated),
        (status = ACCEPTED, description = "The run is long", body = Job)))]
pub async fn migrate(runner: Runner, Body(request): Body<MigrateRequest>) -> Response {
    runner
        .run("migrate", |bucket, progress| async move {
            unless_stopped(&request, bucket.migrate(&request, &progress).await?)
        })
        .await
}

/// Take the documents back to before a migration. A dry run unless `apply` is set.
#[utoipa::path(post, path = "/api/buckets/{bucket}/migrate/undo", operation_id = "undo_migration",
    params(("bucket" = String, Path)), request_body = MigrateRequest,
    responses(
        (status = OK, description = "The counts", body = Migrated),
        (status = ACCEPTED, description = "The run is long", body = Job)))]
pub async fn undo(runner: Runner, Body(request): Body<MigrateRequest>) -> Response {
    runner
        .run("undo", |bucket, progress| async move {
            unless_stopped(&request, bucket.undo_migration(&request, &progress).await?)
        })
        .await
}

/// Delete the originals that a migration kept. A dry run unless `apply` is set.
#[utoipa::path(post, path = "/api/buckets/{bucket}/migrate/forget", operation_id = "forget_originals",
    params(("bucket" = String, Path)), request_body = MigrateRequest,
    responses(
        (status = OK, description = "The counts", body = Migrated),
        (status = ACCEPTED, description = "The run is long", body = Job)))]
pub async fn forget(runner: Runner, Body(request): Body<MigrateRequest>) -> Response {
    runner
        .run("forget", |bucket, progress| async move {
            bucket.forget_originals(&request, &progress).await
        })
        .await
}

/// End a rollout by retiring a major version. Refused while it has documents.
#[utoipa::path(post, path = "/api/buckets/{bucket}/retire", operation_id = "retire",
    params(("bucket" = String, Path)), request_body = RetireRequest,
    responses(
        (status = OK, description = "Retired, or the counts of a dry run", body = Retirement),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn retire(runner: Runner, Body(request): Body<RetireRequest>) -> Response {
    runner
        .run("retire", |bucket, progress| async move {
            let found = bucket.retire(&request, &progress).await?;
            let refusal = found.refusal().filter(|_| !request.dry_run);
            refusal.map_or(Ok(found), |refusal| Err(Error::Blocked(refusal)))
        })
        .await
}
