//! Listing, reading and writing documents.

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::http::header::{CONTENT_TYPE, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use docschema_api::{DeleteQuery, DocumentPage, DocumentQuery, Problem, ReadOptions, Written};
use docschema_bucket::{Progress, Saved};
use docschema_core::compact::LayoutId;
use docschema_store::Stored;
use serde::Deserialize;

use crate::conditional::{ReadCondition, WriteCondition, cached, etag, expectation};
use crate::extract::InBucket;
use crate::problem::{Failure, Result};
use crate::tokens::{Caller, Role};

#[derive(Deserialize)]
pub struct DocumentPath {
    key: String,
}

/// List documents, a page at a time.
#[utoipa::path(get, path = "/api/buckets/{bucket}/docs", operation_id = "list_documents",
    params(("bucket" = String, Path), DocumentQuery),
    responses((status = OK, description = "One page", body = DocumentPage)))]
pub async fn list(
    InBucket(bucket): InBucket,
    Query(query): Query<DocumentQuery>,
) -> Result<Json<DocumentPage>> {
    Ok(Json(bucket.list(query).await?))
}

/// Read a document.
#[utoipa::path(get, path = "/api/buckets/{bucket}/docs/{key}", operation_id = "get_document",
    params(("bucket" = String, Path), ("key" = String, Path), ReadOptions, ReadCondition),
    responses(
        (status = NOT_MODIFIED, description = "The client has it"),
        (status = OK, description = "With an ETag", body = Object)))]
pub async fn get(
    InBucket(bucket): InBucket,
    path: Path<DocumentPath>,
    Query(options): Query<ReadOptions>,
    mut headers: HeaderMap,
) -> Result {
    let Stored { revision, text, .. } = bucket.document_as(&path.key, options).await?;
    if options.upgrade {
        // A new migration changes the answer but not the revision.
        headers.remove(IF_NONE_MATCH);
    }
    Ok(cached(&headers, &revision, || ([(CONTENT_TYPE, "application/json")], text)))
}

/// Write a document, if it matches the version it names.
#[utoipa::path(put, path = "/api/buckets/{bucket}/docs/{key}", operation_id = "put_document",
    params(("bucket" = String, Path), ("key" = String, Path), WriteCondition),
    request_body(content = Object, content_type = "application/json"),
    responses(
        (status = CREATED, description = "Created", body = Written),
        (status = OK, description = "Replaced", body = Written),
        (status = UNPROCESSABLE_ENTITY, description = "Invalid, with the issues",
            body = Problem, content_type = "application/problem+json")))]
pub async fn put(
    InBucket(bucket): InBucket,
    path: Path<DocumentPath>,
    caller: Option<Extension<Caller>>,
    headers: HeaderMap,
    text: Bytes,
) -> Result {
    // Of our own documents only a layout can be written here, and it stays for good.
    let lesser = caller.filter(|caller| !caller.has(Role::Publish, bucket.name()));
    if let Some((caller, id)) = lesser.zip(LayoutId::of_key(&path.key)) {
        let detail = format!("{} lacks the role publish, which the layout {id} needs", caller.name);
        return Err(Failure::new(StatusCode::FORBIDDEN, detail));
    }
    let Saved { written, created } =
        bucket.put(&path.key, text.into(), expectation(&headers)?).await?;
    let status = if created { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, etag(&written.revision), Json(written)).into_response())
}

/// Delete a document.
#[utoipa::path(delete, path = "/api/buckets/{bucket}/docs/{key}", operation_id = "delete_document",
    params(("bucket" = String, Path), ("key" = String, Path), DeleteQuery, WriteCondition),
    responses(
        (status = NO_CONTENT, description = "Deleted"),
        (status = CONFLICT, description = "Other documents refer to it",
            body = Problem, content_type = "application/problem+json")))]
pub async fn delete(
    Query(DeleteQuery { force }): Query<DeleteQuery>,
    InBucket(bucket): InBucket,
    path: Path<DocumentPath>,
    headers: HeaderMap,
) -> Result<StatusCode> {
    let expect = expectation(&headers)?;
    match force {
        true => bucket.force_delete(&path.key, expect).await?,
        false => bucket.delete(&path.key, expect, &Progress::default()).await?,
    }
    Ok(StatusCode::NO_CONTENT)
}
