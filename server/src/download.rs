//! Answers that are sent while the bucket is still being read.

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use docschema_bucket::Results;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc;

use crate::pool;
use crate::problem::Result;

/// The status waits for the first piece. A later failure breaks the connection, so that a part never
/// passes for the whole. Hanging up cancels the scan.
pub async fn download(kind: &'static str, head: &[u8], pieces: Results<Vec<u8>>) -> Result {
    let mut pieces = pieces.fuse();
    let first = [head, &pieces.try_next().await?.unwrap_or_default()].concat();
    let (sender, receiver) = mpsc::channel(1);
    let scan = pool::spawn(async move {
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
    let body = Body::from_stream(stream::iter([Ok(first)]).chain(body));
    Ok(([(CONTENT_TYPE, kind)], body).into_response())
}
