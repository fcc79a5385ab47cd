//! The body of every error answer (RFC 9457).

use docschema_core::evolution::Review;
use docschema_core::validate::Issue;
use docschema_core::version::Version;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Problem {
    pub status: u16,
    /// The name of the status.
    pub title: String,
    /// The place and cause, for a person to read.
    pub detail: String,
    /// Where malformed JSON or an invalid schema goes wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// What is wrong with a document.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<Issue>,
    /// Why a publish was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Box<Review>>,
    /// The schema's version now, when a publish named another base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current: Option<Version>,
    /// What an audit had found or an import had written, with the means to resume it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub partial: Option<serde_json::Value>,
}
