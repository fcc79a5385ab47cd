//! What applying a project would do to one bucket, as people and programs read it.

use serde::Serialize;

use super::SettingChange;
use crate::compat::Verdict;
use crate::evolution::{Decision, Review};
use crate::migrate::Migration;
use crate::version::Version;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Unchanged,
    Publish,
    /// The change breaks the policy, and its title does not raise the major version.
    Refuse,
    /// The title does not hold the version that the change needs.
    Renumber,
    /// The bucket has changes that the file lacks.
    Pull,
    /// Its file is gone, although documents may answer to it. Only where no bucket keeps it.
    Remove,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SchemaPlan {
    pub action: Action,
    /// Whether it lets the plan be applied.
    pub verdict: Verdict,
    /// A schema without one gets a version only because it refers to another.
    pub file: Option<String>,
    /// The version in the file's title.
    pub titled: Option<Version>,
    #[serde(flatten)]
    pub review: Review,
}

impl SchemaPlan {
    /// Whether its file is still to get the version of its review.
    pub fn lacks_version(&self) -> bool {
        matches!(self.action, Action::Unchanged | Action::Publish | Action::Renumber)
            && self.file.is_some()
            && self.titled != Some(self.review.version)
    }

    /// Stops the plan if the version would have to be filled in.
    pub fn require_version(&mut self) {
        if self.lacks_version() {
            (self.action, self.verdict) = (Action::Renumber, Verdict::No);
        }
    }

    /// Notes that the file has got its version.
    pub fn retitle(&mut self) {
        (self.titled, self.verdict) = (Some(self.review.version), Verdict::Yes);
        self.action = match self.review.decision {
            Decision::Unchanged => Action::Unchanged,
            _ => Action::Publish,
        };
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct MigrationPlan {
    pub file: String,
    /// Whether the bucket has other steps between the same versions.
    pub replaces: bool,
    /// Why it cannot be stored.
    pub refusal: Option<String>,
    #[serde(flatten)]
    pub migration: Migration,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct BucketPlan {
    /// Without those that stay as they are, in the bucket and in their files.
    pub schemas: Vec<SchemaPlan>,
    /// How many schemas are left out of `schemas`.
    pub unchanged: usize,
    /// The bucket's schemas that have no file. They stay in the bucket.
    pub without_file: Vec<String>,
    pub settings: Vec<SettingChange>,
    pub migrations: Vec<MigrationPlan>,
    pub notes: Vec<String>,
}

impl BucketPlan {
    /// Whether it may be applied.
    pub fn verdict(&self) -> Verdict {
        let refused = self.migrations.iter().filter(|it| it.refusal.is_some()).map(|_| Verdict::No);
        self.schemas.iter().map(|it| it.verdict).chain(refused).max().unwrap_or(Verdict::Yes)
    }

    /// The reviews of the versions that it publishes.
    pub fn versions(&self) -> impl Iterator<Item = &Review> {
        self.schemas.iter().filter(|it| it.action == Action::Publish).map(|it| &it.review)
    }

    /// Whether applying it writes to the bucket.
    pub fn writes(&self) -> bool {
        self.versions().next().is_some() || !self.settings.is_empty() || !self.migrations.is_empty()
    }
}
