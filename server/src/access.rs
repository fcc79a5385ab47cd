//! The role that each route needs, and the check for it.

use std::sync::Arc;

use axum::extract::{MatchedPath, RawPathParams, Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::App;
use crate::problem::Failure;
use crate::tokens::Role;

/// Routes within a bucket that need less than `publish`, although they are not `GET`s.
const LESSER: &[(&str, Role)] = &[
    ("/advice", Role::Read),
    ("/export/avro-schema", Role::Read),
    ("/find", Role::Read),
    ("/infer", Role::Read),
    ("/audit", Role::Read),
    ("/audit/failures", Role::Read),
    ("/export", Role::Read),
    ("/jobs/{id}", Role::Read),
    ("/layouts/{name}/check", Role::Read),
    ("/migrations/preview", Role::Read),
    ("/schemas/{name}/affected", Role::Read),
    ("/schemas/{name}/check", Role::Read),
    ("/audits", Role::Write),
    ("/search", Role::Read),
    ("/search/count", Role::Read),
    ("/docs/{key}", Role::Write),
    ("/import", Role::Write),
    ("/import/preview", Role::Write),
    ("/save", Role::Write),
];

/// `route` is a path as the router spells it.
pub fn within_bucket(route: &str) -> Option<&str> {
    route.strip_prefix("/api/buckets/{bucket}")
}

pub fn needed(method: &Method, route: &str) -> Role {
    // An operation on every bucket needs in each what it needs on one.
    let operation = within_bucket(route).or(route.strip_prefix("/api"));
    let listed = LESSER.iter().find(|(own, _)| Some(*own) == operation);
    match *method {
        Method::GET | Method::HEAD => Role::Read,
        _ => listed.map_or(Role::Publish, |(_, role)| *role),
    }
}

pub async fn authorize(
    State(app): State<Arc<App>>,
    route: MatchedPath,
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
    let role = needed(request.method(), route.as_str());
    let bucket = parameters.iter().find_map(|(name, value)| (name == "bucket").then_some(value));
    if let Some(bucket) = bucket.filter(|bucket| !caller.has(role, bucket)) {
        let detail =
            format!("{} lacks the role {} in the bucket {bucket:?}", caller.name, role.name());
        return Failure::new(StatusCode::FORBIDDEN, detail).into_response();
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}
