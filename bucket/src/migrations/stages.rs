//! Tells which migrations a document has had when its tags do not, or says that nothing does.

use docschema_core::json::pointer::is_within;
use docschema_core::json::{self, Document};
use docschema_core::migrate::Chain;
use docschema_core::set::{Catalog, Fit, Release};
use docschema_core::version::Version;
use serde_json::Value;

use crate::{Error, Result};

/// A schema's versions, cut at each major version and at each migration.
pub(super) struct Stages {
    /// Oldest first.
    all: Vec<Stage>,
    /// A run leaves the old tag on a document that it does not change, and a program that knows
    /// nothing of tags may have edited that document since.
    tags_may_be_stale: bool,
}

struct Stage {
    /// The latest of its versions.
    release: Release,
    /// What the migrations show that its documents may have, whether it declares that or not.
    fields: Vec<String>,
}

/// What a run would make of a document, were it of some version.
#[derive(PartialEq)]
pub(super) enum Outcome {
    /// The run is not about that version.
    Stays,
    Unchanged,
    Becomes(Value),
    Fails,
    /// No migration starts there.
    NoMigration,
}

impl Outcome {
    pub fn of(before: &Value, after: Result<Value>) -> Self {
        match after {
            Ok(after) if json::equal(before, &after) => Self::Unchanged,
            Ok(after) => Self::Becomes(after),
            Err(_) => Self::Fails,
        }
    }

    fn keeps_it(&self) -> bool {
        matches!(self, Self::Stays | Self::Unchanged)
    }
}

/// The versions that a document may be of, which would give different results.
#[derive(Debug, thiserror::Error)]
#[error(
    "its version cannot be told: it may be of {}",
    Vec::from_iter(.0.iter().map(Version::to_string)).join(" or ")
)]
pub(super) struct Undecided(Vec<Version>);

impl Stages {
    pub fn new(catalog: &Catalog, chain: &Chain, tags_may_be_stale: bool) -> Result<Self> {
        let name = chain.subject.name();
        let latest = catalog.latest(name).map_err(Error::NoSchema)?.version;
        let releases = catalog.history().releases(name).filter(|it| it.version <= latest);
        let releases = Vec::from_iter(releases);
        let alike = releases.chunk_by(|one, next| chain.are_alike(one.version, next.version));
        let mut all = Vec::<Stage>::new();
        for &release in alike.filter_map(<[_]>::last) {
            let mut fields = chain.inputs(release.version, latest);
            for Stage { release: old, .. } in &all {
                if chain.leads(old.version, release.version) {
                    let declared = catalog.fields(old).map_err(Error::Unresolved)?;
                    let outline = (old.version, declared.iter().cloned().collect());
                    let kept = chain.paths_after(&outline, release.version);
                    fields.extend(kept.into_iter().filter(|path| declared.contains(path)));
                }
            }
            all.push(Stage { release: release.clone(), fields });
        }
        Ok(Self { all, tags_may_be_stale })
    }

    pub fn are_several(&self) -> bool {
        self.all.len() > 1
    }

    /// The latest version of the stage that holds `version`.
    pub fn end_of(&self, version: Version) -> Version {
        self.stage(version).map_or(version, |stage| stage.release.version)
    }

    fn stage(&self, version: Version) -> Option<&Stage> {
        self.all.iter().find(|stage| version <= stage.release.version)
    }

