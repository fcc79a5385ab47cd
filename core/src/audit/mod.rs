//! Holds documents to the versions they name, and tallies the results into reports that add up.

pub(crate) mod groups;
mod outline;
mod report;

use groups::{Cause, Groups};
pub use groups::{Group, MAX_GROUPS};
pub(crate) use outline::Outline;
pub use report::{AuditReport, Estimate, KeyRange, MergeError, Scope, VersionUse};

use crate::json::Document;
use crate::select::Filter;
use crate::set::{Catalog, Release, Tags, Unresolved};
use crate::validate::{Issue, Messages, Validator};

/// One document that fails, for listing them all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failing {
    pub key: String,
    /// What it was held to, or named in vain.
    pub schema: Option<String>,
    pub version: Option<String>,
    pub issues: Vec<Issue>,
}

/// The findings for one batch of documents.
pub struct Tally<'c> {
    catalog: &'c Catalog,
    only: &'c Filter,
    /// Sorted by their tags.
    in_use: Vec<InUse<'c>>,
    failures: Groups,
    undeclared: Groups,
    unknown_versions: Groups,
    untagged_kinds: Groups,
    report: AuditReport,
    failing: Vec<Failing>,
}

/// A version, resolved once for all the documents that name it in the same way.
struct InUse<'c> {
    version_tag: Option<String>,
    release: &'c Release,
    validator: &'c Validator,
    outline: &'c Outline,
    valid: u64,
    invalid: u64,
}

impl<'c> Tally<'c> {
    pub fn new(catalog: &'c Catalog, only: &'c Filter) -> Self {
        let (in_use, failures, undeclared, unknown_versions, untagged_kinds, report, failing) =
            Default::default();
        Self {
            catalog,
            only,
            in_use,
            failures,
            undeclared,
            unknown_versions,
            untagged_kinds,
            report,
            failing,
        }
    }

    pub fn examine(&mut self, key: &str, document: &Document<'_>) {
        let (tags, settings) = (self.catalog.tags(document), self.catalog.settings());
        if !self.only.passes(&tags, settings) {
            return;
        }
        self.report.scanned += 1;
        let Some(name) = tags.schema_name(settings) else {
            self.report.untagged += 1;
            let cause = Cause { kind: tags.kind.as_deref(), ..Cause::default() };
            return self.untagged_kinds.count(cause, key, None);
        };
        match self.resolve(name, &tags) {
            Ok(index) => self.validate(index, key, document),
            Err(unresolved) => self.unknown(key, name, tags.version.as_deref(), &unresolved),
        }
    }

    /// A report to [add](AuditReport::add) to another, and every document that failed.
    pub fn finish(self) -> (AuditReport, Vec<Failing>) {
        let versions =
            self.in_use.into_iter().map(|InUse { release, valid, invalid, .. }| VersionUse {
                schema: release.name.to_string(),
                version: release.version,
                valid,
                invalid,
            });
        let report = AuditReport {
            versions: versions.collect(),
            failures: self.failures.into_list(),
            undeclared: self.undeclared.into_list(),
            unknown_versions: self.unknown_versions.into_list(),
            untagged_kinds: self.untagged_kinds.into_list(),
            ..self.report
        };
        (report, self.failing)
    }

    fn resolve(&mut self, name: &str, tags: &Tags<'_>) -> Result<usize, Unresolved> {
        let version = tags.version.as_deref();
        let found = (self.in_use).binary_search_by(|own| {
            (&*own.release.name, own.version_tag.as_deref()).cmp(&(name, version))
        });
        found.or_else(|index| {
            let release = self.catalog.release(name, version)?;
            let (validator, outline) =
                (self.catalog.validator(release)?, self.catalog.outline(release)?);
            let version_tag = version.map(str::to_owned);
            let new = InUse { version_tag, release, validator, outline, valid: 0, invalid: 0 };
            self.in_use.insert(index, new);
            Ok(index)
        })
    }

    fn validate(&mut self, index: usize, key: &str, document: &Document<'_>) {
        let own = &mut self.in_use[index];
        let name = &*own.release.name;
        own.outline.undeclared(document, &self.catalog.settings().kind_field, |field| {
            let cause = Cause { schema: Some(name), field: Some(field), ..Cause::default() };
            self.undeclared.count(cause, key, None);
        });
        if own.validator.accepts(document) {
            own.valid += 1;
            self.report.valid += 1;
            return;
        }
        own.invalid += 1;
        self.report.invalid += 1;
        let issues = own.validator.explain(document, &Messages::default());
        let (schema, version) = (Some(name.to_owned()), Some(own.release.version.to_string()));
        let failing = Failing { key: key.to_owned(), schema, version, issues };
        failing.count_in(&mut self.failures, own.outline);
        self.failing.push(failing);
    }

    /// Counts as invalid. It may be of any kind, so no filter excuses it.
    pub fn unreadable(&mut self, key: &str, message: String) {
        self.report.scanned += 1;
        self.report.invalid += 1;
        let issues = about_whole("syntax", message);
        let failing = Failing { key: key.to_owned(), schema: None, version: None, issues };
        failing.count_in(&mut self.failures, &Outline::default());
        self.failing.push(failing);
    }

    fn unknown(&mut self, key: &str, name: &str, version: Option<&str>, why: &Unresolved) {
        self.report.unknown += 1;
        let (schema, message) = (Some(name), why.to_string());
        let cause = Cause { schema, version, ..Cause::default() };
        self.unknown_versions.count(cause, key, Some(&message));
        let [schema, version] = [schema, version].map(|tag| tag.map(str::to_owned));
        let issues = about_whole("unknown", message);
        self.failing.push(Failing { key: key.to_owned(), schema, version, issues });
    }
}

impl Failing {
    pub(crate) fn count_in(&self, groups: &mut Groups, outline: &Outline) {
        for Issue { path, keyword, message } in &self.issues {
            let (schema, field) = (self.schema.as_deref(), outline.field(path));
            let cause =
                Cause { schema, field: Some(&field), keyword: Some(keyword), ..Cause::default() };
            groups.count(cause, &self.key, Some(message));
        }
    }
}

fn about_whole(keyword: &str, message: String) -> Vec<Issue> {
    vec![Issue { path: Vec::new(), keyword: keyword.to_owned(), message }]
}
