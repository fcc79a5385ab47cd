//! Admits requests as far as there is capacity, and keeps the costly ones off the shared threads.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Bytes, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use docschema_bucket::MAX_DOCUMENT_BYTES;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::App;
use crate::policy::{Cost, Policy};
use crate::pool;
use crate::problem::{Failure, Result};
use crate::upload::Upload;

/// A body or answer up to this size is always admitted, and is too small to keep a thread for long.
const SMALL_BYTES: usize = 64 << 10;
/// For all larger bodies together, and again for all larger answers.
const MAX_HELD_BYTES: usize = 256 << 20;
/// Parsing takes many times a body's size. No one body can keep another waiting.
const MAX_PARSED_BYTES: usize = 2 * MAX_DOCUMENT_BYTES;
/// Half of the pool, as each may wait for a job there.
const MAX_HEAVY_REQUESTS: usize = pool::MAX_THREADS / 2;
const THREAD_WAIT: Duration = Duration::from_secs(3);

pub struct Capacity {
    bodies: Semaphore,
    parsed: Semaphore,
    threads: Semaphore,
    answers: Arc<Semaphore>,
}

impl Default for Capacity {
    fn default() -> Self {
        Self {
            bodies: Semaphore::new(MAX_HELD_BYTES),
            parsed: Semaphore::new(MAX_PARSED_BYTES),
            threads: Semaphore::new(MAX_HEAVY_REQUESTS),
            answers: Arc::new(Semaphore::new(MAX_HELD_BYTES)),
        }
    }
}

fn busy(what: &str) -> Failure {
    let detail = format!("the server has as many {what} in hand as it may; try again later");
    Failure::new(StatusCode::TOO_MANY_REQUESTS, detail)
}

pub async fn admit(
    State(app): State<Arc<App>>,
    Extension(Policy { cost, .. }): Extension<Policy>,
    request: Request,
    next: Next,
) -> Result {
    let capacity = &app.capacity;
    if cost == Cost::Upload {
        return Ok(next.run(request).await);
    }
    let (parts, body) = request.into_parts();
    let (limit, patience) = (MAX_DOCUMENT_BYTES as u64, app.config.client_timeout);
    let mut upload = Upload::new(&parts.headers, body, limit, patience)?;
    // Capacity is taken as the bytes come, so a client that only announces them holds none.
    let (mut body, mut held) = (Vec::new(), Vec::new());
    while let Some(piece) = upload.next().await? {
        body.extend_from_slice(&piece);
        if body.len() > SMALL_BYTES {
            let taken = capacity.bodies.try_acquire_many(piece.len() as u32);
            held.push(taken.map_err(|_| busy("large bodies"))?);
        }
    }
    if !held.is_empty() {
        held.extend(capacity.parsed.acquire_many(body.len() as u32).await);
    }
    let is_light = cost == Cost::Light && parts.uri.query().is_none();
    let is_read = parts.method == Method::GET;
    let answer = next.run(Request::from_parts(parts, body.into()));
    let answer = if is_light && held.is_empty() {
        answer.await
    } else {
        let turn = timeout(THREAD_WAIT, capacity.threads.acquire()).await;
        let _turn = turn.map_err(|_| busy("requests"))?;
        pool::spawn(answer).await?
    };
    // Only a read can still be refused, as it has changed nothing.
    if is_read { capacity.hold(answer).await } else { Ok(answer) }
}

/// An answer that keeps its permit until the last byte is sent.
struct Unsent {
    bytes: Bytes,
    _permit: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Capacity {
    async fn hold(&self, answer: Response) -> Result {
        let size = answer.body().size_hint().exact().unwrap_or_default() as usize;
        if size <= SMALL_BYTES {
            return Ok(answer);
        }
        let taken = self.answers.clone().try_acquire_many_owned(size.min(MAX_HELD_BYTES) as u32);
        let _permit = taken.map_err(|_| busy("unread answers"))?;
        let (parts, body) = answer.into_parts();
        let bytes = to_bytes(body, size).await.map_err(std::io::Error::other)?;
        Ok(Response::from_parts(parts, Bytes::from_owner(Unsent { bytes, _permit }).into()))
    }
}
