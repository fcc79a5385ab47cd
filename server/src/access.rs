//! Checks a request's token for the role that its route needs.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{RawPathParams, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::App;
use crate::policy::Policy;
use crate::problem::Failure;

pub async fn authorize(
    State(app): State<Arc<App>>,
    Extension(Policy { role, .. }): Extension<Policy>,
    parameters: RawPathParams,
    mut request: Request,
    next: Next,
) -> Response {
    let Some(tokens) = &app.config.tokens else { return next.run(request).await };
    let credentials =
        request.headers().get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
    let secret = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let Some(caller) = secret.and_then(|(_, secret)| tokens.borrow().holder(secret.trim())) else {
        let detail = match secret {
            Some(_) => "this server does not know that token",
            None => "this server needs the header `Authorization: Bearer TOKEN`",
        };
        let failure = Failure::new(StatusCode::UNAUTHORIZED, detail);
        return ([(WWW_AUTHENTICATE, "Bearer")], failure).into_response();
    };

    let bucket = parameters.iter().find_map(|(name, value)| (name == "bucket").then_some(value));
    if let Some(bucket) = bucket.filter(|bucket| !caller.has(role, bucket)) {
        let detail =
            format!("{} lacks the role {} in the bucket {bucket:?}", caller.name, role.name());
        return Failure::new(StatusCode::FORBIDDEN, detail).into_response();
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}
