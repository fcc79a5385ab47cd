//! Checks a set of drafts against a bucket, as publishing each of them would.

use anyhow::{Result, anyhow};
use docschema_core::compat::SetError;
use docschema_core::evolution::DraftError;
use docschema_core::schema::Schema;
use docschema_store::IfMissing;

use super::finding::Reporter;
use super::side::Side;
use super::{Check, summary};
use crate::output::Status;
use crate::progress::with_progress;
use crate::publish;
use crate::target::Target;

impl Check {
    pub(super) async fn drafts(
        &self,
        target: &Target,
        drafts: Vec<(String, Schema)>,
        new: &Side,
    ) -> Result<Status> {
        let bucket = target.open(IfMissing::Fail).await?;
        let catalog = &bucket.snapshot().await?.catalog;
        let old = Side::stored_set(catalog);
        let review = with_progress(async |progress| bucket.decide_set(drafts, progress).await);
        let review = review.await?.map_err(|invalid| match invalid {
            SetError { name, error: DraftError::Schema(error) } => new.invalid(&name, error),
            invalid => anyhow!(invalid),
        })?;
        let findings =
            Reporter::new(self.rule, [&old, new]).set_review(&review, catalog.settings());
        self.print(&review, &findings, summary::of_set_review(&review))?;
        Ok(publish::status(review.verdict))
    }
}
