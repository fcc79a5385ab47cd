//! What became of each field, from version to version.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = FieldEvent))]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Kept,
    Added,
    Renamed,
    Moved,
    Defaulted,
    Converted,
    Computed,
    Removed,
}

/// A field in one version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = FieldStage))]
pub struct Stage {
    pub version: String,
    /// In this version, or for a removed field in the one before.
    pub path: String,
    /// If several things happened to it, the one that changed its value most.
    pub event: Event,
    /// The fields of the version before that its value comes from.
    pub from: Vec<String>,
    /// How a computed field was computed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
}

/// One field, whatever it was called, in each version from the one that added it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = FieldTrail))]
pub struct Trail {
    pub stages: Vec<Stage>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Lineage {
    /// Lowest first.
    pub versions: Vec<String>,
    pub fields: Vec<Trail>,
}
