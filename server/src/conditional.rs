//! ETags, and the conditions that requests put on them.

use axum::http::header::{ETAG, IF_MATCH, IF_NONE_MATCH};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use docschema_store::Expect;
use utoipa::IntoParams;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::{Object, Type};

use crate::problem::{Failure, Result};

/// The ETag of a set or of settings that were never written.
const UNWRITTEN: &str = "none";

/// Describes the header that [`cached`] reads.
pub struct ReadCondition;
/// Describes the headers that [`expectation`] reads.
pub struct WriteCondition;

fn header(name: &str, meaning: &str) -> Parameter {
    let header = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Header);
    header.description(Some(meaning)).schema(Some(Object::with_type(Type::String))).build()
}

impl IntoParams for ReadCondition {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        vec![header("If-None-Match", "Answer 304 if the ETag is still this one")]
    }
}

impl IntoParams for WriteCondition {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        vec![
            header("If-Match", "Answer 412 unless the ETag is this one; `*` for any"),
            header("If-None-Match", "`*` to answer 412 if there is something to replace"),
        ]
    }
}

pub fn tag_of(revision: Option<&String>) -> &str {
    revision.map_or(UNWRITTEN, String::as_str)
}

pub fn etag(tag: &str) -> [(HeaderName, String); 1] {
    [(ETAG, format!("\"{tag}\""))]
}

/// A proxy that compresses an answer marks its tag as weak, yet it names the same revision.
fn tags(headers: &HeaderMap, name: HeaderName) -> Vec<&str> {
    let lines = headers.get_all(name).into_iter().map(|line| line.to_str().unwrap_or_default());
    let listed = lines.flat_map(|line| line.split(','));
    listed.map(|tag| tag.trim().trim_start_matches("W/").trim_matches('"')).collect()
}

pub fn is_known(headers: &HeaderMap, tag: &str) -> bool {
    tags(headers, IF_NONE_MATCH).iter().any(|known| [tag, "*"].contains(known))
}

/// 304 if the client has `tag` already.
pub fn cached<R: IntoResponse>(
    headers: &HeaderMap,
    tag: &str,
    body: impl FnOnce() -> R,
) -> Response {
    match is_known(headers, tag) {
        true => (StatusCode::NOT_MODIFIED, etag(tag)).into_response(),
        false => (etag(tag), body()).into_response(),
    }
}

/// What a write requires of the stored document. A condition is never ignored.
pub fn expectation(headers: &HeaderMap) -> Result<Expect> {
    match (&tags(headers, IF_MATCH)[..], &tags(headers, IF_NONE_MATCH)[..]) {
        ([], []) => Ok(Expect::Anything),
        ([], ["*"]) | ([UNWRITTEN], []) => Ok(Expect::Absent),
        (["*"], []) => Ok(Expect::Present),
        ([tag], []) => Ok(Expect::Revision((*tag).to_owned())),
        _ => Err(Failure::new(
            StatusCode::BAD_REQUEST,
            "a write takes either If-Match with one ETag or *, or If-None-Match: *",
        )),
    }
}
