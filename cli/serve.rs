//! `docschema serve`

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use docschema_bucket::demo;
use docschema_server::{Config, Origin};
use docschema_store::{IfMissing, Sqlite, Store};
use serde_json::json;
use tokio::net::TcpListener;

use crate::output::{Output, Status};
use crate::target::Target;

/// How long requests under way get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    /// A loopback address and port; port 0 picks a free one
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
    #[command(flatten)]
    target: Target,
}

fn address(text: &str) -> Result<SocketAddr> {
    text.to_socket_addrs()?.min().context("the name has no address")
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { listen, demo, allow_origin, allow_host, target } = arguments;
    ensure!(
        listen.ip().is_loopback(),
        "anyone who reaches {listen} could change every bucket; listen on 127.0.0.1, \
         behind a proxy that checks who is asking"
    );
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
        store.create_bucket(bucket).await?;
    }

    let url = format!("http://{}", listener.local_addr()?);
    let note = if demo { " with sample data, which is discarded on exit" } else { "" };
    output.print(&json!({ "url": url }), || vec![format!("Serving {url}{note}")])?;
    if !docschema_server::has_editor() {
        eprintln!("This build has the REST API but no editor; `cargo xtask dist` builds both.");
    }
    let config = Config { origins: allow_origin, hosts: allow_host, ..Config::default() };
    let overdue = async {
        stop_signal().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        served = docschema_server::serve(listener, store, config, stop_signal()) => served?,
        () = overdue => {}
    }
    Ok(Status::Fine)
}

async fn stop_signal() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminate) = signal(SignalKind::terminate()) {
            tokio::select! { _ = terminate.recv() => return, _ = tokio::signal::ctrl_c() => return }
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
