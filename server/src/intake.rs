//! Admits requests as far as there is room, and keeps the costly ones off the shared threads.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Bytes, HttpBody, to_bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use docschema_bucket::MAX_DOCUMENT_BYTES;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::App;
use crate::access::within_bucket;
use crate::aside::aside;
use crate::problem::{Failure, Result};
use crate::upload::Upload;

/// A body or answer up to this size always has room, and is too small to keep a thread for long.
const SMALL_BYTES: usize = 64 << 10;
/// For all larger bodies together, and again for all larger answers.
const MAX_HELD_BYTES: usize = 256 << 20;
/// Parsing takes many times a body's size. No one body can keep another waiting.
const MAX_PARSED_BYTES: usize = 2 * MAX_DOCUMENT_BYTES;
const MAX_THREADS: usize = 256;
const THREAD_WAIT: Duration = Duration::from_secs(3);

pub struct Room {
    bodies: Semaphore,
    parsed: Semaphore,
    threads: Semaphore,
    answers: Arc<Semaphore>,
}

impl Default for Room {
    fn default() -> Self {
        Self {
            bodies: Semaphore::new(MAX_HELD_BYTES),
            parsed: Semaphore::new(MAX_PARSED_BYTES),
            threads: Semaphore::new(MAX_THREADS),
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
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Result {
    let (route, room) = (within_bucket(route.as_str()), &app.room);
    // An import goes to a file, and from there to a job.
    if matches!(route, Some("/import" | "/import/preview")) {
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
            let taken = room.bodies.try_acquire_many(piece.len() as u32);
            held.push(taken.map_err(|_| busy("large bodies"))?);
        }
    }
    if !held.is_empty() {
        held.extend(room.parsed.acquire_many(body.len() as u32).await);
    }
    // These come by the thousand, and hand their validating to the runtime's pool.
    let is_light = match route {
        Some("/docs/{key}") => parts.method != Method::DELETE && parts.uri.query().is_none(),
        other => other == Some("/jobs/{id}"),
    };
    let is_read = parts.method == Method::GET;
    let answer = next.run(Request::from_parts(parts, body.into()));
    let answer = if is_light && held.is_empty() {
        answer.await
    } else {
        let turn = timeout(THREAD_WAIT, room.threads.acquire()).await;
        let _turn = turn.map_err(|_| busy("requests"))?;
        aside(answer).await?
    };
    // Only a read can still be refused, as it has changed nothing.
    if is_read { room.hold(answer).await } else { Ok(answer) }
}

/// An answer that keeps its room until the last byte is sent.
struct Unsent {
    bytes: Bytes,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Room {
    async fn hold(&self, answer: Response) -> Result {
        let size = answer.body().size_hint().exact().unwrap_or_default() as usize;
        if size <= SMALL_BYTES {
            return Ok(answer);
        }
        let taken = self.answers.clone().try_acquire_many_owned(size.min(MAX_HELD_BYTES) as u32);
        let _room = taken.map_err(|_| busy("unread answers"))?;
        let (parts, body) = answer.into_parts();
        let bytes = to_bytes(body, size).await.map_err(std::io::Error::other)?;
        Ok(Response::from_parts(parts, Bytes::from_owner(Unsent { bytes, _room }).into()))
    }
}
