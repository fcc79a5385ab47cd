//! The REST backend and the editor's files. Apart from running jobs, all state is in the store.

mod conditional;
mod editor;
mod extract;
mod guard;
mod jobs;
mod problem;
mod routes;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::header::{CONTENT_TYPE, ETAG, IF_MATCH, IF_NONE_MATCH, LOCATION};
use axum::http::{HeaderValue, Method};
use axum::middleware::{from_fn_with_state, map_response};
use docschema_bucket::{Bucket, MAX_DOCUMENT_BYTES};
use docschema_store::{IfMissing, Store};
use tokio::net::TcpListener;
use tower_http::CompressionLevel;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;
use tower_http::cors::CorsLayer;

pub use editor::is_built as has_editor;
pub use guard::Origin;

#[derive(Debug, Clone)]
pub struct Config {
    /// Sites whose pages may read and write through the API.
    pub origins: Vec<Origin>,
    /// Host names to answer to besides the loopback ones, as behind a proxy.
    pub hosts: Vec<String>,
    /// How long a request may scan before it is answered with a job.
    pub patience: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self { origins: Vec::new(), hosts: Vec::new(), patience: Duration::from_secs(3) }
    }
}

struct App {
    store: Arc<dyn Store>,
    config: Config,
    /// Kept for their caches.
    buckets: Mutex<HashMap<String, Arc<Bucket>>>,
    jobs: jobs::Jobs,
}

impl App {
    async fn bucket(&self, name: &str) -> docschema_bucket::Result<Arc<Bucket>> {
        if let Some(bucket) = lock(&self.buckets).get(name) {
            return Ok(bucket.clone());
        }
        let opened = Arc::new(Bucket::open(self.store.clone(), name, IfMissing::Fail).await?);
        Ok(lock(&self.buckets).entry(name.to_owned()).or_insert(opened).clone())
    }
}

/// None of the guarded maps is left half changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Answers requests until `stop` resolves, then finishes those under way.
pub async fn serve(
    listener: TcpListener,
    store: Arc<dyn Store>,
    config: Config,
    stop: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<()> {
    let origins: Vec<HeaderValue> = config.origins.iter().map(Origin::header).collect();
    let cors = CorsLayer::new()
        .allow_origin(origins)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers([CONTENT_TYPE, IF_MATCH, IF_NONE_MATCH])
        .expose_headers([ETAG, LOCATION]);
    let app = Arc::new(App { store, config, buckets: Mutex::default(), jobs: Default::default() });
    let router = routes::router()
        .fallback(editor::file)
        .layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES))
        .layer(CatchPanicLayer::new())
        .layer(map_response(problem::from_plain_error))
        .layer(cors)
        .layer(from_fn_with_state(app.clone(), guard::guard))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .with_state(app);
    let listener = axum::serve::ListenerExt::tap_io(listener, |stream| {
        // Only latency is lost if this fails.
        let _ = stream.set_nodelay(true);
    });
    axum::serve(listener, router).with_graceful_shutdown(stop).await
}
