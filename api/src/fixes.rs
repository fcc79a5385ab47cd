//! Fixing the stored documents that fail their schema.

use docschema_core::migrate::{Step, StepUse};
use docschema_core::select::Search;
use serde::{Deserialize, Serialize};

use crate::{Previewed, Rewritten};

/// The body of `POST /fix`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct FixRequest {
    /// A schema.
    pub name: String,
    /// Unless given, they are proposed from the documents' faults.
    #[serde(default)]
    pub steps: Option<Vec<Step>>,
    /// Run the steps on the documents that this finds, valid or not, instead of on all that fail.
    #[serde(default)]
    pub only: Option<Search>,
    #[serde(default)]
    pub action: FixAction,
    /// Without this nothing is written.
    #[serde(default)]
    pub apply: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum FixAction {
    #[default]
    Fix,
    /// Restore the documents that the latest fix changed.
    Undo,
    /// Delete the originals of the latest fix.
    Forget,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Fixed {
    pub name: String,
    pub dry_run: bool,
    /// Those that need no fix count as unchanged, and those that would be invalid as failed.
    pub documents: Rewritten,
    /// The steps that were used, if none were given.
    pub proposed: Vec<Step>,
    /// Each step that any document reached.
    pub steps: Vec<StepUse>,
    /// The first few that change, and one for each step that changes none of those.
    pub examples: Vec<Previewed>,
}
