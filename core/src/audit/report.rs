//! What an audit found, and how the findings of several add up.

use serde::{Deserialize, Serialize};

use super::groups::{self, Group};
use crate::relations::ReferenceReport;
use crate::select::{Filter, Sample, Split};
use crate::set::Catalog;
use crate::version::Version;

/// `scanned` is the sum of `valid`, `invalid`, `untagged` and `unknown`. Lists of groups have the
/// commonest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AuditReport {
    /// Whether everything in `scope` was read.
    pub complete: bool,
    pub scanned: u64,
    pub valid: u64,
    pub invalid: u64,
    /// Documents that name no schema, and whose kind is mapped to none.
    pub untagged: u64,
    /// Documents that name a schema or version the bucket lacks, or one that is itself invalid.
    pub unknown: u64,
    /// CouchDB documents with conflicting revisions, of which only the winner was checked.
    #[serde(default)]
    pub conflicted: u64,
    /// Couchbase values that are not JSON objects, such as counters. They are not `scanned`.
    #[serde(default)]
    pub skipped: u64,
    #[serde(flatten)]
    pub relations: ReferenceReport,
    /// By schema, then version.
    pub versions: Vec<VersionUse>,
    /// By `schema`, `field` and `keyword`.
    pub failures: Vec<Group>,
    /// By `schema` and `field`: fields that a document's own version does not declare.
    pub undeclared: Vec<Group>,
    /// By `schema` and `version`.
    pub unknown_versions: Vec<Group>,
    /// By `kind`, which is absent for documents without one.
    pub untagged_kinds: Vec<Group>,
    /// By `schema`: documents that name no version and fit several major versions equally well.
    /// `versions` counts them under the newest of those.
    #[serde(default)]
    pub ambiguous: Vec<Group>,
    /// If no document was held to any schema, the likely cause. Such an audit does not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<String>,
    /// Whether a list had over 1,000 groups. Rare ones are then missing or counted too low.
    pub truncated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    pub scope: Scope,
    /// The keys that an unfinished audit has yet to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remaining: Vec<KeyRange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct VersionUse {
    pub schema: String,
    pub version: Version,
    pub valid: u64,
    pub invalid: u64,
}

/// The documents that an audit is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Scope {
    pub bucket: String,
    pub only: Filter,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub split: Option<Split>,
}

/// Keys in the store's own order. An absent bound is open.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct KeyRange {
    pub start: Option<String>,
    /// Whether `start` itself has been read.
    pub started: bool,
    /// The first key that is left out.
    pub end: Option<String>,
}

/// The share of all documents that are invalid or unknown, judging by a sample.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Estimate {
    pub rate: f64,
    /// The 95% confidence interval.
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("only the reports of splits can be merged")]
    NotSplit,
    #[error("the reports differ in bucket, kinds, schemas or number of splits")]
    Unrelated,
    #[error("the split {0} is there twice")]
    Repeated(Split),
    #[error("the split {0} is missing")]
    Missing(Split),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("no document is of the kind {0}")]
pub struct NoSuchKind(String);

impl AuditReport {
    pub fn failed(&self) -> u64 {
        self.invalid.saturating_add(self.unknown)
    }

    pub fn passes(&self) -> bool {
        self.failed() == 0 && self.relations.is_clean() && self.unchecked.is_none()
    }

    /// Refuses a whole audit of kinds that no document has, as a misspelt one would pass any audit.
    pub fn check_kinds(&self) -> Result<(), NoSuchKind> {
        let Scope { only, sample, split, .. } = &self.scope;
        if self.scanned == 0 && !only.kinds.is_empty() && sample.is_none() && split.is_none() {
            return Err(NoSuchKind(only.kinds.join(" or ")));
        }
        Ok(())
    }

    /// Whether any document was held to a schema, or named one in vain.
    pub fn has_checked(&self) -> bool {
        self.scanned > self.untagged
    }

