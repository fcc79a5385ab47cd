//! What load balancers and schedulers ask.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{BoxError, Json};
use serde_json::{Value, json};

use crate::App;
use crate::problem::{Failure, Result};

/// A store that is being retried takes longer to give up than those who ask will wait.
const PATIENCE: Duration = Duration::from_secs(5);

/// See whether the server can reach its store. Needs no token.
#[utoipa::path(get, path = "/api/health",
    responses((status = OK, description = "It can", body = Object)))]
pub async fn health(State(app): State<Arc<App>>) -> Result<Json<Value>> {
    let ping = async { Ok(tokio::time::timeout(PATIENCE, app.store.ping()).await??) };
    ping.await.map_err(|error: BoxError| {
        // Anyone may ask, so where the store is goes to the log only.
        tracing::error!(%error, "the store does not answer");
        Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the store does not answer")
    })?;
    Ok(Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") })))
}
