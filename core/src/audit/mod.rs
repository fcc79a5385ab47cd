//! Holds documents to the versions they name, and tallies the results into reports that add up.

mod baseline;
mod findings;
pub(crate) mod groups;
mod history;
pub mod metrics;
mod outline;
mod report;

pub use baseline::{BaselineError, Regression};
pub use findings::{Cause, Finding, Problem};
pub use groups::{Group, MAX_GROUPS};
use groups::{GroupKey, Groups, Rejection};
pub use history::{AuditHistory, Summary};
pub(crate) use outline::Outline;
pub use report::{AuditReport, Estimate, KeyRange, MergeError, NoSuchKind, Scope, VersionUse};

use crate::json::Document;
use crate::select::Filter;
use crate::set::{Catalog, Release, Tags, Unresolved};
use crate::validate::{Issue, Validator};
use crate::version::Version;

/// One document that fails, for listing them all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failing {
    pub key: String,
    /// What it was held to, or named in vain.
    pub schema: Option<String>,
    pub version: Option<String>,
    pub issues: Vec<Issue>,
}

/// Whether each failing document is wanted with its issues, or only the counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Counts,
    Documents,
}

/// The findings for one batch of documents.
pub struct Tally<'c> {
    catalog: &'c Catalog,
    only: &'c Filter,
    detail: Detail,
    /// The schema for every document, whatever it names.
    sole: Option<&'c str>,
    /// Sorted by their tags.
    in_use: Vec<InUse<'c>>,
    found: Found,
}

#[derive(Default)]
struct Found {
    failures: Groups,
    undeclared: Groups,
    unknown_versions: Groups,
    untagged_kinds: Groups,
    ambiguous: Groups,
    report: AuditReport,
    failing: Vec<Failing>,
}

/// A version, resolved once for all the documents that name it in the same way.
struct InUse<'c> {
    version_tag: Option<String>,
    /// The version that their content tells, where the tag does not settle it.
    told: Option<Version>,
    /// The version they count under, which is a retired one if they name that.
    counted: Version,
    release: &'c Release,
    validator: &'c Validator,
    outline: &'c Outline,
    valid: u64,
    invalid: u64,
}

impl<'c> Tally<'c> {
    pub fn new(catalog: &'c Catalog, only: &'c Filter, detail: Detail) -> Self {
        Self { catalog, only, detail, sole: None, in_use: Vec::new(), found: Found::default() }
    }

    /// Holds every document to the current version of this schema, if one is given.
    #[must_use]
    pub fn holding_to(self, sole: Option<&'c str>) -> Self {
        Self { sole, ..self }
    }

    pub fn examine(&mut self, key: &str, document: &Document<'_>) {
        let (mut tags, settings) = (self.catalog.tags(document), self.catalog.settings());
        if !self.only.passes(&tags, settings) {
            return;
        }
        self.found.report.scanned += 1;
        if let Some(name) = self.sole {
            (tags.schema, tags.version) = (Some(name.into()), None);
        }
        let Some(name) = tags.schema_name(settings) else {
            self.found.report.untagged += 1;
            let cause = GroupKey { kind: tags.kind.as_deref(), ..GroupKey::default() };
            return self.found.untagged_kinds.count(cause, key, || None);
        };
        let told = self.catalog.tell(&tags, document);
        if told.as_ref().is_some_and(|told| told.is_ambiguous) {
            let cause = GroupKey { schema: Some(name), ..GroupKey::default() };
            self.found.ambiguous.count(cause, key, || None);
        }
        match self.resolve(name, &tags, told.map(|told| told.release)) {
            Ok(index) => self.validate(index, key, document),
            Err(unresolved) => self.unknown(key, name, tags.version.as_deref(), &unresolved),
        }
    }

