//! Migrations: storing, previewing, running and undoing them.

use docschema_core::migrate::{Migration, StepUse};
use docschema_core::validate::Issue;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Rewritten;

/// Answers `GET /migrations`, and is what the bucket stores.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Migrations {
    pub migrations: Vec<Migration>,
}

/// Says what a name is, where a schema and a layout share it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default, deny_unknown_fields)]
pub struct SubjectQuery {
    /// The name is a layout's, although a schema has it too.
    pub layout: bool,
}

/// The query of `GET /proposals/{name}`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default, deny_unknown_fields)]
pub struct ProposalQuery {
    /// The name is a layout's, although a schema has it too.
    pub layout: bool,
    /// Unless given, the version before `to`.
    pub from: Option<String>,
    /// Unless given, the newest version.
    pub to: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposed {
    pub migration: Migration,
    /// What the steps only guess at, and what they leave for a person to decide.
    pub notes: Vec<String>,
}

/// The body of `POST /migrations/preview`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct PreviewRequest {
    pub migration: Migration,
    /// The schema of the migration's `to`, if that is not published yet.
    #[serde(default)]
    pub schema: Option<Value>,
    /// 5 unless given, and at most 100.
    #[serde(default)]
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Preview {
    pub documents: Vec<Previewed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Previewed {
    pub key: String,
    pub before: Value,
    /// `null` when a step failed.
    pub after: Option<Value>,
    /// Why a step failed.
    pub error: Option<String>,
    /// What the new version finds wrong with `after`.
    pub issues: Vec<Issue>,
}

/// The body of `POST /migrate`, `/migrate/undo` and `/migrate/forget`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct MigrateRequest {
    /// A schema, or else a layout without its version.
    pub name: String,
    /// The name is a layout's, although a schema has it too.
    #[serde(default)]
    pub layout: bool,
    /// Unless given, the newest version, or for undoing the newest that was migrated to.
    #[serde(default)]
    pub to: Option<String>,
    /// The version of the documents that name none. Unless given, they are left alone.
    #[serde(default)]
    pub from: Option<String>,
    /// Without this nothing is written.
    #[serde(default)]
    pub apply: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Migrated {
    pub name: String,
    pub to: String,
    pub dry_run: bool,
    pub documents: Rewritten,
    /// In a dry run, each step that any document reached.
    pub steps: Vec<StepUse>,
    /// The first few that change.
    pub examples: Vec<Previewed>,
}
