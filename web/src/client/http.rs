//! One request and its reply.

use docschema_api::Problem;
use gloo_net::http::{Method, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Answer, no_connection, parse, problem, problems};
use crate::session;

pub const PRECONDITION_FAILED: u16 = 412;

pub struct Reply {
    pub status: u16,
    pub body: String,
    pub tag: String,
}

impl Reply {
    pub fn text(self) -> Answer<String> {
        match self.status {
            200..300 => Ok(self.body),
            status => Err(problems::told(status, &self.body)),
        }
    }

    /// What the ETag names.
    pub fn revision(&self) -> String {
        self.tag.trim_start_matches("W/").trim_matches('"').to_owned()
    }

    pub fn json<T: DeserializeOwned>(self) -> Answer<T> {
        parse(&self.text()?)
    }
}

pub fn request(method: Method, url: &str) -> RequestBuilder {
    request_as(method, url, leptos::prelude::untrack(session::token))
}

pub fn request_as(method: Method, url: &str, token: Option<String>) -> RequestBuilder {
    let request = RequestBuilder::new(url).method(method);
    match token {
        Some(token) => request.header("Authorization", &format!("Bearer {token}")),
        None => request,
    }
}

pub fn body(value: &impl Serialize) -> Answer<Option<String>> {
    serde_json::to_string(value).map(Some).map_err(|error| problem("Not sent", &error.to_string()))
}

pub async fn send(request: RequestBuilder, body: Option<String>) -> Answer<Reply> {
    let exchange = async {
        let response = match body {
            Some(body) => {
                request.header("Content-Type", "application/json").body(body)?.send().await?
            }
            None => request.send().await?,
        };
        if response.status() == 401 {
            session::refuse();
        }
        let tag = response.headers().get("ETag").unwrap_or_default();
        Ok(Reply { status: response.status(), body: response.text().await?, tag })
    };
    exchange.await.map_err(|_: gloo_net::Error| no_connection())
}

/// Sends a request that may replace only that revision, or with none, nothing.
pub async fn write(
    request: RequestBuilder,
    body: Option<String>,
    revision: Option<String>,
) -> Answer<Reply> {
    let (request, title, detail) = match revision {
        Some(revision) => (
            request.header("If-Match", &format!("\"{revision}\"")),
            "Changed meanwhile",
            "Someone changed it after it was read. Look at it again, then try once more.",
        ),
        None => (
            request.header("If-None-Match", "*"),
            "The key is taken",
            "Another document is stored under it. Choose a different key.",
        ),
    };
    let reply = send(request, body).await?;
    match reply.status {
        status @ PRECONDITION_FAILED => Err(Problem { status, ..*problem(title, detail) }.into()),
        _ => Ok(reply),
    }
}
