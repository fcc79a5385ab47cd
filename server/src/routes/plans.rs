//! Schemas compiled for `docschema/runtime`. Plans are made on request, and never stored.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::HeaderMap;
use docschema_bucket::{Error, Snapshot};
use docschema_core::set::{Plans, Unresolved};
use docschema_core::validate::{PLAN_FORMAT, PortablePlan};
use serde::Deserialize;

use super::schemas::SchemaPath;
use crate::conditional::{ReadCondition, cached, tag_of};
use crate::extract::InBucket;
use crate::problem::Result;

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wording {
    /// The language of the messages, such as `de-CH`. One without a catalogue gets English.
    #[serde(default)]
    locale: String,
}

/// Another release of the server makes other plans of the same schemas.
fn tag(snapshot: &Snapshot) -> String {
    let [set, settings] = [snapshot.set_revision(), snapshot.settings_revision()].map(tag_of);
    format!("{set}.{settings}.{PLAN_FORMAT}.{}", env!("CARGO_PKG_VERSION"))
}

/// Read one version of a schema as a plan, for `fromPlan` in the npm package.
#[utoipa::path(get, path = "/api/buckets/{bucket}/schemas/{name}/{version}/plan",
    params(("bucket" = String, Path), ("name" = String, Path), ("version" = String, Path), Wording, ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "With an ETag", body = PortablePlan)))]
pub async fn one(
    InBucket(bucket): InBucket,
    path: Path<SchemaPath>,
    Query(Wording { locale }): Query<Wording>,
    headers: HeaderMap,
) -> Result {
    let snapshot = bucket.snapshot().await?;
    let release = path.release(&snapshot)?;
    let plan = release.plan(&locale).map_err(|error| {
        let (name, version) = (release.name.to_string(), release.version);
        Error::NoSchema(Unresolved::Broken { name, version, error: error.into() })
    })?;
    Ok(cached(&headers, &tag(&snapshot), || Json(plan)))
}

/// Read the plan of every version of every schema, as `openBucket` does.
#[utoipa::path(get, path = "/api/buckets/{bucket}/plans",
    params(("bucket" = String, Path), Wording, ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "With an ETag", body = Plans)))]
pub async fn all(
    InBucket(bucket): InBucket,
    Query(Wording { locale }): Query<Wording>,
    headers: HeaderMap,
) -> Result {
    let snapshot = bucket.snapshot().await?;
    Ok(cached(&headers, &tag(&snapshot), || Json(snapshot.catalog.plans(&locale))))
}
