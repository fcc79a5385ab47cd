//! Doing one thing to every bucket of a store. These routes start with `/api` alone.

use std::collections::BTreeMap;

use docschema_core::audit::AuditReport;
use serde::{Deserialize, Serialize};

use crate::ReferenceSummary;

/// What an operation gave for each bucket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ByBucket<T> {
    pub buckets: BTreeMap<String, T>,
    /// By bucket, why it failed there. That does not stop the other buckets.
    pub errors: BTreeMap<String, String>,
}

impl<T> Default for ByBucket<T> {
    fn default() -> Self {
        Self { buckets: BTreeMap::new(), errors: BTreeMap::new() }
    }
}

/// Answers `GET /api/relations`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DatabaseRelations {
    /// Those of every bucket, by bucket, schema and path.
    pub references: Vec<ReferenceSummary>,
    /// By bucket, why its schemas could not be read.
    pub errors: BTreeMap<String, String>,
}

/// The body of `POST /api/audit`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct DatabaseAuditRequest {
    /// Only this many documents of each bucket, drawn at random.
    pub sample: Option<usize>,
    #[cfg_attr(feature = "openapi", schema(format = "uint64"))]
    pub seed: u64,
}

/// The audits of all buckets. Each count is the sum of those of the same name in `buckets`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DatabaseAudit {
    /// Whether every bucket was read.
    pub complete: bool,
    pub scanned: u64,
    pub valid: u64,
    pub invalid: u64,
    pub untagged: u64,
    pub unknown: u64,
    pub conflicted: u64,
    pub skipped: u64,
    pub references: u64,
    pub dangling: u64,
    pub wrong_kind: u64,
    pub duplicates: u64,
    /// Set if no document of any bucket was held to a schema. Such an audit does not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<String>,
    pub buckets: BTreeMap<String, AuditReport>,
    /// By bucket, why it could not be audited.
    pub errors: BTreeMap<String, String>,
}

impl From<ByBucket<AuditReport>> for DatabaseAudit {
    fn from(ByBucket { buckets, errors }: ByBucket<AuditReport>) -> Self {
        let sum = |count: fn(&AuditReport) -> u64| {
            buckets.values().map(count).fold(0, u64::saturating_add)
        };
        let is_idle = errors.is_empty() && !buckets.values().any(AuditReport::has_checked);
        let cause = "nothing was checked: no document of any bucket has a schema; publish one, or \
                     run `docschema adopt --all-buckets`";
        Self {
            complete: errors.is_empty() && buckets.values().all(|report| report.complete),
            scanned: sum(|it| it.scanned),
            valid: sum(|it| it.valid),
            invalid: sum(|it| it.invalid),
            untagged: sum(|it| it.untagged),
            unknown: sum(|it| it.unknown),
            conflicted: sum(|it| it.conflicted),
            skipped: sum(|it| it.skipped),
            references: sum(|it| it.relations.references),
            dangling: sum(|it| it.relations.dangling),
            wrong_kind: sum(|it| it.relations.wrong_kind),
            duplicates: sum(|it| it.relations.duplicates),
            unchecked: is_idle.then(|| cause.to_owned()),
            buckets,
            errors,
        }
    }
}

impl DatabaseAudit {
    /// A bucket in which nothing was checked is left out, as untagged documents are within one.
    pub fn passes(&self) -> bool {
        let mut checked = self.buckets.values().filter(|report| report.has_checked());
        self.complete && self.unchecked.is_none() && checked.all(AuditReport::passes)
    }
}
