//! Buckets and their settings.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use docschema_api::Buckets;
use docschema_core::set::Settings;

use crate::App;
use crate::conditional::{ReadCondition, WriteCondition, cached, etag, expectation, tag_of};
use crate::extract::{Body, InBucket};
use crate::problem::Result;
use crate::tokens::{Caller, Role};

/// List the buckets that the caller may read, and its role in each.
#[utoipa::path(get, path = "/api/buckets", operation_id = "list_buckets",
    responses((status = OK, description = "Their names", body = Buckets)))]
pub async fn list(
    State(app): State<Arc<App>>,
    caller: Option<Extension<Caller>>,
) -> Result<Json<Buckets>> {
    let mut buckets = app.store.buckets().await?;
    buckets.retain(|bucket| caller.as_ref().is_none_or(|caller| caller.has(Role::Read, bucket)));
    let role = |bucket: &String| {
        let caller = caller.as_ref()?;
        let mut highest_first = [Role::Publish, Role::Write, Role::Read].into_iter();
        Some((bucket.clone(), highest_first.find(|role| caller.has(*role, bucket))?.name().into()))
    };
    let roles = buckets.iter().filter_map(role).collect();
    Ok(Json(Buckets { buckets, holder: caller.map(|caller| caller.name.clone()), roles }))
}

/// Create a bucket.
#[utoipa::path(put, path = "/api/buckets/{bucket}", operation_id = "create_bucket",
    params(("bucket" = String, Path)),
    responses((status = CREATED, description = "Created"), (status = OK, description = "It exists")))]
pub async fn create(State(app): State<Arc<App>>, Path(bucket): Path<String>) -> Result<StatusCode> {
    Ok(if app.store.create_bucket(&bucket).await? { StatusCode::CREATED } else { StatusCode::OK })
}

/// Read the kind field, the schema of each kind and the policy of each schema.
#[utoipa::path(get, path = "/api/buckets/{bucket}/settings", params(("bucket" = String, Path), ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "With an ETag", body = Settings)))]
pub async fn settings(InBucket(bucket): InBucket, headers: HeaderMap) -> Result {
    let snapshot = bucket.snapshot().await?;
    Ok(cached(&headers, tag_of(snapshot.settings_revision()), || Json(snapshot.catalog.settings())))
}

/// Replace the settings.
#[utoipa::path(put, path = "/api/buckets/{bucket}/settings", params(("bucket" = String, Path), WriteCondition),
    request_body = Settings, responses((status = OK, description = "Saved", body = Settings)))]
pub async fn put_settings(
    InBucket(bucket): InBucket,
    headers: HeaderMap,
    Body(settings): Body<Settings>,
) -> Result {
    let revision = bucket.put_settings(&settings, expectation(&headers)?).await?;
    Ok((etag(&revision), Json(settings)).into_response())
}
