//! Reads a request's body, within limits of size and time.

use std::time::{Duration, Instant};

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::header::EXPECT;
use axum::http::{HeaderMap, StatusCode};
use futures_util::{StreamExt, TryStreamExt};
use tokio::time::timeout;

use crate::problem::{Failure, Result};

/// What a byte adds to the time that a client has left, so 1,000 a second are enough.
const TIME_PER_BYTE: Duration = Duration::from_millis(1);
/// How long the rest of a refused body is still read.
const LINGER: Duration = Duration::from_secs(5);

pub struct Upload {
    /// `None` once the client has no more to send.
    pieces: Option<BodyDataStream>,
    received: u64,
    limit: u64,
    patience: Duration,
    time_left: Duration,
}

impl Upload {
    pub fn new(headers: &HeaderMap, body: Body, limit: u64, patience: Duration) -> Result<Self> {
        let too_large = body.size_hint().lower() > limit;
        // A client that asks first is not told to go on.
        let pieces = (!too_large || !headers.contains_key(EXPECT)).then(|| body.into_data_stream());
        let upload = Self { pieces, received: 0, limit, patience, time_left: patience };
        if too_large { Err(upload.too_large()) } else { Ok(upload) }
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let (Some(mut pieces), start) = (self.pieces.take(), Instant::now()) else {
            return Ok(None);
        };
        let piece = timeout(self.time_left, pieces.try_next()).await.map_err(|_| {
            let detail = format!("the body stalled after {} bytes", self.received);
            Failure::new(StatusCode::REQUEST_TIMEOUT, detail)
        })?;
        let broken = |error| Failure::new(StatusCode::BAD_REQUEST, format!("the body: {error}"));
        let Some(piece) = piece.map_err(broken)? else { return Ok(None) };
        self.pieces = Some(pieces);
        self.received += piece.len() as u64;
        let earned = TIME_PER_BYTE * piece.len() as u32;
        self.time_left = self.patience.min(self.time_left.saturating_sub(start.elapsed()) + earned);
        if self.received > self.limit { Err(self.too_large()) } else { Ok(Some(piece)) }
    }

    fn too_large(&self) -> Failure {
        let detail = format!("this route takes a body of at most {} MiB", self.limit >> 20);
        Failure::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    }
}

/// Most clients read no answer until they have sent everything, and would see only a reset.
impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(pieces) = self.pieces.take() {
            tokio::spawn(timeout(LINGER, pieces.map(|piece| piece.map(drop)).try_collect::<()>()));
        }
    }
}
