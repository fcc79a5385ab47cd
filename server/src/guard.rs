//! Keeps other sites' pages from using a browser to reach this server.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::problem::Failure;
use crate::{App, Config};

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; \
    style-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self'; \
    worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A site, as browsers write it in the `Origin` header.
#[derive(Debug, Clone)]
pub struct Origin(HeaderValue);

impl Origin {
    pub(crate) fn header(&self) -> HeaderValue {
        self.0.clone()
    }
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let written = || {
            let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
            let (scheme, site) = (uri.scheme_str()?, uri.authority()?.as_str());
            let usual_port = if scheme == "https" { ":443" } else { ":80" };
            let origin = format!("{scheme}://{}", site.strip_suffix(usual_port).unwrap_or(site));
            origin.parse().ok().filter(|_| uri.path() == "/" && !site.contains('*'))
        };
        written().map(Self).ok_or("an origin is a scheme and host, such as http://localhost:5173")
    }
}

pub async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&app.config, &request) {
        Some(cause) => Failure::new(StatusCode::FORBIDDEN, cause).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-cache"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(config: &Config, request: &Request) -> Option<String> {
    let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    // A site can point a name of its own at this machine, and is then its own origin here.
    let host = text(HOST).unwrap_or_default();
    if !host.parse().is_ok_and(|host| is_expected(config, &host)) {
        return Some(format!("the host {host:?} is not this server's; see --allow-host"));
    }
    let origin = text(ORIGIN).filter(|_| !request.method().is_safe())?;
    let own = origin.split_once("://").is_some_and(|(_, site)| site.eq_ignore_ascii_case(host));
    let allowed = own || config.origins.iter().any(|allowed| allowed.0 == origin);
    (!allowed).then(|| format!("pages from {origin:?} may not write here; see --allow-origin"))
}

fn is_expected(config: &Config, authority: &Authority) -> bool {
    let name = authority.host();
    let is_named =
        |known: &str| [name, authority.as_str()].iter().any(|it| it.eq_ignore_ascii_case(known));
    // A server with tokens may listen on any address, and an address is no site's name.
    let is_own = |address: IpAddr| address.is_loopback() || config.tokens.is_some();
    name.trim_matches(['[', ']']).parse().is_ok_and(is_own)
        || is_named("localhost")
        || config.hosts.iter().any(|known| is_named(known))
}
