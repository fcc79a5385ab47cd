//! One request and its reply.

use docschema_api::Problem;
use gloo_net::http::{Method, Request, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use web_sys::{Blob, File};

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
    reply(exchange(with_json(request, body)).await?).await
}

/// The browser reads the file as it sends it, so it may be of any size.
pub async fn send_file(request: RequestBuilder, file: &File) -> Answer<Reply> {
    reply(exchange(request.body(file.clone())).await?).await
}

/// An answer that stays with the browser, which can keep a large one on disk.
pub async fn receive_file(request: RequestBuilder, body: Option<String>) -> Answer<Blob> {
    let response = exchange(with_json(request, body)).await?;
    if !response.ok() {
        let Reply { status, body, .. } = reply(response).await?;
        return Err(problems::told(status, &body));
    }
    let blob = async { web_sys::Response::from(response).blob()?.await };
    blob.await.map(JsCast::unchecked_into).map_err(|_| {
        problem("The download broke off", "Nothing was saved. The server's log may have the cause.")
    })
}

fn with_json(request: RequestBuilder, body: Option<String>) -> Result<Request, gloo_net::Error> {
    match body {
        Some(body) => request.header("Content-Type", "application/json").body(body),
        None => request.build(),
    }
}

async fn exchange(request: Result<Request, gloo_net::Error>) -> Answer<Response> {
    let response = async { request?.send().await }.await.map_err(|_| no_connection())?;
    if response.status() == 401 {
        session::refuse();
    }
    Ok(response)
}

async fn reply(response: Response) -> Answer<Reply> {
    let tag = response.headers().get("ETag").unwrap_or_default();
    let body = response.text().await.map_err(|_| no_connection())?;
    Ok(Reply { status: response.status(), body, tag })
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
