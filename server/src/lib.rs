//! The REST backend and the editor's files. Apart from running jobs, all state is in the store.

mod access;
mod admission;
mod conditional;
mod connections;
mod description;
mod download;
mod editor;
mod extract;
mod guard;
mod jobs;
mod log;
mod partial;
mod policy;
mod pool;
mod problem;
mod query;
mod routes;
mod schedule;
mod tokens;
mod upload;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, ETAG, IF_MATCH, IF_NONE_MATCH, LOCATION};
use axum::http::{HeaderValue, Method};
use axum::middleware::{from_fn, from_fn_with_state, map_response};
use docschema_bucket::{Bucket, ScanLimit};
use docschema_store::{IfMissing, Store};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tower_http::CompressionLevel;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;
use tower_http::cors::CorsLayer;

pub use editor::is_built as has_editor;
pub use guard::Origin;
pub use tokens::{Role, Tokens};

#[derive(Debug, Clone)]
pub struct Config {
    /// Sites whose pages may read and write through the API.
    pub origins: Vec<Origin>,
    /// Host names to answer to besides the loopback ones, as behind a proxy.
    pub hosts: Vec<String>,
    /// Each request is held to the latest. Without them, whoever reaches the server may do anything.
    pub tokens: Option<watch::Receiver<Tokens>>,
    /// The most scans and imports that run at once.
    pub max_jobs: usize,
    /// How long a request may scan before it is answered with a job.
    pub patience: Duration,
    /// How long a client may stay silent, or leave an answer unread.
    pub client_timeout: Duration,
    /// How often to audit each bucket that has schemas, and record the summary.
    pub audit_every: Option<Duration>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            origins: Vec::new(),
            hosts: Vec::new(),
            tokens: None,
            max_jobs: 8,
            patience: Duration::from_secs(3),
            // Load balancers keep an idle connection for a minute, and should close it first.
            client_timeout: Duration::from_secs(75),
            audit_every: None,
        }
    }
}

struct App {
    store: Arc<dyn Store>,
    config: Config,
    /// Kept for their caches.
    buckets: Mutex<HashMap<String, Arc<Bucket>>>,
    jobs: jobs::Jobs,
    scan_limit: ScanLimit,
    capacity: admission::Capacity,
    /// Each connection and each job holds a receiver until it has ended.
    stopping: watch::Sender<bool>,
}

impl App {
    async fn bucket(&self, name: &str) -> docschema_bucket::Result<Arc<Bucket>> {
        if let Some(bucket) = lock(&self.buckets).get(name) {
            return Ok(bucket.clone());
        }
        let opened = Bucket::open(self.store.clone(), name, IfMissing::Fail).await?;
        let opened = Arc::new(opened.limited_by(self.scan_limit.clone()));
        Ok(lock(&self.buckets).entry(name.to_owned()).or_insert(opened).clone())
    }
}

/// None of the guarded maps is left half changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Answers requests until `stop` resolves, then cancels the jobs and finishes the requests.
pub async fn serve(
    listener: TcpListener,
    store: Arc<dyn Store>,
    config: Config,
    stop: impl Future<Output = ()>,
) {
    let origins: Vec<HeaderValue> = config.origins.iter().map(Origin::header).collect();
    let cors = CorsLayer::new()
        .allow_origin(origins)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers([AUTHORIZATION, CONTENT_TYPE, IF_MATCH, IF_NONE_MATCH])
        .expose_headers([ETAG, LOCATION]);
    let scan_limit = ScanLimit::new(config.max_jobs);
    let (buckets, jobs, capacity, stopping) = Default::default();
    let app = Arc::new(App { store, config, buckets, jobs, scan_limit, capacity, stopping });
    let router = routes::router(&app)
        .fallback(editor::file)
        // `Upload` has the limits.
        .layer(DefaultBodyLimit::disable())
        .layer(CatchPanicLayer::new())
        .layer(map_response(problem::from_plain_error))
        .layer(cors)
        .layer(from_fn_with_state(app.clone(), guard::guard))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(from_fn(log::request))
        .with_state(app.clone());
    tokio::select! {
        () = connections::accept(listener, router, &app) => {}
        () = schedule::audit_regularly(&app) => {}
        () = stop => {}
    }
    tracing::info!("stopping");
    app.stopping.send_replace(true);
    app.stopping.closed().await;
    tracing::info!("stopped");
}
