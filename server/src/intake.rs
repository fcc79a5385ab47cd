//! Admits requests as far as there is room, and keeps the costly ones off the shared threads.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use docschema_bucket::MAX_DOCUMENT_BYTES;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::App;
use crate::access::within_bucket;
use crate::aside::aside;
use crate::problem::{Failure, Result};
use crate::upload::Upload;

/// A body up to this size is always taken, and is too small to keep a thread for long.
const SMALL_BYTES: usize = 64 << 10;
/// For all larger bodies together.
const MAX_HELD_BYTES: usize = 256 << 20;
const MAX_THREADS: usize = 256;
const THREAD_WAIT: Duration = Duration::from_secs(3);

pub struct Room {
    bytes: Semaphore,
    threads: Semaphore,
}

impl Default for Room {
    fn default() -> Self {
        Self { bytes: Semaphore::new(MAX_HELD_BYTES), threads: Semaphore::new(MAX_THREADS) }
    }
}

fn busy(what: &str) -> Failure {
    let detail = format!("the server has as many {what} in hand as it may; try again later");
    Failure::new(StatusCode::TOO_MANY_REQUESTS, detail)
}

pub async fn admit(
    State(app): State<Arc<App>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Result {
    let route = within_bucket(route.as_str());
    // An import goes to a file, and from there to a job.
    if route == Some("/import") {
        return Ok(next.run(request).await);
    }
    let (parts, body) = request.into_parts();
    let (limit, patience) = (MAX_DOCUMENT_BYTES as u64, app.config.client_timeout);
    let mut upload = Upload::new(&parts.headers, body, limit, patience)?;
    // Room is taken as the bytes come, so a client that only announces them holds none.
    let (mut body, mut held) = (Vec::new(), Vec::new());
    while let Some(piece) = upload.next().await? {
        body.extend_from_slice(&piece);
        if body.len() > SMALL_BYTES {
            let room = app.room.bytes.try_acquire_many(piece.len() as u32);
            held.push(room.map_err(|_| busy("large bodies"))?);
        }
    }
    // These come by the thousand, and hand their validating to the runtime's pool.
    let is_light = match route {
        Some("/docs/{key}") => parts.method != Method::DELETE && parts.uri.query().is_none(),
        other => other == Some("/jobs/{id}"),
    };
    let answer = next.run(Request::from_parts(parts, body.into()));
    if is_light && held.is_empty() {
        return Ok(answer.await);
    }
    let _turn =
        timeout(THREAD_WAIT, app.room.threads.acquire()).await.map_err(|_| busy("requests"))?;
    Ok(aside(answer).await?)
}
