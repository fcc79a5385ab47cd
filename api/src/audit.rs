//! Auditing a bucket.

use docschema_core::audit::AuditReport;
use docschema_core::select::Split;
use serde::{Deserialize, Serialize};

/// The body of `POST /audit`, which answers with an [`AuditReport`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AuditRequest {
    /// Only documents of these kinds.
    pub kinds: Vec<String>,
    /// Only documents of these schemas.
    pub schemas: Vec<String>,
    /// Only this many documents, drawn at random before `kinds` and `schemas` apply.
    pub sample: Option<usize>,
    #[cfg_attr(feature = "openapi", schema(format = "uint64"))]
    pub seed: u64,
    /// Only the share `K/N` of the keys.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub split: Option<Split>,
    /// The `partial` report of the same request, to go on from.
    pub resume: Option<Box<AuditReport>>,
}
