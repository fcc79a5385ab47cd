//! A store's URL. Credentials are taken out first, so that nothing else can show them.

use std::str::FromStr;
use std::time::Duration;

use percent_encoding::percent_decode_str;

use super::link::Link;
use crate::open::SCHEMES;
use crate::{Result, StoreError};

const DEFAULT_TIMEOUT_SECONDS: u32 = 60;
/// Long enough for a replica set to elect a new primary.
const DEFAULT_RETRY_SECONDS: u32 = 15;

pub struct Location {
    /// In lower case.
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    /// One or more of `host[:port]`, with commas between.
    pub hosts: String,
    /// Without a slash at either end.
    pub path: String,
    /// Each `name=value` as written. An adapter takes those it knows.
    pub options: Vec<String>,
}

impl Location {
    /// Credentials that the URL lacks come from the environment, through `variable`.
    pub fn parse(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
        let scheme = scheme.to_lowercase();
        if !SCHEMES.contains(&scheme.as_str()) {
            return Err(invalid(&format!("must start with one of {}://", SCHEMES.join("://, "))));
        }
        // The last @ of all, because passwords come with unescaped @, / and ? in them.
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let credential = |text: &str, name| {
            let given = Some(percent_decode_str(text).decode_utf8_lossy().into_owned());
            let filled = |text: &String| !text.is_empty();
            given.filter(filled).or_else(|| variable(name).filter(filled))
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        if !hosts.split(',').all(is_host) {
            return Err(invalid("needs a host, with a number as its port if it has one"));
        }
        Ok(Self {
            scheme,
            user: credential(user, "DOCSCHEMA_USER"),
            password: credential(password, "DOCSCHEMA_PASSWORD"),
            hosts: hosts.to_owned(),
            path: path.trim_matches('/').to_owned(),
            options: query.split('&').filter(|it| !it.is_empty()).map(str::to_owned).collect(),
        })
    }

    /// Removes an option. `expected` says what its value may be.
    pub fn take<T: FromStr>(&mut self, name: &str, expected: &str) -> Result<Option<T>> {
        let prefix = format!("{name}=");
        let given = self.options.extract_if(.., |option| option.starts_with(&prefix)).last();
        let parsed = given.map(|option| option[prefix.len()..].parse()).transpose();
        parsed.map_err(|_| invalid(&format!("has an option {name} that is not {expected}")))
    }

    /// Takes the options that every server has.
    pub fn link(&mut self) -> Result<Link> {
        let timeout = self.take::<std::num::NonZeroU32>("timeout", "a number of seconds")?;
        let retry = self.take("retry", "a number of seconds")?.unwrap_or(DEFAULT_RETRY_SECONDS);
        let seconds = |count: u32| Duration::from_secs(count.into());
        let name = format!("{}://{}/{}", self.scheme, self.hosts, self.path);
        Ok(Link {
            name: name.trim_end_matches('/').to_owned(),
            timeout: seconds(timeout.map_or(DEFAULT_TIMEOUT_SECONDS, u32::from)),
            patience: seconds(retry),
        })
    }

    /// The options that are left, with the `?` before them.
    pub fn query(&self) -> String {
        if self.options.is_empty() { String::new() } else { format!("?{}", self.options.join("&")) }
    }
}

fn is_host(text: &str) -> bool {
    let after_address = text.rsplit_once(']').map_or(text, |(_, after)| after);
    !text.is_empty()
        && !text.starts_with(':')
        && after_address.split_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok())
}

/// Never quotes the URL.
pub fn invalid(fault: &str) -> StoreError {
    StoreError::Invalid(format!("the store's URL {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Result<Location> {
        Location::parse(url, |name| Some(format!("${name}")))
    }

    #[test]
    fn passwords_may_be_escaped_or_not() {
        for password in ["p@ss/w?rd:#", "p%40ss%2Fw%3Frd%3A%23"] {
            let mut location = parse(&format!("MongoDB://me:{password}@a:1,[::1]:2/db/")).unwrap();
            assert_eq!(location.password.as_deref(), Some("p@ss/w?rd:#"));
            assert_eq!(location.link().unwrap().name, "mongodb://a:1,[::1]:2/db");
        }
    }

    #[test]
    fn the_environment_fills_in_what_the_url_lacks() {
        let location = parse("couchdb://me@host").unwrap();
        assert_eq!(location.user.as_deref(), Some("me"));
        assert_eq!(location.password.as_deref(), Some("$DOCSCHEMA_PASSWORD"));
        assert_eq!(parse("couchdb://host").unwrap().user.as_deref(), Some("$DOCSCHEMA_USER"));
    }

    #[test]
    fn options_we_do_not_know_are_left_for_the_driver() {
        let mut location = parse("mongodb://host/db?retry=0&tls=true&timeout=5").unwrap();
        let link = location.link().unwrap();
        assert_eq!((link.timeout.as_secs(), link.patience.as_secs()), (5, 0));
        assert_eq!(location.query(), "?tls=true");
    }

    #[test]
    fn errors_never_quote_the_url() {
        for url in [
            "couchdb://me:secret",
            "couchdb:/me:secret@host",
            "me:secret@https://host",
            "mongodb://me:secret@",
            "mongodb://host?timeout=secret",
        ] {
            let error = parse(url).and_then(|mut location| location.link()).err().unwrap();
            assert!(!error.to_string().contains("secret"), "{error}");
        }
    }
}
