//! The publishing rule, applied to a whole set of drafts.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::candidate::{Candidate, Major};
use super::{DraftError, Impacts, Probe, Review, is_unchanged, refers_to};
use crate::compat::{Bump, Direction, Lint, Verdict};
use crate::schema::{Resources, Schema};
use crate::set::Catalog;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SetReview {
    /// Those that the bucket has too.
    pub schemas: IndexMap<String, Review>,
    /// Those that it lacks, with their lint.
    pub added: IndexMap<String, Vec<Lint>>,
    /// Those that only the bucket has.
    pub removed: Vec<String>,
    /// The largest step that any schema needs.
    pub bump: Bump,
    /// Whether all of them may be published.
    pub verdict: Verdict,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {error}")]
pub struct SetDraftError {
    pub name: String,
    pub error: DraftError,
}

/// Drafts that may refer to each other, each compared as a publish of it would be.
pub struct SetPlan {
    catalog: Arc<Catalog>,
    /// With whether neither its text nor any that it refers to has changed.
    candidates: Vec<(Candidate, bool)>,
    removed: Vec<String>,
}

impl SetPlan {
    pub fn new(
        catalog: Arc<Catalog>,
        mut drafts: IndexMap<String, Schema>,
    ) -> Result<Self, SetDraftError> {
        let now = catalog.history().set();
        let mut next = now.clone();
        drafts.iter().for_each(|(name, draft)| next.insert(name, draft.value().clone()));
        let changed = drafts.iter().filter(|(name, draft)| !is_unchanged(now, name, draft));
        let changed: Vec<_> = changed.map(|(name, _)| name.clone()).collect();
        let changed: Vec<_> = changed.iter().map(String::as_str).collect();
        let removed =
            now.names().filter(|name| !drafts.contains_key(*name)).map(Into::into).collect();

        let (before, after) = (now.resources(), next.resources());
        let mut candidates = Vec::new();
        for (name, value) in next.iter() {
            let within = |set: &Resources| Schema::new(value.clone()).with_resources(set.clone());
            let touched = changed.contains(&name)
                || [&before, &after].into_iter().any(|set| refers_to(&within(set), &changed));
            let Some(draft) = drafts.swap_remove(name).or_else(|| touched.then(|| within(&after)))
            else {
                continue;
            };
            let candidate = Candidate::of_draft(&catalog, name, draft, &next, Major::Forbidden);
            let failed = |error| SetDraftError { name: name.to_owned(), error };
            candidates.push((candidate.map_err(failed)?, !touched));
        }
        Ok(Self { catalog, candidates, removed })
    }

    /// The decisions, given what a full scan with [`SetPlan::probe`] found, if there was one.
    pub fn review(&self, impacts: Option<&Impacts>) -> SetReview {
        let (mut schemas, mut added) = (IndexMap::new(), IndexMap::new());
        for (candidate, unchanged) in &self.candidates {
            let review = candidate.review(self.catalog.history(), impacts);
            let review = if *unchanged { review.unchanged() } else { review };
            match review.current {
                Some(_) => drop(schemas.insert(review.name.clone(), review)),
                None => drop(added.insert(review.name, review.report.lint)),
            }
        }
        // The documents of a removed schema have nothing left to match.
        let policy = |name: &String| self.catalog.settings().policy(name);
        let orphans = self.removed.iter().any(|name| policy(name).guards(Direction::OldInNew));
        let least = match (orphans, added.len() + self.removed.len()) {
            (true, _) => (Bump::Major, Verdict::No),
            (false, 0) => (Bump::Patch, Verdict::Yes),
            (false, _) => (Bump::Minor, Verdict::Yes),
        };
        let (bump, verdict) = schemas.values().fold(least, |(bump, verdict), review: &Review| {
            (bump.max(review.report.bump), verdict.max(review.verdict()))
        });
        SetReview { schemas, added, removed: self.removed.clone(), bump, verdict }
    }

    pub fn probe(&self) -> Probe {
        let touched = self.candidates.iter().filter(|(_, unchanged)| !unchanged);
        Probe::new(self.catalog.clone(), touched.map(|(candidate, _)| candidate))
    }
}
