//! What handlers take from a request: its bucket and its JSON body.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use docschema_bucket::Bucket;
use docschema_core::json;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::App;
use crate::problem::Failure;
use crate::tokens::{Caller, Role};

/// The bucket that the path names, acting for the caller.
pub struct InBucket(pub Arc<Bucket>);

#[derive(Deserialize)]
struct BucketPath {
    bucket: String,
}

impl FromRequestParts<Arc<App>> for InBucket {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Response> {
        let Path(BucketPath { bucket }) =
            Path::from_request_parts(parts, app).await.map_err(IntoResponse::into_response)?;
        let bucket =
            app.bucket(&bucket).await.map_err(|error| Failure::from(error).into_response())?;
        Ok(Self(match parts.extensions.get::<Caller>() {
            Some(caller) => Arc::new(acting_for(caller, &bucket)),
            None => bucket,
        }))
    }
}

/// A reference must not show the caller documents of a bucket that it may not read.
pub fn acting_for(caller: &Caller, bucket: &Bucket) -> Bucket {
    let reader = caller.clone();
    let bucket = bucket.acting_as(Some(caller.name.clone()));
    bucket.reading_only(move |other| reader.has(Role::Read, other))
}

/// A JSON body, whose errors have a line and column. Any content type will do: the origin guard
/// is what keeps other sites' forms out. No body reads as `null`, for an `Option`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let text =
            Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        let missing = || Failure::new(StatusCode::BAD_REQUEST, "the body must be a JSON object");
        let parsed = match json::without_byte_order_mark(&text).trim_ascii_start() {
            [] => json::parse(b"null").map_err(|_| missing()),
            // It would be read as the members in their order, and `[]` as every default.
            [b'[', ..] => Err(missing()),
            _ => json::parse(&text).map_err(Failure::from),
        };
        parsed.map(Self).map_err(IntoResponse::into_response)
    }
}
