//! Requests to CouchDB, and what its answers mean.

use std::error::Error;
use std::fmt::{Display, Write as _};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, Method, StatusCode, redirect};
use serde::Deserialize;
use serde_json::Value;

use crate::remote::link::{Attempt, CONNECT_TIMEOUT, Failure, Link};
use crate::remote::location::{Location, invalid};
use crate::{Result, StoreError};

pub struct Http {
    pub link: Link,
    client: Client,
    root: String,
    user: Option<String>,
    password: Option<String>,
}

pub struct Request<'a> {
    method: Method,
    /// Empty for a request to the server itself.
    bucket: &'a str,
    path: String,
    body: Vec<u8>,
    /// Statuses besides success that the caller handles.
    tolerated: &'a [StatusCode],
    /// Stop reading a list of rows at the first one that ends past this many bytes.
    enough: usize,
}

pub struct Answer {
    pub status: StatusCode,
    pub body: Vec<u8>,
    /// Whether rows were left unread.
    pub cut: bool,
}

/// The body of a failed request, or a failed row of a bulk one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ErrorBody {
    pub error: String,
    pub reason: Value,
}

impl Display for ErrorBody {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.reason {
            Value::String(reason) => write!(formatter, "{}: {reason}", self.error),
            Value::Null => formatter.write_str(&self.error),
            reason => write!(formatter, "{}: {reason}", self.error),
        }
    }
}

fn escaped(text: &str) -> impl Display {
    const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    utf8_percent_encode(text, ESCAPED)
}

impl<'a> Request<'a> {
    /// Each segment is escaped: with a bare slash in its id, a document would be an attachment.
    pub fn new(method: Method, bucket: &'a str, segments: &[&str]) -> Self {
        let database = Some(bucket).filter(|name| !name.is_empty());
        let segments = database.iter().chain(segments);
        let path = segments.map(|segment| format!("/{}", escaped(segment))).collect();
        Self { method, bucket, path, body: Vec::new(), tolerated: &[], enough: usize::MAX }
    }

    pub fn get(bucket: &'a str, segments: &[&str]) -> Self {
        Self::new(Method::GET, bucket, segments)
    }

    pub fn post(bucket: &'a str, segments: &[&str], body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::new(Method::POST, bucket, segments) }
    }

    pub fn put(bucket: &'a str, segments: &[&str], body: impl Into<Vec<u8>>) -> Self {
        Self { method: Method::PUT, ..Self::post(bucket, segments, body) }
    }

    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        let separator = if self.path.contains('?') { '&' } else { '?' };
        // Writing to a string cannot fail.
        let _ = write!(self.path, "{separator}{name}={}", escaped(&value.to_string()));
        self
    }

    pub fn tolerating(self, tolerated: &'a [StatusCode]) -> Self {
        Self { tolerated, ..self }
    }

    pub fn rows_up_to(self, enough: usize) -> Self {
        Self { enough, ..self }
    }
}

impl Answer {
    pub fn error_body(&self) -> ErrorBody {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl Http {
    pub fn new(mut location: Location) -> Result<Self> {
        let link = location.link()?;
        if !location.options.is_empty() || location.hosts.contains(',') {
            return Err(invalid("takes one host, and only the options timeout and retry"));
        }
        let secure = location.scheme == "couchdbs";
        let (scheme, port) = if secure { ("https", ":6984") } else { ("http", ":5984") };
        let Location { hosts, path, user, password, .. } = location;
        let port = if hosts.contains(':') && !hosts.ends_with(']') { "" } else { port };
        let root = format!("{scheme}://{hosts}{port}/{path}").trim_end_matches('/').to_owned();
        let builder = Client::builder().no_proxy().redirect(redirect::Policy::none());
        let builder = builder.connect_timeout(CONNECT_TIMEOUT);
        // Loading the system's certificates takes time, and fails where there are none.
        let builder = if secure { builder } else { builder.tls_certs_only([]) };
        let client = builder.build().map_err(|error| link.unavailable(root_cause(&error)))?;
        Ok(Self { link, client, root, user, password })
    }

    /// For requests that do no harm when repeated.
    pub async fn read(&self, request: Request<'_>) -> Result<Answer> {
        self.link.retry(|| self.send(&request)).await
    }

    pub async fn send(&self, request: &Request<'_>) -> Attempt<Answer> {
        let exchange = async {
            self.exchange(request).await.map_err(|error| Failure::Transient(root_cause(&error)))
        };
        let answer = self.link.timed(exchange).await?;
        if answer.status.is_success() || request.tolerated.contains(&answer.status) {
            return Ok(answer);
        }
        let (status, error_body) = (answer.status, answer.error_body());
        let cause = match error_body.error.is_empty() {
            true => status.to_string(),
            false => format!("{error_body} ({})", status.as_u16()),
        };
        Err(match status.as_u16() {
            400 if error_body.error == "illegal_database_name" => no_bucket(request.bucket),
            404 if error_body.reason == "Database does not exist." => no_bucket(request.bucket),
            408 | 429 | 500.. => Failure::Transient(cause),
            _ => self.link.unavailable(cause).into(),
        })
    }

    pub fn parse<'a, T: Deserialize<'a>>(&self, answer: &'a Answer) -> Result<T> {
        let odd = |error| self.link.unavailable(format!("the answer is not CouchDB's: {error}"));
        serde_json::from_slice(&answer.body).map_err(odd)
    }

    async fn exchange(&self, request: &Request<'_>) -> reqwest::Result<Answer> {
        let path = if request.path.is_empty() { "/" } else { &request.path };
        let mut builder = (self.client.request(request.method.clone(), self.root.clone() + path))
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/json")
            .body(request.body.clone());
        if let Some(user) = &self.user {
            builder = builder.basic_auth(user, self.password.as_ref());
        }
        let mut response = builder.send().await?;
        let (status, mut body, mut cut) = (response.status(), Vec::new(), false);
        while !cut && let Some(chunk) = response.chunk().await? {
            let searched = body.len().saturating_sub(1).max(request.enough);
            body.extend_from_slice(&chunk);
            // CouchDB gives each row a line of its own.
            let unsearched = body.get(searched..).unwrap_or_default();
            if let Some(end) = unsearched.windows(2).position(|pair| pair == b",\r") {
                body.truncate(searched + end);
                body.extend_from_slice(b"]}");
                cut = true;
            }
        }
        Ok(Answer { status, body, cut })
    }
}

fn no_bucket(bucket: &str) -> Failure {
    StoreError::NoBucket(bucket.to_owned()).into()
}

/// The outer errors only repeat the URL.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
