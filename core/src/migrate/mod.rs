//! Migrations: steps that turn a document of one version of a schema or layout into the next.
//!
//! Describing and proposing them is always here. Running them needs the feature `expressions`.

#[cfg(feature = "expressions")]
mod chain;
#[cfg(feature = "expressions")]
mod convert;
#[cfg(feature = "expressions")]
mod error;
#[cfg(feature = "expressions")]
mod expression;
mod lineage;
#[cfg(feature = "expressions")]
mod mend;
mod moves;
#[cfg(feature = "expressions")]
mod path;
mod propose;
#[cfg(feature = "expressions")]
mod reverse;
#[cfg(feature = "expressions")]
mod route;
#[cfg(feature = "expressions")]
mod steps;
#[cfg(feature = "expressions")]
mod trace;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use lineage::{Event, Lineage, Stage, Trail};
pub use moves::Move;
pub use propose::{Proposal, propose, propose_for_layouts};
#[cfg(feature = "expressions")]
pub use {
    chain::{Chain, Effects, MAX_STEPS, StepId},
    mend::{Mender, order_cures},
    reverse::{Declared, merge, preserves},
    steps::Effect,
    trace::Outline,
};

use crate::json::present;
use crate::version::Version;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Migration {
    /// Exactly one of `schema` and `layout` is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// A layout's name without its version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<String>,
    /// Such as `1.2.0` for a schema and `v1` for a layout.
    pub from: String,
    pub to: String,
    pub steps: Vec<Step>,
    /// The steps from `to` back to `from`, for a rollback. Unless given, they are derived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reverse: Option<Vec<Step>>,
}

/// Paths are JSON Pointers, where `*` is each item of a list or entry of a map.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = MigrationStep))]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub op: Op,
    pub path: String,
    /// The new name for `rename`, the new path for `move`, the type for `convert`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// For `convert` to `decimal`: how many places the point moves left, as 2 for cents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<u8>,
    /// For `default`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<Value>,
    /// For `compute`, in the Common Expression Language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    /// An expression. The step is left out where it is false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = MigrationOp))]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Rename,
    Move,
    Remove,
    Default,
    Convert,
    Compute,
}

impl fmt::Display for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Step {
    pub fn new(op: Op, path: &str) -> Self {
        Self {
            op,
            path: path.to_owned(),
            to: None,
            scale: None,
            value: None,
            expression: None,
            when: None,
        }
    }

    pub fn towards(op: Op, path: &str, to: &str) -> Self {
        Self { to: Some(to.to_owned()), ..Self::new(op, path) }
    }
}

/// What a step has done in a run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StepUse {
    pub step: String,
    /// How many it has changed, moved or removed.
    pub values: u64,
    /// How often its condition met a value of a type that it does not apply to.
    pub mismatched: u64,
    /// The keys of the first few documents that it has changed.
    pub examples: Vec<String>,
}

/// What is migrated. A layout's `v2` counts as the version 2.0.0.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Schema(String),
    Layout(String),
}

impl Subject {
    pub fn name(&self) -> &str {
        let (Self::Schema(name) | Self::Layout(name)) = self;
        name
    }

    /// One of its versions, as people write it.
    pub fn label(&self, version: Version) -> String {
        match self {
            Self::Schema(_) => version.to_string(),
            Self::Layout(_) => format!("v{}", version.major),
        }
    }

    pub fn version(&self, label: &str) -> Result<Version, MigrationError> {
        let version: Version = label.parse().map_err(MigrationError::new)?;
        match self {
            Self::Layout(_) if version != Version::new(version.major, 0, 0) => {
                Err(MigrationError(format!("{label:?} is not a layout's version such as v2")))
            }
            _ => Ok(version),
        }
    }

    pub fn migration(&self, from: Version, to: Version, steps: Vec<Step>) -> Migration {
        let (schema, layout) = match self.clone() {
            Self::Schema(name) => (Some(name), None),
            Self::Layout(name) => (None, Some(name)),
        };
        Migration {
            schema,
            layout,
            from: self.label(from),
            to: self.label(to),
            steps,
            reverse: None,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Schema(name) => write!(formatter, "the schema {name}"),
            Self::Layout(name) => write!(formatter, "the layout {name}"),
        }
    }
}

impl Migration {
    pub fn subject(&self) -> Result<Subject, MigrationError> {
        match (self.schema.clone(), self.layout.clone()) {
            (Some(name), None) => Ok(Subject::Schema(name)),
            (None, Some(name)) => Ok(Subject::Layout(name)),
            _ => Err(MigrationError::new("a migration names either a `schema` or a `layout`")),
        }
    }

    /// Whether it leads between the same versions as `other`, and so takes its place.
    pub fn has_ends_of(&self, other: &Self) -> bool {
        let ends = |it: &Self| (it.subject().ok(), it.versions().ok());
        ends(self) == ends(other)
    }

    /// `from` and `to`.
    pub fn versions(&self) -> Result<[Version; 2], MigrationError> {
        let subject = self.subject()?;
        let [from, to] = [subject.version(&self.from)?, subject.version(&self.to)?];
        let backwards = || MigrationError(format!("{} is not after {}", self.to, self.from));
        (from < to).then_some([from, to]).ok_or_else(backwards)
    }
}

/// A migration or condition that is ill-formed, or that fails on a document.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MigrationError(pub String);

impl MigrationError {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}
