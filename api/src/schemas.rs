//! Buckets, their history, and publishing.

use std::collections::BTreeMap;

use docschema_core::evolution::Review;
use docschema_core::set::{History, Settings};
use docschema_core::version::Version;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Answers `GET /api/buckets`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Buckets {
    pub buckets: Vec<String>,
    /// The name of the request's token, on a server that asks for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    /// That token's role in each of the buckets: `read`, `write` or `publish`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub roles: BTreeMap<String, String>,
}

/// Answers `GET /history`: all that a client needs to review drafts and validate documents itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BucketHistory {
    /// What each state of the set changed, oldest first: schemas by name, `null` when removed.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Object>))]
    pub history: History,
    pub settings: Settings,
    /// Versions that another program wrote have none.
    pub publications: Vec<Publication>,
}

/// When, by whom and why a version was published.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Publication {
    pub name: String,
    pub version: Version,
    /// RFC 3339, in UTC.
    pub time: String,
    /// The name of the token used or, from the command line, of the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// The body of `POST /schemas/{name}/check`, which answers with a review.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct CheckRequest {
    /// Lines and columns in the answer count from the first character of this value.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub schema: Box<RawValue>,
    #[serde(default)]
    pub major: bool,
    /// Also scan the stored documents.
    #[serde(default)]
    pub impact: bool,
}

/// The body of `POST /schemas/{name}/affected`, which answers with CSV.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct AffectedRequest {
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub schema: Box<RawValue>,
}

/// The body of `POST /schemas/{name}`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct PublishRequest {
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub schema: Box<RawValue>,
    /// The current version as the author last saw it; `null` for a new schema.
    pub base: Option<Version>,
    #[serde(default)]
    pub major: bool,
    pub message: Option<String>,
}

/// The body of `POST /schemas/{name}/restore`, which publishes an earlier version anew.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct RestoreRequest {
    pub version: Version,
    pub base: Option<Version>,
    #[serde(default)]
    pub major: bool,
    pub message: Option<String>,
}

/// Answers a publish: with 201, or with 200 when the schema was unchanged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Published {
    pub version: Version,
    pub report: Review,
    /// Something that went wrong after the version was safely published.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}
