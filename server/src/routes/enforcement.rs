//! The validator inside the database.

use axum::Json;
use axum::extract::Query;
use docschema_api::Enforcement;
use docschema_bucket::Enforce;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::extract::InBucket;
use crate::problem::Result;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EnforcementQuery {
    /// Have MongoDB log invalid documents, and take them.
    #[serde(default)]
    pub warn: bool,
}

/// Show the validator for CouchDB or MongoDB, and what it cannot enforce.
#[utoipa::path(get, path = "/api/buckets/{bucket}/enforcement", operation_id = "show_enforcement",
    params(("bucket" = String, Path)),
    responses((status = OK, description = "Nothing is changed", body = Enforcement)))]
pub async fn show(InBucket(bucket): InBucket) -> Result<Json<Enforcement>> {
    Ok(Json(bucket.enforce(Enforce::Show).await?))
}

/// Install the validator. Publishing then keeps it in step.
#[utoipa::path(put, path = "/api/buckets/{bucket}/enforcement", operation_id = "install_enforcement",
    params(("bucket" = String, Path), EnforcementQuery),
    responses((status = OK, description = "Installed", body = Enforcement)))]
pub async fn install(
    InBucket(bucket): InBucket,
    Query(query): Query<EnforcementQuery>,
) -> Result<Json<Enforcement>> {
    Ok(Json(bucket.enforce(Enforce::Install { warn: query.warn }).await?))
}

/// Remove the validator. Those that docschema did not write stay.
#[utoipa::path(delete, path = "/api/buckets/{bucket}/enforcement", operation_id = "remove_enforcement",
    params(("bucket" = String, Path)),
    responses((status = OK, description = "Removed", body = Enforcement)))]
pub async fn remove(InBucket(bucket): InBucket) -> Result<Json<Enforcement>> {
    Ok(Json(bucket.enforce(Enforce::Remove).await?))
}
