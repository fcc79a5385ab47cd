//! Connects to a cluster, or says why that fails.
//!
//! The SDK tries each node in turn without end, and gives the causes only to its log.

use std::fmt;
use std::path::Path;

use couchbase::authenticator::PasswordAuthenticator;
use couchbase::cluster::Cluster;
use couchbase::options::cluster_options::{ClusterOptions, TlsOptions};
use futures_util::FutureExt;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use tokio::sync::mpsc;
use tracing::field::Field;
use tracing::instrument::WithSubscriber;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::Result;
use crate::remote::link::{CONNECT_TIMEOUT, Link};
use crate::remote::location::{Location, invalid};

/// The SDK reads these, and ignores any other.
const SDK_OPTIONS: [&str; 10] = [
    "config_poll_interval",
    "enable_mutation_tokens",
    "enable_server_durations",
    "enable_tls",
    "idle_http_connection_timeout",
    "kv_connect_timeout",
    "max_idle_http_connections_per_host",
    "network",
    "num_kv_connections",
    "tcp_keep_alive_time",
];
const NODE_FAILED: &str = "Failed to connect to endpoint: ";
const ALL_FAILED: &str = "Failed to fetch config from any source";

pub async fn connect(mut location: Location, link: &Link) -> Result<Cluster> {
    let authority = location.take::<String>("ca_file", "a path")?;
    let is_known = |option: &String| {
        option.split_once('=').is_some_and(|(name, _)| SDK_OPTIONS.contains(&name))
    };
    if !location.options.iter().all(is_known) {
        return Err(invalid(&format!(
            "has an unknown option; it takes ca_file, durability, max_parallelism, retry, \
             scan_consistency, timeout, {}",
            SDK_OPTIONS.join(", ")
        )));
    }
    if !location.path.is_empty() {
        return Err(invalid("takes no path: name the bucket separately"));
    }
    let url = format!("{}://{}{}", location.scheme, location.hosts, location.query());
    let Some((user, password)) = location.user.zip(location.password) else {
        return Err(invalid(
            "needs a user and a password, or DOCSCHEMA_USER and DOCSCHEMA_PASSWORD",
        ));
    };
    let mut options = ClusterOptions::new(PasswordAuthenticator::new(user, password).into());
    if let Some(path) = authority {
        if location.scheme != "couchbases" {
            return Err(invalid("has a ca_file, which needs couchbases://"));
        }
        let path = percent_encoding::percent_decode_str(&path).decode_utf8_lossy();
        options = options.tls_options(trusting(Path::new(&*path))?);
    }

    let (sender, messages) = mpsc::unbounded_channel();
    let connecting = Cluster::connect(url, options).boxed().with_subscriber(Log(sender));
    let limit = link.timeout.min(CONNECT_TIMEOUT);
    tokio::select! {
        cluster = connecting => cluster.map_err(|error| link.unavailable(error)),
        Some(cause) = failure(messages) => Err(link.unavailable(explained(&cause))),
        () = tokio::time::sleep(limit) => {
            Err(link.unavailable(format!("no node answered in {} s", limit.as_secs())))
        }
    }
}

fn trusting(path: &Path) -> Result<TlsOptions> {
    let unusable =
        |cause: &dyn fmt::Display| invalid(&format!("has a ca_file that cannot be used: {cause}"));
    let all = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<std::result::Result<Vec<_>, _>>);
    match all.map_err(|error| unusable(&error))? {
        all if all.is_empty() => Err(unusable(&"it holds no certificate in PEM form")),
        all => Ok(TlsOptions::new().add_ca_certificates(all)),
    }
}

/// Why a node failed, once all have. A refused password says more than a node that is down.
async fn failure(mut messages: mpsc::UnboundedReceiver<String>) -> Option<String> {
    let mut causes = Vec::new();
    loop {
        let message = messages.recv().await?;
        causes.extend(message.strip_prefix(NODE_FAILED).map(str::to_owned));
        if message == ALL_FAILED && !causes.is_empty() {
            return causes.into_iter().max_by_key(|cause| explained(cause) != *cause);
        }
    }
}

fn explained(cause: &str) -> String {
    match cause.to_lowercase() {
        lower if lower.contains("auth") => "the user or the password is wrong".to_owned(),
        lower if lower.contains("certificate") => {
            format!("{cause}; name the cluster's own certificate authority with ca_file=PATH")
        }
        _ => cause.to_owned(),
    }
}

/// Passes on what the SDK logs.
struct Log(mpsc::UnboundedSender<String>);

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::INFO
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                // Nobody listens once the connection is made.
                let _ = self.0.send(format!("{value:?}"));
            }
        });
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
