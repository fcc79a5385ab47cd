//! Reading schemas and their history.

use axum::Json;
use axum::extract::Path;
use axum::http::HeaderMap;
use docschema_api::BucketHistory;
use docschema_bucket::{Bucket, Error, Snapshot};
use docschema_core::set::Release;
use serde::{Deserialize, Serialize};

use crate::conditional::{ReadCondition, cached, is_known, tag_of};
use crate::extract::InBucket;
use crate::problem::Result;

#[derive(Deserialize)]
pub struct SchemaPath {
    pub name: String,
    version: Option<String>,
}

impl SchemaPath {
    pub fn release<'s>(&self, snapshot: &'s Snapshot) -> docschema_bucket::Result<&'s Release> {
        snapshot.catalog.release(&self.name, self.version.as_deref()).map_err(Error::NoSchema)
    }
}

/// Answers with a part of the bucket's schemas, under the ETag of the set.
async fn part<T: Serialize>(
    bucket: &Bucket,
    headers: HeaderMap,
    pick: impl FnOnce(&Snapshot) -> docschema_bucket::Result<T>,
) -> Result {
    let snapshot = bucket.snapshot().await?;
    let part = pick(&snapshot)?;
    Ok(cached(&headers, tag_of(snapshot.set_revision()), || Json(part)))
}

/// Read the current schema set.
#[utoipa::path(get, path = "/api/buckets/{bucket}/schemas", params(("bucket" = String, Path), ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "Schemas by name, with an ETag", body = Object)))]
pub async fn set(InBucket(bucket): InBucket, headers: HeaderMap) -> Result {
    part(&bucket, headers, |snapshot| Ok(snapshot.catalog.history().set().clone())).await
}

/// Read the current version of a schema.
#[utoipa::path(get, path = "/api/buckets/{bucket}/schemas/{name}",
    params(("bucket" = String, Path), ("name" = String, Path), ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "The schema", body = Object)))]
pub async fn current(bucket: InBucket, path: Path<SchemaPath>, headers: HeaderMap) -> Result {
    version(bucket, path, headers).await
}

/// Read one version of a schema.
#[utoipa::path(get, path = "/api/buckets/{bucket}/schemas/{name}/{version}",
    params(("bucket" = String, Path), ("name" = String, Path), ("version" = String, Path), ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "The schema", body = Object)))]
pub async fn version(
    InBucket(bucket): InBucket,
    path: Path<SchemaPath>,
    headers: HeaderMap,
) -> Result {
    part(&bucket, headers, move |snapshot| Ok(path.release(snapshot)?.value.clone())).await
}

/// Read the state of the set in which a version's references resolve.
#[utoipa::path(get, path = "/api/buckets/{bucket}/schemas/{name}/{version}/resources",
    params(("bucket" = String, Path), ("name" = String, Path), ("version" = String, Path), ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "Schemas by name", body = Object)))]
pub async fn resources(
    InBucket(bucket): InBucket,
    path: Path<SchemaPath>,
    headers: HeaderMap,
) -> Result {
    part(&bucket, headers, move |snapshot| Ok(path.release(snapshot)?.state.clone())).await
}

/// Read every version of every schema, with the settings.
#[utoipa::path(get, path = "/api/buckets/{bucket}/history", params(("bucket" = String, Path), ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "With an ETag", body = BucketHistory)))]
pub async fn history(InBucket(bucket): InBucket, headers: HeaderMap) -> Result {
    let snapshot = bucket.snapshot().await?;
    let revisions = [snapshot.set_revision(), snapshot.settings_revision()].map(tag_of);
    let tag = format!("{}.{}", revisions.join("."), bucket.recent_publications(&snapshot).await?);
    let publications =
        if is_known(&headers, &tag) { Vec::new() } else { bucket.publications().await? };
    let body = move || {
        let (history, settings) = (snapshot.catalog.history(), snapshot.catalog.settings());
        Json(BucketHistory { history: history.clone(), settings: settings.clone(), publications })
    };
    Ok(cached(&headers, &tag, body))
}
