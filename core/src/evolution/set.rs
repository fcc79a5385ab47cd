//! The publishing rule, applied to a whole set of drafts.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::candidate::{Candidate, Major};
use super::{Decision, DraftError, Impacts, Probe, Review, is_unchanged, member, refers_to};
use crate::compat::{Answer, Bump, Report, SetError, SetReport};
use crate::schema::{Resources, Schema};
use crate::set::Catalog;
use crate::version::Version;

/// Drafts that may refer to each other, each compared as a publish of it would be. One whose title
/// raises the major version may break.
pub struct SetPlan {
    catalog: Arc<Catalog>,
    /// By name. There is nothing to compile or compare for a draft that is the current version
    /// and refers to nothing that changes.
    candidates: IndexMap<String, Option<Candidate>>,
    removed: Vec<String>,
}

impl SetPlan {
    pub fn new(
        catalog: Arc<Catalog>,
        mut drafts: IndexMap<String, Schema>,
    ) -> Result<Self, SetError<DraftError>> {
        let (history, now) = (catalog.history(), catalog.history().set());
        let versions = |name: &str, draft: &Schema| {
            history.latest(name).map(|it| it.version).zip(Version::of(draft.value()))
        };
        let mut next = now.clone();
        drafts.iter().for_each(|(name, draft)| next.insert(name, draft.value().clone()));
        let changed = drafts.iter().filter(|(name, draft)| {
            !is_unchanged(now, name, draft)
                || versions(name, draft).is_some_and(|(current, titled)| current < titled)
        });
        let changed: Vec<_> = changed.map(|(name, _)| name.clone()).collect();
        let changed: Vec<_> = changed.iter().map(String::as_str).collect();
        let removed =
            now.names().filter(|name| !drafts.contains_key(*name)).map(Into::into).collect();

        let (before, after) = (now.resources(), next.resources());
        let mut candidates = IndexMap::new();
        for (name, value) in next.iter() {
            let within = |set: &Resources| Schema::new(value.clone()).with_resources(set.clone());
            let follows = |set| !changed.is_empty() && refers_to(&within(set), &changed);
            let draft = drafts.swap_remove(name);
            if !changed.contains(&name) && !follows(&before) && !follows(&after) {
                candidates.extend(draft.map(|_| (name.to_owned(), None)));
                continue;
            }
            let draft = draft.unwrap_or_else(|| within(&after));
            let major = match versions(name, &draft) {
                Some((current, titled)) if current.major < titled.major => Major::Requested,
                _ => Major::Forbidden,
            };
            let candidate = Candidate::of_draft(&catalog, name, draft, &next, major);
            let failed = |error| SetError { name: name.to_owned(), error };
            candidates.insert(name.to_owned(), Some(candidate.map_err(failed)?));
        }
        Ok(Self { catalog, candidates, removed })
    }

    /// The decision on each draft, given what a full scan with [`SetPlan::probe`] found, if there
    /// was one.
    pub fn reviews(&self, impacts: Option<&Impacts>) -> impl Iterator<Item = Review> {
        self.candidates.iter().filter_map(move |(name, candidate)| match candidate {
            Some(candidate) => Some(candidate.review(self.catalog.history(), impacts)),
            None => unchanged(&self.catalog, name),
        })
    }

    /// The [reviews](SetPlan::reviews) as one report.
    pub fn review(&self, impacts: Option<&Impacts>) -> SetReport<Review> {
        let mut set = SetReport::new();
        for review in self.reviews(impacts) {
            let (name, bump, verdict) = (review.name.clone(), review.report.bump, review.verdict());
            match review.current {
                None => set.add(&name, review.report.lint),
                Some(_) if review.opens_rollout() => set.raise(&name, review),
                Some(_) => set.keep(&name, review, bump, verdict),
            }
        }
        self.removed.iter().for_each(|name| set.remove(name, self.catalog.settings().policy(name)));
        set
    }

    pub fn probe(&self) -> Probe {
        Probe::new(self.catalog.clone(), self.candidates.values().flatten())
    }

    /// What to write into the set for one of the reviews, unless that is unchanged.
    pub fn member(&self, review: &Review) -> Option<(String, Value)> {
        Some(member(self.candidates.get(&review.name)?.as_ref()?, review))
    }
}

/// The review of a schema that stays at its current version.
pub(super) fn unchanged(catalog: &Catalog, name: &str) -> Option<Review> {
    let version = catalog.history().current(name)?.version;
    let (changes, lint, reasons, earlier, dependents) = Default::default();
    let (old_in_new, new_in_old) = (Answer::YES, Answer::YES);
    Some(Review {
        report: Report { old_in_new, new_in_old, changes, bump: Bump::Patch, lint },
        name: name.to_owned(),
        policy: catalog.settings().policy(name),
        current: Some(version),
        version,
        decision: Decision::Unchanged,
        reasons,
        earlier,
        dependents,
        impact: None,
    })
}