    /// One split may well get no documents, so only the sum of all is judged.
    fn why_unchecked(&self, catalog: Option<&Catalog>) -> Option<String> {
        if self.has_checked() || self.scope.split.is_some() {
            return None;
        }
        let Scope { only, sample, .. } = &self.scope;
        let kind_field = catalog.map_or_else(
            || "kind field".to_owned(),
            |catalog| format!("kind field {:?}", catalog.settings().kind_field),
        );
        let among = if sample.is_some() { " in the sample" } else { "" };
        let kind = self.untagged_kinds.iter().find_map(|group| group.kind.as_deref());
        let cause = if self.scanned == 0 && only.is_empty() {
            "the bucket has no documents".to_owned()
        } else if catalog.is_some_and(|catalog| catalog.history().set().names().next().is_none()) {
            "the bucket has no schemas; publish one, or adopt its documents".to_owned()
        } else if self.scanned == 0 && only.schemas.is_empty() {
            format!("no document{among} is of the kind {}", only.kinds.join(" or "))
        } else if self.scanned == 0 {
            let of_kinds = if only.kinds.is_empty() { "" } else { " of those kinds" };
            format!(
                "no document{among}{of_kinds} names the schema {}, or has a {kind_field} that \
                 the settings map to it",
                only.schemas.join(" or ")
            )
        } else if let Some(kind) = kind {
            format!(
                "no document{among} names a schema, and the settings map none of their kinds, \
                 such as {kind:?}; map it to a schema"
            )
        } else {
            format!(
                "no document{among} names a schema or has the {kind_field}; set another \
                 kind field, or map the kind * to one schema for them all"
            )
        };
        Some(format!("nothing was checked: {cause}"))
    }

    /// Adds the findings for other documents.
    pub fn add(&mut self, other: Self) {
        for (total, more) in [
            (&mut self.scanned, other.scanned),
            (&mut self.valid, other.valid),
            (&mut self.invalid, other.invalid),
            (&mut self.untagged, other.untagged),
            (&mut self.unknown, other.unknown),
            (&mut self.conflicted, other.conflicted),
            (&mut self.skipped, other.skipped),
        ] {
            *total = total.saturating_add(more);
        }
        self.relations.merge(other.relations);
        for more in other.versions {
            let wanted = (&more.schema, more.version);
            match self.versions.binary_search_by(|own| (&own.schema, own.version).cmp(&wanted)) {
                Ok(index) => {
                    let own = &mut self.versions[index];
                    own.valid = own.valid.saturating_add(more.valid);
                    own.invalid = own.invalid.saturating_add(more.invalid);
                }
                Err(index) => self.versions.insert(index, more),
            }
        }
        self.truncated |= other.truncated
            | groups::merge(&mut self.failures, other.failures)
            | groups::merge(&mut self.undeclared, other.undeclared)
            | groups::merge(&mut self.unknown_versions, other.unknown_versions)
            | groups::merge(&mut self.untagged_kinds, other.untagged_kinds)
            | groups::merge(&mut self.ambiguous, other.ambiguous);
    }

    /// Records that nothing is left to read.
    pub fn finish(&mut self, catalog: &Catalog) {
        self.complete = true;
        self.unchecked = self.why_unchecked(Some(catalog));
        self.estimate = (self.scope.sample.is_some() && self.scanned > 0)
            .then(|| Estimate::wilson(self.failed() as f64, self.scanned as f64));
    }

    /// One report from those of all the splits of an audit. It is complete if they all are.
    pub fn merge(mut parts: Vec<Self>) -> Result<Self, MergeError> {
        parts.sort_by_key(|part| part.scope.split);
        let first = parts.first().ok_or(MergeError::NotSplit)?.scope.clone();
        let of = first.split.ok_or(MergeError::NotSplit)?.of;
        let mut whole =
            Self { complete: true, scope: Scope { split: None, ..first }, ..Self::default() };
        let mut numbers = 1..=of;
        for mut part in parts {
            let split = part.scope.split.take().ok_or(MergeError::NotSplit)?;
            if split.of != of || part.scope != whole.scope {
                return Err(MergeError::Unrelated);
            }
            match numbers.next() {
                Some(number) if number == split.number => whole.complete &= part.complete,
                Some(number) if number < split.number => {
                    return Err(MergeError::Missing(Split { number, of }));
                }
                _ => return Err(MergeError::Repeated(split)),
            }
            whole.add(part);
        }
        whole.unchecked = whole.why_unchecked(None).filter(|_| whole.complete);
        numbers.next().map_or(Ok(whole), |number| Err(MergeError::Missing(Split { number, of })))
    }
}

impl Estimate {
    /// Wilson's score interval, which stays sound when few or none of a sample fail.
    fn wilson(failed: f64, size: f64) -> Self {
        const Z: f64 = 1.959_964;
        let (rate, widened) = (failed / size, size + Z * Z);
        let centre = (failed + Z * Z / 2.0) / widened;
        let margin = Z * (failed * (1.0 - rate) + Z * Z / 4.0).sqrt() / widened;
        Self {
            rate,
            low: (centre - margin).clamp(0.0, rate),
            high: (centre + margin).clamp(rate, 1.0),
        }
    }
}
