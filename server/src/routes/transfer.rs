//! Importing and exporting documents.

use std::fs::File;
use std::io::Seek;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use docschema_api::{
    ExportFormat, ExportRequest, FilePreview, ImportOptions, Imported, Job, OnError,
    PreviewOptions, Problem,
};
use docschema_bucket::input::{Input, Shape, Source};
use docschema_bucket::{Bucket, ImportLog, Importer, Progress, preview_file};
use tokio::io::AsyncWriteExt;

use super::error_files::ErrorFiles;
use crate::App;
use crate::download::download;
use crate::extract::{Body, InBucket};
use crate::jobs::Runner;
use crate::problem::Result;
use crate::tokens::{Caller, Role};
use crate::upload::Upload;

const JSON_LINES: &str = "application/x-ndjson";
const MAX_UPLOAD_BYTES: u64 = 4 << 30;

/// Load a file of documents: JSON, JSON Lines or CSV, as its content type says.
#[utoipa::path(post, path = "/api/buckets/{bucket}/import",
    params(("bucket" = String, Path), ImportOptions),
    request_body(content((Vec<Object> = "application/json"), (String = "application/x-ndjson"), (String = "text/csv"))),
    responses(
        (status = OK, description = "The counts", body = Imported),
        (status = ACCEPTED, description = "The import is long", body = Job),
        (status = CONFLICT, description = "The store did not take a document; `partial` has the counts",
            body = Problem, content_type = "application/problem+json")))]
pub async fn import(
    State(app): State<Arc<App>>,
    runner: Runner,
    Path(name): Path<String>,
    (caller, Extension(error_files)): (Option<Extension<Caller>>, Extension<Arc<ErrorFiles>>),
    Query(options): Query<ImportOptions>,
    headers: HeaderMap,
    body: axum::body::Body,
) -> Result {
    let (file, media_type) = receive(&app, &headers, body).await?;
    let source = source(file, &media_type);
    let error_file = (options.on_error == OnError::Skip).then(tempfile::tempfile).transpose()?;
    let may_publish = caller.is_none_or(|caller| caller.has(Role::Publish, &name));
    let importer = if may_publish { Importer::Publisher } else { Importer::Writer };
    let (partial, observed) = (runner.partial.clone(), runner.partial.clone());
    let mut log = ImportLog { error_file, ..ImportLog::default() };
    log.observer = Some(Box::new(move |counts| observed.set_import(counts)));
    let work = move |bucket: Arc<Bucket>, progress: Progress| async move {
        let outcome = bucket.import(source, &options, importer, &progress, &mut log).await;
        let error_file = log.error_file.filter(|_| !log.counts.errors.is_empty());
        log.counts.error_file = error_file.map(|file| error_files.keep(&name, file));
        partial.set_import(&log.counts);
        outcome.map(|()| log.counts)
    };
    Ok(runner.run("import", work).await)
}

/// See what a file of documents holds, and the schema that fits them. Changes nothing.
#[utoipa::path(post, path = "/api/buckets/{bucket}/import/preview", operation_id = "preview_import",
    params(("bucket" = String, Path), PreviewOptions),
    request_body(content((Vec<Object> = "application/json"), (String = "application/x-ndjson"), (String = "text/csv"))),
    responses(
        (status = OK, description = "The first documents, their schema and possible keys", body = FilePreview),
        (status = ACCEPTED, description = "The file is long", body = Job)))]
pub async fn preview(
    State(app): State<Arc<App>>,
    runner: Runner,
    Query(options): Query<PreviewOptions>,
    headers: HeaderMap,
    body: axum::body::Body,
) -> Result {
    let (file, media_type) = receive(&app, &headers, body).await?;
    let open = move || {
        let mut file = file.try_clone()?;
        file.rewind()?;
        Ok(source(file, &media_type))
    };
    let work = move |_, progress: Progress| async move {
        preview_file(open, options, &app.scan_limit, &progress).await
    };
    Ok(runner.run("preview", work).await)
}

/// Get every document that an import left out, with the cause.
#[utoipa::path(get, path = "/api/buckets/{bucket}/import/errors/{id}", operation_id = "import_errors",
    params(("bucket" = String, Path), ("id" = String, Path)),
    responses((status = OK, description = "A line for each, with its `text`",
        content((String = "application/x-ndjson")))))]
pub async fn errors(
    Extension(error_files): Extension<Arc<ErrorFiles>>,
    Path((bucket, id)): Path<(String, String)>,
) -> Result {
    let lines = error_files.read(&bucket, &id)?;
    download(JSON_LINES, &[], lines).await
}

fn source(file: File, media_type: &str) -> Source {
    match media_type {
        "text/csv" | "text/tab-separated-values" => Source::Table(Box::new(file)),
        JSON_LINES | "application/jsonl" => Source::Documents(Input::new(file, Shape::Lines)),
        _ => Source::Documents(Input::new(file, Shape::ValuesOrList)),
    }
}

/// The body with its media type. A job outlasts its request, so it cannot read from it.
async fn receive(app: &App, headers: &HeaderMap, body: axum::body::Body) -> Result<(File, String)> {
    let mut upload = Upload::new(headers, body, MAX_UPLOAD_BYTES, app.config.client_timeout)?;
    let media_type = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()?.split(';').next());
    let mut file = tokio::fs::File::from_std(tempfile::tempfile()?);
    while let Some(piece) = upload.next().await? {
        file.write_all(&piece).await?;
    }
    file.flush().await?;
    let mut file = file.into_std().await;
    file.rewind()?;
    Ok((file, media_type.unwrap_or_default().trim().to_ascii_lowercase()))
}

/// Read documents as JSON Lines or CSV, in key order.
#[utoipa::path(post, path = "/api/buckets/{bucket}/export", params(("bucket" = String, Path)),
    request_body = Option<ExportRequest>,
    responses((status = OK, description = "A document on each line", 
        content((String = "application/x-ndjson"), (String = "text/csv")))))]
pub async fn export(
    InBucket(bucket): InBucket,
    Body(request): Body<Option<ExportRequest>>,
) -> Result {
    let request = request.unwrap_or_default();
    let is_csv = request.format == Some(ExportFormat::Csv);
    let kind = if is_csv { "text/csv; charset=utf-8" } else { JSON_LINES };
    download(kind, &[], bucket.export(request, &Progress::default()).await?.pieces).await
}
