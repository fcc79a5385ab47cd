//! `docschema serve`

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use docschema_bucket::demo;
use docschema_server::{Config, Origin, Tokens};
use docschema_store::{IfMissing, Sqlite, Store};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tracing::level_filters::LevelFilter;

use crate::files;
use crate::output::{Output, Status};
use crate::progress::{GRACE, stop_signal};
use crate::target::Target;

const TOKENS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Arguments {
    /// An address and port; port 0 picks a free one. Beyond loopback it needs --tokens
    #[arg(long, default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// Serve sample data from a store that is thrown away afterwards, in place of --store
    #[arg(long)]
    demo: bool,
    /// Let pages from this origin read and write through the API (repeatable)
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,
    /// Also answer to this host name, as behind a proxy (repeatable)
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// Require of every API request a token from this file
    #[arg(long, value_name = "FILE", env = "DOCSCHEMA_TOKENS")]
    tokens: Option<PathBuf>,
    /// The most scans and imports to run at once
    #[arg(long, value_name = "N", default_value = "8")]
    max_jobs: NonZeroU16,
    /// How long a client may stay silent, or leave an answer unread
    #[arg(long, value_name = "SECONDS", default_value = "75")]
    client_timeout: NonZeroU16,
    /// Audit each bucket this often, such as 30m, 6h or 1d, for /metrics and the editor's trend
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    audit_every: Option<Duration>,
    /// What to log: off, error, warn, info, or debug for every request
    #[arg(long, value_name = "LEVEL", default_value = "info", env = "DOCSCHEMA_LOG")]
    log: LevelFilter,
    /// How to write the log, which goes to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text", env = "DOCSCHEMA_LOG_FORMAT")]
    log_format: LogFormat,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn address(text: &str) -> Result<SocketAddr> {
    text.to_socket_addrs()?.min().context("the name has no address")
}

fn duration(text: &str) -> Result<Duration> {
    let span: jiff::Span = text.to_lowercase().parse().context("write it like 30m, 6h or 1d")?;
    let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?;
    ensure!(duration.as_secs() >= 1, "it must be a second or more");
    Ok(duration.unsigned_abs())
}

/// Reads the file again and again. While it cannot be read no token holds, as any may be revoked.
fn follow_tokens(path: PathBuf) -> Result<watch::Receiver<Tokens>> {
    let (sender, receiver) = watch::channel(files::json(&path)?);
    // Standard input and other pipes can be read only once.
    if !path.is_file() {
        return Ok(receiver);
    }
    std::thread::spawn(move || {
        let mut was_readable = true;
        while !sender.is_closed() {
            std::thread::sleep(TOKENS_INTERVAL);
            let tokens = files::json(&path);
            if let (Err(error), true) = (&tokens, was_readable) {
                tracing::error!(error = format!("{error:#}"), "refusing every token");
            }
            was_readable = tokens.is_ok();
            sender.send_replace(tokens.unwrap_or_default());
        }
    });
    Ok(receiver)
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let logger = tracing_subscriber::fmt()
        .with_max_level(arguments.log)
        .with_target(false)
        .with_writer(std::io::stderr);
    if arguments.log_format == LogFormat::Text || arguments.log == LevelFilter::OFF {
        logger.init();
        return serve(arguments, output).await;
    }
    logger.json().flatten_event(true).init();
    Ok(serve(arguments, output).await.unwrap_or_else(|error| {
        tracing::error!(error = format!("{error:#}"), "cannot serve");
        Status::Failed
    }))
}

async fn serve(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments {
        listen,
        demo,
        allow_origin,
        allow_host,
        tokens,
        max_jobs,
        client_timeout,
        audit_every,
        target,
        ..
    } = arguments;
    ensure!(
        listen.ip().is_loopback() || tokens.is_some(),
        "anyone who reaches {listen} could change every bucket; give --tokens FILE, \
         which `docschema token` makes"
    );
    let tokens = tokens.map(follow_tokens).transpose()?;
    let listener = TcpListener::bind(listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {listen}"))?;
    let scratch = demo.then(tempfile::tempdir).transpose()?;
    let store: Arc<dyn Store> = match &scratch {
        Some(folder) => {
            Arc::new(Sqlite::open(&folder.path().join("demo.db"), IfMissing::Create).await?)
        }
        None => target.store(IfMissing::Create).await?,
    };
    if demo {
        demo::create(store.clone()).await?;
    } else if let Some(bucket) = &target.bucket {
        let bucket = target.stored_name(bucket)?;
        if store.create_bucket(&bucket).await? {
            tracing::warn!(
                bucket,
                "created the bucket; if it should exist, check --store and --bucket"
            );
        }
    } else if store.buckets().await.is_ok_and(|buckets| buckets.is_empty()) {
        tracing::warn!("the store is new or has no buckets; if you expected some, check --store");
    }

    // Whoever has read the address may send a signal at once.
    let (stop, first_signal) = (stop_signal(), stop_signal());
    let url = format!("http://{}", listener.local_addr()?);
    let note = if demo { " with sample data, which is discarded on exit" } else { "" };
    output.print(&json!({ "url": url }), || vec![format!("Serving {url}{note}")])?;
    if !docschema_server::has_editor() {
        tracing::warn!("this build has the REST API but no editor; `cargo xtask dist` builds both");
    }
    let config = Config {
        origins: allow_origin,
        hosts: allow_host,
        tokens,
        max_jobs: max_jobs.get().into(),
        client_timeout: Duration::from_secs(client_timeout.get().into()),
        audit_every,
        ..Config::default()
    };
    let overdue = async {
        first_signal.await;
        let _ = tokio::time::timeout(GRACE, stop_signal()).await;
    };
    tokio::select! {
        () = docschema_server::serve(listener, store, config, stop) => {}
        () = overdue => tracing::warn!("stopped with work still under way"),
    }
    Ok(Status::Fine)
}
