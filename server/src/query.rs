//! Refuses query parameters that a route does not take. Ignoring `?dry_run=true` would do harm.

use std::sync::Arc;

use axum::extract::{MatchedPath, Query, Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use utoipa::openapi::path::ParameterIn;
use utoipa::openapi::{OpenApi, RefOr};

use crate::problem::{Failure, Result};

pub async fn check(
    State(description): State<Arc<OpenApi>>,
    route: MatchedPath,
    Query(given): Query<Vec<(String, String)>>,
    request: Request,
    next: Next,
) -> Result {
    let path = description.paths.paths.get(route.as_str()).filter(|_| !given.is_empty());
    let operation = path.and_then(|path| match *request.method() {
        Method::GET | Method::HEAD => path.get.as_ref(),
        Method::PUT => path.put.as_ref(),
        Method::POST => path.post.as_ref(),
        Method::DELETE => path.delete.as_ref(),
        _ => None,
    });
    let Some(operation) = operation else { return Ok(next.run(request).await) };
    let known = operation.parameters.iter().flatten().filter_map(|parameter| match parameter {
        RefOr::T(own) if own.parameter_in == ParameterIn::Query => Some(own.name.as_str()),
        _ => None,
    });
    let known: Vec<&str> = known.collect();
    let Some((name, _)) = given.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
        return Ok(next.run(request).await);
    };
    let taken = match (known.is_empty(), &operation.request_body) {
        (true, Some(_)) => "its options in the body".to_owned(),
        (true, None) => "none".to_owned(),
        (false, _) => known.join(", "),
    };
    let detail = format!("there is no query parameter {name:?}; this route takes {taken}");
    Err(Failure::new(StatusCode::BAD_REQUEST, detail))
}
