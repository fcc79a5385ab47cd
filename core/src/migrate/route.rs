//! Chooses the migrations that lead from one version to a later one.
//!
//! Versions with the same major number are compatible, so a migration from one serves the others,
//! and going between them needs none. The exception is a migration within a major number: the
//! versions before its result and those from there on hold different data.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::chain::Link;
use super::{Chain, MigrationError};
use crate::version::Version;

impl Chain {
    /// Whether documents of one version can pass for the other's without any steps.
    pub fn are_alike(&self, one: Version, other: Version) -> bool {
        let divides = |link: &Link| {
            link.from.major == link.to.major
                && !link.steps.is_empty()
                && (one < link.to) != (other < link.to)
        };
        one.major == other.major && !self.links.iter().any(divides)
    }

    pub fn leads(&self, from: Version, to: Version) -> bool {
        self.route(from, to).is_ok()
    }

    /// The ends of the last migration on the way to `to`.
    pub fn last_before(&self, to: Version) -> Option<[Version; 2]> {
        let changes = |link: &&Link| link.to <= to && !self.are_alike(link.from, link.to);
        let last = self.links.iter().filter(changes).max_by_key(|link| (link.to, link.from));
        last.map(|link| [link.from, link.to])
    }

    pub(super) fn route(&self, from: Version, to: Version) -> Result<Vec<&Link>, MigrationError> {
        let (mut route, mut dead_ends) = (Vec::<&Link>::new(), BTreeSet::new());
        loop {
            let at = route.last().map_or(from, |link| link.to);
            if at <= to && self.are_alike(at, to) {
                return Ok(route);
            }
            let leads_on = |link: &&Link| {
                (at < link.to && link.to <= to && !dead_ends.contains(&link.to))
                    && self.are_alike(at, link.from)
            };
            // The nearest result first, so that no migration on the way is passed over.
            let rank = |link: &&Link| (link.to, Reverse(link.from.min(at)), link.from);
            if let Some(link) = self.links.iter().filter(leads_on).min_by_key(rank) {
                route.push(link);
                continue;
            }
            dead_ends.insert(at);
            if route.pop().is_none() {
                let furthest = dead_ends.last().copied().unwrap_or(from);
                let [at, to] = [furthest, to].map(|version| self.subject.label(version));
                let cause = format!("{} has no migration from {at} towards {to}", self.subject);
                return Err(MigrationError(cause));
            }
        }
    }
}
