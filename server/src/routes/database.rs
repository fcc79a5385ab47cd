//! Operations on every bucket in which the caller has the role that they need.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use axum::{Extension, Json};
use docschema_api::{
    AdoptRequest, Adoption, ByBucket, DatabaseAudit, DatabaseAuditRequest, DatabaseRelations,
    Enforcement, InferRequest, Job, TypesQuery,
};
use docschema_bucket::{Bucket, Database, Enforce, Progress};
use docschema_core::audit::Detail;
use docschema_core::infer::Inferred;
use futures_util::TryFutureExt;
use serde::Serialize;

use super::enforcement::EnforcementQuery;
use crate::App;
use crate::extract::{Body, acting_for};
use crate::jobs::{Start, Tracked};
use crate::partial::PartialResult;
use crate::policy::Policy;
use crate::problem::{Failure, Result};
use crate::tokens::{Caller, Role};

pub struct AllBuckets {
    database: Database,
    start: Start,
}

impl FromRequestParts<Arc<App>> for AllBuckets {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let role = parts.extensions.get::<Policy>().map_or(Role::Publish, |policy| policy.role);
        let caller = parts.extensions.get::<Caller>();
        let adapt = |bucket: Bucket| {
            let bucket = bucket.limited_by(app.scan_limit.clone());
            match caller {
                Some(caller) => {
                    caller.has(role, bucket.name()).then(|| acting_for(caller, &bucket))
                }
                None => Some(bucket),
            }
        };
        let database = Database::open(app.store.clone(), adapt).await?;
        if let Some(caller) = caller.filter(|_| database.buckets().is_empty()) {
            let detail = format!("{} has the role {} in no bucket", caller.name, role.name());
            return Err(Failure::new(StatusCode::FORBIDDEN, detail));
        }
        let author = caller.map(|caller| caller.name.clone());
        let (partial, path) = (PartialResult::default(), "/api".to_owned());
        let start = Start { app: app.clone(), bucket: None, author, partial, path };
        Ok(Self { database, start })
    }
}

impl AllBuckets {
    async fn run<T, F>(
        self,
        kind: &'static str,
        work: impl FnOnce(Database, Progress) -> F,
    ) -> Response
    where
        T: Serialize + 'static,
        F: Future<Output = docschema_bucket::Result<T>> + Send + 'static,
    {
        let Self { database, start } = self;
        start.run(kind, |progress| work(database, progress).map_ok(|it| (StatusCode::OK, it))).await
    }
}

/// Audit every bucket.
#[utoipa::path(post, path = "/api/audit", operation_id = "audit_all_buckets",
    request_body = Option<DatabaseAuditRequest>,
    responses(
        (status = OK, description = "The totals, and each bucket's report", body = DatabaseAudit),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn audit(all: AllBuckets, Body(request): Body<Option<DatabaseAuditRequest>>) -> Response {
    let request = request.unwrap_or_default();
    let work = |database: Database, progress: Progress| async move {
        database.audit(request, Detail::Counts, &progress, |_, _| Ok(())).await
    };
    all.run("audit", work).await
}

/// Infer the schemas of every bucket. Changes nothing.
#[utoipa::path(post, path = "/api/infer", operation_id = "infer_all_buckets",
    request_body = Option<InferRequest>,
    responses(
        (status = OK, description = "The schemas of each bucket", body = ByBucket<Inferred>),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn infer(all: AllBuckets, Body(request): Body<Option<InferRequest>>) -> Response {
    let request = request.unwrap_or_default();
    all.run("infer", |database, progress| async move { database.infer(request, &progress).await })
        .await
}

/// Adopt every bucket.
#[utoipa::path(post, path = "/api/adopt", operation_id = "adopt_all_buckets",
    request_body = Option<AdoptRequest>,
    responses(
        (status = OK, description = "What was done, or in a dry run would be", body = ByBucket<Adoption>),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn adopt(all: AllBuckets, Body(request): Body<Option<AdoptRequest>>) -> Response {
    let request = request.unwrap_or_default();
    all.run("adopt", |database, progress| async move { database.adopt(request, &progress).await })
        .await
}

/// Get TypeScript types for the schemas of every bucket.
#[utoipa::path(get, path = "/api/types", operation_id = "types_of_all_buckets", params(TypesQuery),
    responses((status = OK, description = "A module", body = String, content_type = "text/plain")))]
pub async fn types(all: AllBuckets, Query(query): Query<TypesQuery>) -> Result<String> {
    Ok(all.database.types(query.driver).await?)
}

/// List the references of every bucket.
#[utoipa::path(get, path = "/api/relations", operation_id = "relations_of_all_buckets",
    responses((status = OK, description = "The references", body = DatabaseRelations)))]
pub async fn relations(all: AllBuckets) -> Result<Json<DatabaseRelations>> {
    Ok(Json(all.database.relations().await?))
}

/// Show the validator of every bucket that has schemas.
#[utoipa::path(get, path = "/api/enforcement", operation_id = "show_all_enforcement",
    responses((status = OK, description = "Nothing is changed", body = ByBucket<Enforcement>)))]
pub async fn show_enforcement(all: AllBuckets) -> Result<Json<ByBucket<Enforcement>>> {
    Ok(Json(all.database.enforce(Enforce::Show).await?))
}

/// Install the validator of every bucket that has schemas.
#[utoipa::path(put, path = "/api/enforcement", operation_id = "install_all_enforcement",
    params(EnforcementQuery),
    responses((status = OK, description = "Installed, but for the errors", body = ByBucket<Enforcement>)))]
pub async fn install_enforcement(
    all: AllBuckets,
    Query(EnforcementQuery { warn }): Query<EnforcementQuery>,
) -> Result<Json<ByBucket<Enforcement>>> {
    Ok(Json(all.database.enforce(Enforce::Install { warn }).await?))
}

/// Remove the validator of every bucket.
#[utoipa::path(delete, path = "/api/enforcement", operation_id = "remove_all_enforcement",
    responses((status = OK, description = "Removed, but for the errors", body = ByBucket<Enforcement>)))]
pub async fn remove_enforcement(all: AllBuckets) -> Result<Json<ByBucket<Enforcement>>> {
    Ok(Json(all.database.enforce(Enforce::Remove).await?))
}

/// See how far a job on every bucket has come, or how it ended.
#[utoipa::path(get, path = "/api/jobs/{id}", operation_id = "get_job_on_all_buckets",
    params(("id" = String, Path)), responses((status = OK, description = "The job", body = Job)))]
pub async fn get_job(
    State(app): State<Arc<App>>,
    caller: Option<Extension<Caller>>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    Ok(Json(own_job(&app, caller, &id)?.describe()))
}

/// Ask a job on every bucket to stop.
#[utoipa::path(delete, path = "/api/jobs/{id}", operation_id = "cancel_job_on_all_buckets",
    params(("id" = String, Path)), responses((status = OK, description = "The job", body = Job)))]
pub async fn cancel_job(
    State(app): State<Arc<App>>,
    caller: Option<Extension<Caller>>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    let job = own_job(&app, caller, &id)?;
    job.progress.cancel();
    Ok(Json(job.describe()))
}

/// Its result covers the buckets of whoever started it, which another may not be allowed to read.
fn own_job(app: &App, caller: Option<Extension<Caller>>, id: &str) -> Result<Arc<Tracked>> {
    let job = app.jobs.find(None, id)?;
    match caller.is_none_or(|caller| job.author.as_ref() == Some(&caller.name)) {
        true => Ok(job),
        false => Err(Failure::new(StatusCode::FORBIDDEN, "only its author may follow this job")),
    }
}
