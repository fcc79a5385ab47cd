//! Answers that are sent while the bucket is still being read.

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use docschema_bucket::Results;
use futures_util::{TryStreamExt, stream};
use tokio::sync::mpsc;

use crate::aside::aside;

/// A failure after the status has gone out breaks the connection, so that a part never passes for
/// the whole. Hanging up cancels the scan.
pub fn download(media_type: &'static str, mut pieces: Results<Vec<u8>>) -> Response {
    let (sender, receiver) = mpsc::channel(1);
    let scan = aside(async move {
        while let Some(piece) = pieces.try_next().await? {
            // Without a receiver, this work is about to be stopped.
            let _ = sender.send(piece).await;
        }
        docschema_bucket::Result::Ok(())
    });
    let body = stream::try_unfold((receiver, scan), async |(mut receiver, scan)| {
        match receiver.recv().await {
            Some(piece) => Ok(Some((piece, (receiver, scan)))),
            None => scan.await?.map(|()| None),
        }
    });
    let body = body.inspect_err(|error| tracing::error!(%error, "a download broke off"));
    ([(CONTENT_TYPE, media_type)], Body::from_stream(body)).into_response()
}