    /// The version to take `document` for. `named` is its own word, and `answer` a person's, which
    /// counts only where nothing else decides.
    pub fn choose(
        &self,
        catalog: &Catalog,
        document: &Document<'_>,
        [named, answer]: [Option<Version>; 2],
        outcome: impl Fn(Version) -> Outcome,
    ) -> std::result::Result<Version, Undecided> {
        let fits = match (named, &self.all[..]) {
            (None, [only]) => return Ok(only.release.version),
            (None, _) => self.without_tag(catalog, document),
            (Some(named), _) => match self.despite_tag(catalog, document, named) {
                Some(fits) => fits,
                None => return Ok(named),
            },
        };
        if let [only] = &fits[..] {
            return Ok(only.release.version);
        }
        let each =
            fits.iter().map(|it| (it.release.version, it.is_valid, outcome(it.release.version)));
        let mut each = Vec::from_iter(each);
        let may_change = each.iter().any(|(.., outcome)| matches!(outcome, Outcome::Becomes(_)));
        let may_stay = each.iter().any(|(_, is_valid, outcome)| *is_valid && outcome.keeps_it());
        // An old program may have written a field of its own into a migrated document.
        let has_left_over = |version: Version| {
            let own = fits.iter().find(|fit| fit.release.version == version);
            let declared = own.and_then(|own| catalog.fields(own.release).ok());
            let later = fits.iter().filter(|fit| fit.is_valid && fit.release.version > version);
            let mut foreign = later.flat_map(|fit| &fit.foreign);
            declared.is_some_and(|declared| foreign.any(|field| declared.contains(field)))
        };
        each.retain(|(version, is_valid, outcome)| match outcome {
            Outcome::Becomes(_) => true,
            // It may be a faulty document of this version, which steps must not reach again.
            Outcome::Stays | Outcome::Unchanged => *is_valid || may_change,
            Outcome::Fails => *is_valid || has_left_over(*version),
            // Without a migration, nothing says that the versions mean different things.
            Outcome::NoMigration => *is_valid && !may_stay,
        });
        let Some((first, _, result)) = each.first() else {
            return Ok(named.unwrap_or_else(|| self.closest(catalog, document)));
        };
        if each.iter().all(|(.., other)| other == result || (other.keeps_it() && result.keeps_it()))
        {
            let staying = each.iter().find(|(.., outcome)| *outcome == Outcome::Stays);
            return Ok(staying.map_or(*first, |(version, ..)| *version));
        }
        let versions = Vec::from_iter(each.iter().map(|(version, ..)| *version));
        let is_meant =
            |own: &Version| answer.is_some_and(|it| self.end_of(it) == self.end_of(*own));
        versions.iter().copied().find(is_meant).ok_or(Undecided(versions))
    }

    /// For a document that no version accepts.
    fn closest(&self, catalog: &Catalog, document: &Document<'_>) -> Version {
        let told = catalog.tell(&catalog.tags(document), document).map(|told| told.release);
        let release = told.or(self.all.last().map(|stage| &stage.release));
        release.map_or(Version::FIRST, |release| release.version)
    }

    fn releases<'s>(
        &'s self,
        catalog: &'s Catalog,
        retired: bool,
    ) -> impl Iterator<Item = &'s Release> {
        let all = self.all.iter().map(|stage| &stage.release);
        all.filter(move |it| catalog.is_retired(&it.name, it.version) == retired)
    }

    fn without_tag<'s>(&'s self, catalog: &'s Catalog, document: &Document<'_>) -> Vec<Fit<'s>> {
        let mut fits = self.fits(catalog, self.releases(catalog, false), document);
        if fits.iter().any(Fit::is_exact) {
            fits.retain(Fit::is_exact);
        } else if fits.iter().all(|fit| !fit.is_valid) {
            // An old program may have gone on writing.
            let retired = self.fits(catalog, self.releases(catalog, true), document);
            fits.splice(..0, retired.into_iter().filter(|fit| fit.is_valid));
        }
        fits
    }

    /// `None` where there is no reason to think the tag stale.
    fn despite_tag<'s>(
        &'s self,
        catalog: &'s Catalog,
        document: &Document<'_>,
        named: Version,
    ) -> Option<Vec<Fit<'s>>> {
        let own = catalog.history().release(&self.stage(named)?.release.name, named)?;
        let is_retired = catalog.is_retired(&own.name, named);
        let end = self.end_of(named);
        let mut later = self.releases(catalog, false).filter(|it| it.version > end).peekable();
        later.peek().filter(|_| self.tags_may_be_stale || is_retired)?;
        let mut fits = self.fits(catalog, std::iter::once(own).chain(later), document);
        let own = fits.remove(0);
        fits.retain(Fit::is_exact);
        if fits.is_empty() || (own.is_exact() && !is_retired) {
            return None;
        }
        if own.is_exact() || !is_retired {
            fits.insert(0, own);
        }
        Some(fits)
    }

    fn fits<'s>(
        &self,
        catalog: &Catalog,
        releases: impl Iterator<Item = &'s Release>,
        document: &Document<'_>,
    ) -> Vec<Fit<'s>> {
        let mut fits = catalog.fits(&Vec::from_iter(releases), document);
        for Fit { release, foreign, .. } in &mut fits {
            let known = self.stage(release.version).map_or(&[][..], |stage| &stage.fields);
            foreign.retain(|field| !known.iter().any(|known| is_within(known, field)));
        }
        fits
    }
}
