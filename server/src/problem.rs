//! Turns every error into `application/problem+json`.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{ALLOW, CONTENT_TYPE, RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use docschema_api::Problem;
use docschema_bucket::Error;
use docschema_core::evolution::DraftError;
use docschema_core::set::keys;
use docschema_store::StoreError;

pub const MEDIA_TYPE: &str = "application/problem+json";

pub type Result<T = Response> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure(pub Box<Problem>);

impl Failure {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        let (status, detail) = (status.as_u16(), detail.into());
        Self(Box::new(Problem { status, title, detail, ..Problem::default() }))
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let Self(mut problem) = Self::new(status(&error), error.to_string());
        if problem.status >= 500 {
            tracing::error!(error = problem.detail, "an operation failed");
        }
        match error {
            Error::Record { line, column, error } => {
                (problem.line, problem.column) = (Some(line), Some(column));
                problem.issues = Self::from(*error).0.issues;
            }
            Error::Syntax(error) => {
                (problem.line, problem.column) = (Some(error.line), Some(error.column))
            }
            Error::Draft(DraftError::Schema(error)) => {
                (problem.line, problem.column) =
                    error.position.map(|at| (at.line, at.column)).unzip();
            }
            Error::Document { error, .. } => problem.issues = Self::from(*error).0.issues,
            Error::Invalid { issues, .. } | Error::Dangling { issues, .. } => {
                problem.issues = issues
            }
            Error::Refused(review) => problem.report = Some(review),
            Error::StaleBase { current, .. } => problem.current = current,
            _ => {}
        }
        Self(problem)
    }
}

fn status(error: &Error) -> StatusCode {
    match error {
        Error::Syntax(_) | Error::Store(StoreError::Invalid(_)) => StatusCode::BAD_REQUEST,
        Error::Reserved(_) | Error::Unreadable(_) => StatusCode::FORBIDDEN,
        Error::Store(StoreError::NoBucket(_)) | Error::NoDocument(_) | Error::NoSchema(_) => {
            StatusCode::NOT_FOUND
        }
        Error::StaleBase { .. }
        | Error::Contended
        | Error::Cancelled
        | Error::NotWritten(_)
        | Error::Referenced { .. } => StatusCode::CONFLICT,
        Error::Busy => StatusCode::TOO_MANY_REQUESTS,
        Error::Changed(_) | Error::Taken(_) => StatusCode::PRECONDITION_FAILED,
        Error::InvalidOption(_)
        | Error::InvalidKey(_)
        | Error::InvalidFile(_)
        | Error::InvalidSettings(_)
        | Error::InvalidLayout(_)
        | Error::InvalidMigration(_)
        | Error::Missing(_)
        | Error::Blocked(_)
        | Error::StoreRefused(_)
        | Error::AmbiguousVersion(_)
        | Error::Inconvertible(_)
        | Error::Unsupported(_)
        | Error::UnfinishedCopy(_)
        | Error::StalePlan(_)
        | Error::StaleValidator(_)
        | Error::TooLarge(_)
        | Error::Unstorable(_)
        | Error::ExtendedJson(_)
        | Error::Join(_)
        | Error::Types(_)
        | Error::DeletionStub
        | Error::Encoding(_)
        | Error::Migration(_)
        | Error::Unresolved(_)
        | Error::Invalid { .. }
        | Error::Dangling { .. }
        | Error::Infer(_)
        | Error::Draft(_)
        | Error::Refused(_) => StatusCode::UNPROCESSABLE_ENTITY,
        Error::Record { error, .. } | Error::Document { error, .. } => status(error),
        // One document's state is in the way, and writing it anew mends that.
        Error::Corrupt { key, .. } if !keys::is_reserved(key) => StatusCode::CONFLICT,
        Error::Corrupt { .. }
        | Error::NoSet
        | Error::LostVersion { .. }
        | Error::Store(StoreError::Unavailable { .. }) => StatusCode::SERVICE_UNAVAILABLE,
        Error::DiskFull(_) => StatusCode::INSUFFICIENT_STORAGE,
        Error::Io(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::BAD_REQUEST);
        let retry = (status == StatusCode::TOO_MANY_REQUESTS).then_some([(RETRY_AFTER, "5")]);
        (status, retry, [(CONTENT_TYPE, MEDIA_TYPE)], Json(self.0)).into_response()
    }
}

/// The router and the extractors answer in plain text, or with no body.
pub async fn from_plain_error(response: Response) -> Response {
    let status = response.status();
    let is_problem = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == MEDIA_TYPE);
    if is_problem || !(status.is_client_error() || status.is_server_error()) {
        return response;
    }
    let (parts, body) = response.into_parts();
    let text = axum::body::to_bytes(body, 1 << 16).await.unwrap_or_default();
    let detail = match status {
        StatusCode::METHOD_NOT_ALLOWED => "this path does not take that method".to_owned(),
        _ => String::from_utf8_lossy(&text).into_owned(),
    };
    let allow = parts.headers.get(ALLOW).map(|methods| [(ALLOW, methods.clone())]);
    (allow, Failure::new(status, detail)).into_response()
}
