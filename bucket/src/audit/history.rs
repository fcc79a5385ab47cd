//! Keeps the summaries of a bucket's audits in its home.

use docschema_core::audit::{AuditHistory, AuditReport, Scope};
use docschema_core::set::keys;

use crate::{Bucket, Error, Result};

impl Bucket {
    pub async fn audit_history(&self) -> Result<AuditHistory> {
        self.read_own(keys::AUDITS).await
    }

    /// Whether audits can be recorded. Nothing is added to a bucket that nobody has adopted.
    pub async fn has_schemas(&self) -> Result<bool> {
        Ok(self.snapshot().await?.catalog.history().set().names().next().is_some())
    }

    pub async fn record_audit(&self, report: &AuditReport) -> Result<()> {
        let whole = Scope { bucket: self.name.clone(), ..Scope::default() };
        let refusal = if !report.complete || report.scope != whole {
            "only a finished audit of the whole bucket can be recorded"
        } else if !self.has_schemas().await? {
            "the bucket has no schemas, so its audits are not recorded"
        } else {
            let time = jiff::Timestamp::now().as_second();
            return self
                .update_own(keys::AUDITS, |it: &mut AuditHistory| it.add(report, time))
                .await;
        };
        Err(Error::Blocked(refusal.to_owned()))
    }
}
