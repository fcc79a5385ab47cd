//! Searching documents.

use axum::response::Response;
use docschema_api::{Job, SearchCount, SearchPage, SearchRequest};
use docschema_core::select::Search;

use crate::extract::Body;
use crate::jobs::Runner;

/// Find documents by their text, their fields, or what an audit says of them.
#[utoipa::path(post, path = "/api/buckets/{bucket}/search", params(("bucket" = String, Path)),
    request_body = Option<SearchRequest>,
    responses(
        (status = OK, description = "One page", body = SearchPage),
        (status = ACCEPTED, description = "Checking the references is long", body = Job)))]
pub async fn search(runner: Runner, Body(request): Body<Option<SearchRequest>>) -> Response {
    let request = request.unwrap_or_default();
    runner
        .run("search", |bucket, progress| async move { bucket.search(request, &progress).await })
        .await
}

/// Count the documents that a search finds.
#[utoipa::path(post, path = "/api/buckets/{bucket}/search/count", operation_id = "count_found",
    params(("bucket" = String, Path)), request_body = Option<Search>,
    responses(
        (status = OK, description = "Their number", body = SearchCount),
        (status = ACCEPTED, description = "The scan is long", body = Job)))]
pub async fn count(runner: Runner, Body(search): Body<Option<Search>>) -> Response {
    let search = search.unwrap_or_default();
    runner
        .run("count", |bucket, progress| async move { bucket.count_found(search, &progress).await })
        .await
}
