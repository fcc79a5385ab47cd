//! Importing and exporting documents.

use std::fs::File;
use std::io::Seek;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use docschema_api::{ExportFormat, ExportRequest, ImportOptions, Imported, Job, Problem};
use docschema_bucket::input::{Input, Shape, Source};
use docschema_bucket::{Bucket, Importer, Ledger, Progress};
use tokio::io::AsyncWriteExt;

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
    caller: Option<Extension<Caller>>,
    Query(options): Query<ImportOptions>,
    headers: HeaderMap,
    body: axum::body::Body,
) -> Result {
    let file =
        receive(Upload::new(&headers, body, MAX_UPLOAD_BYTES, app.config.client_timeout)?).await?;
    let media_type = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()?.split(';').next());
    let source = match media_type.unwrap_or_default().trim().to_ascii_lowercase().as_str() {
        "text/csv" | "text/tab-separated-values" => Source::Table(Box::new(file)),
        JSON_LINES | "application/jsonl" => Source::Documents(Input::new(file, Shape::Lines)),
        _ => Source::Documents(Input::new(file, Shape::ValuesOrList)),
    };
    let may_publish = caller.is_none_or(|caller| caller.has(Role::Publish, &name));
    let importer = if may_publish { Importer::Publisher } else { Importer::Writer };
    let work = move |bucket: Arc<Bucket>, progress: Progress| async move {
        let mut ledger = Ledger::default();
        let outcome = bucket.import(source, &options, importer, &progress, &mut ledger).await;
        progress.note(&ledger.counts);
        outcome.map(|()| ledger.counts)
    };
    Ok(runner.run("import", work).await)
}

/// A job outlasts its request, so it cannot read from it.
async fn receive(mut upload: Upload) -> Result<File> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile()?);
    while let Some(piece) = upload.next().await? {
        file.write_all(&piece).await?;
    }
    file.flush().await?;
    let mut file = file.into_std().await;
    file.rewind()?;
    Ok(file)
}

/// Read documents as JSON Lines or CSV, in key order.
#[utoipa::path(post, path = "/api/buckets/{bucket}/export", params(("bucket" = String, Path)),
    request_body = Option<ExportRequest>,
    responses((status = OK, description = "A document on each line", 
        content((String = "application/x-ndjson"), (String = "text/csv")))))]
pub async fn export(
    State(app): State<Arc<App>>,
    InBucket(bucket): InBucket,
    Body(request): Body<Option<ExportRequest>>,
) -> Result {
    let request = request.unwrap_or_default();
    let is_csv = request.format == Some(ExportFormat::Csv);
    let kind = if is_csv { "text/csv; charset=utf-8" } else { JSON_LINES };
    download(kind, &[], bucket.export(request, &app.progress()).await?).await
}