    /// A report to [add](AuditReport::add) to another, and the documents that failed.
    pub fn finish(self) -> (AuditReport, Vec<Failing>) {
        let versions =
            self.in_use.into_iter().map(|InUse { release, counted, valid, invalid, .. }| {
                VersionUse { schema: release.name.to_string(), version: counted, valid, invalid }
            });
        let report = AuditReport {
            versions: versions.collect(),
            failures: self.found.failures.into_list(),
            undeclared: self.found.undeclared.into_list(),
            unknown_versions: self.found.unknown_versions.into_list(),
            untagged_kinds: self.found.untagged_kinds.into_list(),
            ambiguous: self.found.ambiguous.into_list(),
            ..self.found.report
        };
        (report, self.found.failing)
    }

    fn resolve(
        &mut self,
        name: &str,
        tags: &Tags<'_>,
        by_content: Option<&'c Release>,
    ) -> Result<usize, Unresolved> {
        let (version, told) = (tags.version.as_deref(), by_content.map(|it| it.version));
        let found = (self.in_use).binary_search_by(|own| {
            (&*own.release.name, own.version_tag.as_deref(), own.told).cmp(&(name, version, told))
        });
        found.or_else(|index| {
            let named = self.catalog.release(name, version)?;
            let release = by_content.unwrap_or(named);
            let counted = if version.is_some() { named.version } else { release.version };
            let (validator, outline) =
                (self.catalog.validator(release)?, self.catalog.outline(release)?);
            let (version_tag, valid, invalid) = (version.map(str::to_owned), 0, 0);
            let new =
                InUse { version_tag, told, counted, release, validator, outline, valid, invalid };
            self.in_use.insert(index, new);
            Ok(index)
        })
    }

    fn validate(&mut self, index: usize, key: &str, document: &Document<'_>) {
        let own = &mut self.in_use[index];
        let name = &*own.release.name;
        own.outline.undeclared(document, &self.catalog.settings().kind_field, |field| {
            let cause = GroupKey { schema: Some(name), field: Some(field), ..GroupKey::default() };
            self.found.undeclared.count(cause, key, || None);
        });
        if own.validator.accepts(document) {
            own.valid += 1;
            self.found.report.valid += 1;
            return;
        }
        own.invalid += 1;
        self.found.report.invalid += 1;
        let rejection =
            Rejection { key, schema: name, validator: own.validator, outline: own.outline };
        if let Some(issues) = self.found.failures.explain(rejection, document, self.detail) {
            let (schema, version) = (Some(name.to_owned()), Some(own.release.version.to_string()));
            self.found.failing.push(Failing { key: key.to_owned(), schema, version, issues });
        }
    }

    /// Counts as invalid. It may be of any kind, so no filter excuses it.
    pub fn unreadable(&mut self, key: &str, message: String) {
        self.found.report.scanned += 1;
        self.found.report.invalid += 1;
        let cause = GroupKey { field: Some(""), keyword: Some("syntax"), ..GroupKey::default() };
        self.found.failures.count(cause, key, || Some(message.clone()));
        self.list(key, cause, "syntax", || message);
    }

    fn unknown(&mut self, key: &str, name: &str, version: Option<&str>, why: &Unresolved) {
        self.found.report.unknown += 1;
        let cause = GroupKey { schema: Some(name), version, ..GroupKey::default() };
        self.found.unknown_versions.count(cause, key, || Some(why.to_string()));
        self.list(key, cause, "unknown", || why.to_string());
    }

    /// Lists a document that fails as a whole.
    fn list(
        &mut self,
        key: &str,
        cause: GroupKey<'_>,
        keyword: &str,
        why: impl FnOnce() -> String,
    ) {
        if self.detail == Detail::Documents {
            let [schema, version] = [cause.schema, cause.version].map(|tag| tag.map(str::to_owned));
            let issues = vec![Issue { path: Vec::new(), keyword: keyword.into(), message: why() }];
            self.found.failing.push(Failing { key: key.to_owned(), schema, version, issues });
        }
    }
}
