//! Searching a bucket's documents.

use docschema_core::select::Search;
use serde::{Deserialize, Serialize};

use crate::ListedDocument;

/// The body of `POST /search`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SearchRequest {
    pub search: Search,
    /// The `next` of the answer before.
    pub after: Option<String>,
    /// How many of the documents found to pass over.
    pub skip: u64,
    /// 100 unless given, and at most 1000.
    pub limit: Option<usize>,
}

/// What was found within a fraction of a second, in key order.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SearchPage {
    /// One whose stored text cannot be read has the `document` `null`.
    pub documents: Vec<ListedDocument>,
    /// How many of `skip` were passed over.
    pub skipped: u64,
    /// `null` once the whole bucket is read. A page before that may be short, or even empty.
    pub next: Option<String>,
}

/// Answers `POST /search/count`, whose body is the search.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SearchCount {
    pub total: u64,
}
