//! Audits each bucket at an interval.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use docschema_bucket::Result;

use crate::App;
use crate::pool;
use crate::routes::audit_and_record;

/// How soon a new bucket is noticed, or a failed audit tried again.
const MAX_PAUSE: Duration = Duration::from_secs(10 * 60);

/// Never ends. What is due is read from the store, so a restart or a second server adds no scans.
pub async fn audit_regularly(app: &Arc<App>) {
    let Some(interval) = app.config.audit_every else { return std::future::pending().await };
    loop {
        let mut pause = interval.min(MAX_PAUSE);
        let names = app.store.buckets().await;
        let names =
            names.inspect_err(|error| tracing::error!(%error, "cannot list the buckets to audit"));
        for name in names.unwrap_or_default() {
            match audit_if_due(app, &name, interval).await {
                Ok(wait) => pause = pause.min(wait),
                Err(error) => tracing::error!(bucket = name, %error, "the scheduled audit failed"),
            }
        }
        tokio::time::sleep(pause).await;
    }
}

/// Gives the time until the next audit is due.
async fn audit_if_due(app: &App, name: &str, interval: Duration) -> Result<Duration> {
    let bucket = app.bucket(name).await?;
    if !bucket.has_schemas().await? {
        return Ok(interval);
    }
    let latest = bucket.audit_history().await?.audits.pop().map_or(0, |latest| latest.time);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let age = now.saturating_sub(Duration::from_secs(latest.try_into().unwrap_or_default()));
    if age < interval {
        return Ok(interval - age);
    }
    let report =
        pool::spawn(audit_and_record(bucket, Default::default(), Default::default())).await??;
    tracing::info!(bucket = name, documents = report.scanned, failed = report.failed(), "audited");
    Ok(interval)
}
