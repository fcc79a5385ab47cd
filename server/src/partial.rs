//! What a job has done so far, for whoever follows it or finds that it failed.

use std::sync::{Arc, Mutex};

use docschema_api::Imported;
use docschema_core::audit::AuditReport;
use serde::Serialize;
use serde_json::Value;

use crate::lock;

#[derive(Serialize)]
#[serde(untagged)]
enum Latest {
    Audit(Box<AuditReport>),
    Import(Box<Imported>),
}

/// Clones share their state.
#[derive(Clone, Default)]
pub struct PartialResult(Arc<Mutex<Option<Latest>>>);

impl PartialResult {
    pub fn set_audit(&self, report: &AuditReport) {
        *lock(&self.0) = Some(Latest::Audit(Box::new(report.clone())));
    }

    pub fn set_import(&self, counts: &Imported) {
        *lock(&self.0) = Some(Latest::Import(Box::new(counts.clone())));
    }

    pub fn to_json(&self) -> Option<Value> {
        serde_json::to_value(lock(&self.0).as_ref()?).ok()
    }

    /// With it, an import goes on where it stopped.
    pub fn resume_token(&self) -> Option<String> {
        match lock(&self.0).as_ref()? {
            Latest::Import(counts) => counts.resume.clone(),
            Latest::Audit(_) => None,
        }
    }
}
