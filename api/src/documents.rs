//! Listing and writing documents.

use docschema_core::version::Version;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The query of `GET /docs`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct DocumentQuery {
    /// The `next` of the page before.
    pub after: Option<String>,
    /// 100 unless given, and at most 1000.
    pub limit: Option<usize>,
    /// Only the documents of this schema.
    pub schema: Option<String>,
}

/// The query of `DELETE /docs/{key}`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct DeleteQuery {
    /// Delete the document even if others refer to it.
    #[serde(default)]
    pub force: bool,
}

/// In key order.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DocumentPage {
    pub documents: Vec<ListedDocument>,
    /// `null` on the last page. A page before that may be short, or even empty.
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ListedDocument {
    pub key: String,
    /// The document's ETag, without the quotes.
    pub revision: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub document: Box<RawValue>,
}

/// Answers `PUT /docs/{key}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Written {
    pub key: String,
    pub revision: String,
    /// What the document was validated against; `null` if it answers to no schema.
    pub schema: Option<String>,
    pub version: Option<Version>,
}
