//! One log event for each request.

use std::time::Instant;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;

/// Neither the query nor the body is logged, as they may hold data.
pub async fn request(request: Request, next: Next) -> Response {
    let (start, method, uri) = (Instant::now(), request.method().clone(), request.uri().clone());
    let response = next.run(request).await;
    let (method, path, status) = (method.as_str(), uri.path(), response.status().as_u16());
    let ms = start.elapsed().as_millis() as u64;
    match response.status() {
        failed if failed.is_server_error() => tracing::error!(method, path, status, ms, "failed"),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS => {
            tracing::warn!(method, path, status, ms, "refused");
        }
        _ => tracing::debug!(method, path, status, ms, "answered"),
    }
    response
}
