//! Answers that are sent while the bucket is still being read.

use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use docschema_bucket::Results;
use futures_util::{TryStreamExt, stream};
use tokio::sync::mpsc;

/// A client that stops reading must not keep its scan's slot for good.
const STALL: Duration = Duration::from_secs(120);

/// A failure after the status has gone out breaks the connection, so that a part never passes for
/// the whole. Hanging up cancels the scan.
pub fn download(media_type: &'static str, mut pieces: Results<Vec<u8>>) -> Response {
    let (sender, receiver) = mpsc::channel(1);
    tokio::spawn(async move {
        loop {
            let piece = match pieces.try_next().await {
                Ok(piece) => piece,
                Err(error) => return tracing::error!(%error, "a download broke off"),
            };
            let is_last = piece.is_none();
            if sender.send_timeout(piece, STALL).await.is_err() || is_last {
                return;
            }
        }
    });
    let body = stream::try_unfold(receiver, async |mut receiver| match receiver.recv().await {
        Some(piece) => Ok(piece.map(|piece| (piece, receiver))),
        None => Err(std::io::Error::other("the scan did not finish")),
    });
    ([(CONTENT_TYPE, media_type)], Body::from_stream(body)).into_response()
}
