//! What publishing a draft would do, as people and programs read it.

use serde::{Deserialize, Serialize};

use super::Impact;
use crate::compat::{Bump, Direction, Policy, Report, Verdict};
use crate::version::Version;

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The draft is the current version, so publishing makes no new one.
    Unchanged,
    Passes,
    /// Passes if no stored document that is valid today is rejected, or holds a renamed field.
    NeedsScan,
    Refused,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Review {
    /// The draft against the current version. A first version has nothing to conflict with, so
    /// both its answers are `yes`, whatever documents are stored.
    #[serde(flatten)]
    pub report: Report,
    pub name: String,
    pub policy: Policy,
    /// `null` when the draft would be the first version.
    pub current: Option<Version>,
    /// The version a publish gives. For a refused draft, the one it gets as a major version.
    pub version: Version,
    /// Takes the dependents into account.
    pub decision: Decision,
    /// Why the draft is refused, in plain words.
    pub reasons: Vec<String>,
    /// The earlier versions of the same major number against which the policy fails.
    pub earlier: Vec<Conflict>,
    /// The schemas that refer to this one, each of which gets a new version with it.
    #[cfg_attr(feature = "openapi", schema(no_recursion))]
    pub dependents: Vec<Review>,
    /// Present once the stored documents have been scanned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
}

/// The draft against one earlier version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Conflict {
    pub version: Version,
    pub report: Report,
}

impl Review {
    /// This review, then those of the dependents.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.dependents)
    }

    /// Whether it passes as a new major version of a schema that exists.
    pub fn opens_rollout(&self) -> bool {
        self.decision == Decision::Passes
            && self.current.is_some_and(|current| current.major < self.version.major)
    }

    /// Whether a scan decides it, or would say how many documents a refusal or a rename is about.
    pub fn wants_scan(&self) -> bool {
        let renames = |each: &Self| each.report.changes.iter().any(|change| change.to.is_some());
        self.decision >= Decision::NeedsScan || self.all().any(renames)
    }

    /// Whether it may be published. Unknown when a refusal rests only on what could not be shown.
    pub fn verdict(&self) -> Verdict {
        let is_broken = |each: &Self| {
            let mut reports = each.earlier.iter().map(|old| &old.report).chain([&each.report]);
            let readers = reports.any(|report| report.new_in_old.declared == Verdict::No);
            let documents = each.impact.as_ref().is_some_and(|impact| {
                (impact.affected > 0 && each.policy.guards(Direction::OldInNew))
                    || impact.held().next().is_some()
            });
            documents || (readers && each.policy.guards(Direction::NewInOld))
        };
        match self.decision {
            Decision::Unchanged | Decision::Passes => Verdict::Yes,
            Decision::Refused if self.all().any(is_broken) => Verdict::No,
            Decision::Refused | Decision::NeedsScan => Verdict::Unknown,
        }
    }

    /// The same for a draft that turns out to be the current version.
    pub(super) fn unchanged(mut self) -> Self {
        let Some(version) = self.current else { return self };
        self.report.bump = Bump::Patch;
        let (reasons, earlier) = Default::default();
        Self { decision: Decision::Unchanged, version, reasons, earlier, ..self }
    }
}
