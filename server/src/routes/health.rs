//! What load balancers and schedulers ask.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::App;
use crate::problem::{Failure, Result};

pub const PATH: &str = "/api/health";

/// See whether the server can reach its store. Needs no token.
#[utoipa::path(get, path = PATH,
    responses((status = OK, description = "It can", body = Object)))]
pub async fn health(State(app): State<Arc<App>>) -> Result<Json<Value>> {
    app.store.buckets().await.map_err(|error| {
        // Anyone may ask, so where the store is goes to the log only.
        tracing::error!(%error, "the store does not answer");
        Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the store does not answer")
    })?;
    Ok(Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") })))
}
