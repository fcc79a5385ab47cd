//! A bucket's record of audits.

use docschema_core::audit::{AuditHistory, AuditReport};
use gloo_net::http::Method;
use serde_json::{Map, Value};

use super::http::send;
use super::{Answer, Client, Watcher};

impl Client {
    pub async fn audits(self) -> Answer<AuditHistory> {
        self.get(&["audits"], &[]).await
    }

    pub async fn has_schemas(self) -> Answer<bool> {
        Ok(!self.get::<Map<String, Value>>(&["schemas"], &[]).await?.is_empty())
    }

    /// Audits the whole bucket, which must have schemas, and adds that to the record.
    pub async fn record_audit(self, watch: Watcher) -> Answer<AuditReport> {
        let reply = send(self.request(Method::POST, &["audits"]), None).await?;
        self.finish(reply, &watch).await?.json()
    }
}
