//! A major version opens a rollout: a document that names no version may match any major version
//! that is not retired, and its content tells which.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Catalog, History, Release, Settings, Tags};
use crate::json::Document;
use crate::validate::Messages;
use crate::version::Version;

/// How a document fits one of several versions.
#[derive(Debug)]
pub struct Fit<'c> {
    pub release: &'c Release,
    pub is_valid: bool,
    /// The document's fields that this version does not declare, and another of them does. An
    /// open schema accepts those, so validity alone would not tell the versions apart.
    pub foreign: Vec<String>,
}

impl Fit<'_> {
    pub fn is_exact(&self) -> bool {
        self.is_valid && self.foreign.is_empty()
    }
}

/// The version that a document's content points to.
#[derive(Debug)]
pub struct Told<'c> {
    pub release: &'c Release,
    /// Whether an earlier major version accepts it and fits as well.
    pub is_ambiguous: bool,
    /// Whether nothing in it points to another version that is in use.
    pub is_certain: bool,
}

pub(super) fn open_versions(
    history: &History,
    settings: &Settings,
) -> BTreeMap<String, Vec<Version>> {
    let of_schema = |name: &str| {
        let current = history.current(name)?.version;
        let earlier = history.releases(name).map(|it| it.version);
        let earlier = earlier.filter(|version| version.major < current.major);
        let mut latest = BTreeMap::from_iter(earlier.map(|version| (version.major, version)));
        latest.first_key_value()?;
        latest.retain(|major, _| settings.retired.get(name).is_none_or(|retired| major > retired));
        Some((name.to_owned(), latest.into_values().chain([current]).collect()))
    };
    history.names().filter_map(of_schema).collect()
}

impl Catalog {
    /// The latest version of each major that is not retired, oldest first. The last is current.
    pub fn open<'c>(&'c self, name: &str) -> impl Iterator<Item = &'c Release> {
        let earlier = self.majors.get(name).and_then(|open| Some(open.split_last()?.1));
        let earlier = earlier.into_iter().flatten();
        let earlier = earlier.filter_map(move |version| self.history().release(name, *version));
        earlier.chain(self.history().current(name))
    }

    /// A document that names a retired version is validated like one that names none.
    pub fn is_retired(&self, name: &str, version: Version) -> bool {
        let oldest = self.majors.get(name).and_then(|open| open.first());
        oldest.is_some_and(|oldest| version.major < oldest.major)
    }

    pub fn fits<'c>(&self, releases: &[&'c Release], document: &Document<'_>) -> Vec<Fit<'c>> {
        let declares =
            |release, field: &str| self.fields(release).is_ok_and(|it| it.contains(field));
        let fit = |&release: &&'c Release| {
            let mut foreign = Vec::new();
            // A schema that names no fields leaves every name to its documents.
            if self.fields(release).is_ok_and(|fields| !fields.is_empty())
                && let Ok(outline) = self.outline(release)
            {
                outline.undeclared(document, &self.settings().kind_field, |field| {
                    if releases.iter().any(|&other| declares(other, field)) {
                        foreign.push(field.to_owned());
                    }
                });
            }
            let is_valid = self.validator(release).is_ok_and(|it| it.accepts(document));
            Fit { release, is_valid, foreign }
        };
        releases.iter().map(fit).collect()
    }

    /// `None` unless the document's schema has several major versions, and it names none of them
    /// or a retired one.
    pub fn tell(&self, tags: &Tags<'_>, document: &Document<'_>) -> Option<Told<'_>> {
        // Most buckets have no rollout, and this is asked of every document.
        self.majors.first_key_value()?;
        let name = tags.schema_name(self.settings()).filter(|it| self.majors.contains_key(*it))?;
        if let Some(named) = tags.version.as_deref()
            && !self.is_retired(name, self.release(name, Some(named)).ok()?.version)
        {
            return None;
        }
        let open = Vec::from_iter(self.open(name));
        if let [release] = open[..] {
            return Some(Told { release, is_ambiguous: false, is_certain: true });
        }
        let mut fits = self.fits(&open, document);
        for test in [Fit::is_exact, |fit: &Fit<'_>| fit.is_valid] {
            let mut passing = fits.iter().rev().filter(|fit| test(fit));
            if let Some(fit) = passing.next() {
                let is_ambiguous = passing.next().is_some();
                let is_certain = fit.is_exact() && !is_ambiguous;
                return Some(Told { release: fit.release, is_ambiguous, is_certain });
            }
        }
        // Its faults are most to the point under the version that it comes closest to.
        fits.sort_by_cached_key(|Fit { release, foreign, .. }| {
            let faults = self
                .validator(release)
                .map_or(usize::MAX, |it| it.explain(document, &Messages::default()).len());
            (foreign.len(), faults, Reverse(release.version))
        });
        fits.first().map(|fit| Told {
            release: fit.release,
            is_ambiguous: false,
            is_certain: false,
        })
    }
}
