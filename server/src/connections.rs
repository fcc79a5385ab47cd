//! Accepts connections, and closes those whose client has gone quiet.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_io_timeout::TimeoutWriter;

use crate::App;

/// For a request's line and headers together.
const MAX_HEAD_BYTES: usize = 128 << 10;

/// Never returns. `axum::serve` would do, but it waits for a client without limit.
pub async fn accept(mut listener: TcpListener, router: Router, app: &App) {
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        let (timeout, stopping) = (app.config.client_timeout, app.stopping.subscribe());
        tokio::spawn(serve_connection(stream, router.clone(), timeout, stopping));
    }
}

async fn serve_connection(
    stream: TcpStream,
    router: Router,
    timeout: Duration,
    mut stopping: watch::Receiver<bool>,
) {
    // Only latency is lost if this fails.
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(timeout));
    let mut connection = pin!(
        (http1::Builder::new().timer(TokioTimer::new()))
            .header_read_timeout(timeout)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router))
    );
    // A connection that fails does so through its client, who needs no telling.
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stopping.wait_for(|stopping| *stopping) => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
