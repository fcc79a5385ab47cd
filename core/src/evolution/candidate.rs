//! The publishing rule, applied to one schema.

use std::sync::Arc;

use ahash::AHashMap;
use serde_json::Value;

use super::{Conflict, Decision, DraftError, Impacts, Review, reasons};
use crate::compat::{self, Answer, Bump, Change, Direction, Policy, Report, Rule, Verdict};
use crate::json::pointer;
use crate::schema::graph::Graph;
use crate::schema::{Schema, SchemaError};
use crate::set::{self, Catalog, History, OPTIONS, Release, SchemaSet};
use crate::validate::Validator;
use crate::version::Version;

/// Whether a schema may, or must, start a new major version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Major {
    Forbidden,
    /// For a dependent, whose own policy decides.
    Allowed,
    Requested,
}

/// A schema that a publish would give a new version, compared with the versions it has.
pub(super) struct Candidate {
    pub name: String,
    pub schema: Schema,
    pub graph: Graph,
    pub validator: Arc<Validator>,
    major: Major,
    policy: Policy,
    current: Option<Version>,
    report: Report,
    /// Those that are not strictly compatible in both directions, newest first.
    earlier: Vec<Conflict>,
}

impl Candidate {
    /// A schema as its author gives it, among the others of the `next` set.
    pub fn of_draft(
        catalog: &Catalog,
        name: &str,
        draft: Schema,
        next: &SchemaSet,
        major: Major,
    ) -> Result<Self, DraftError> {
        if catalog.history().latest(name).is_none() {
            set::check_name(name)?;
        }
        if !draft.value().is_object() {
            let cause = "a published schema is a JSON object, as its title holds the version";
            return Err(SchemaError::at(&draft, "", cause.to_owned()).into());
        }
        let draft = draft.with_resources(next.resources());
        draft.require_distinct_references()?;
        let candidate = Self::new(catalog, name, draft, major)?;
        crate::relations::check_targets(&candidate.schema, &candidate.graph)?;
        Ok(candidate)
    }

    pub fn new(
        catalog: &Catalog,
        name: &str,
        schema: Schema,
        major: Major,
    ) -> Result<Self, SchemaError> {
        let (validator, graph) = Validator::with_graph(&schema, OPTIONS)?;
        let policy = catalog.settings().policy(name);
        let latest = catalog.history().latest(name);
        let mut report = match latest {
            Some(latest) => compare(catalog, latest, &schema, policy),
            None => Report { lint: compat::lint(&schema, OPTIONS)?, ..uniform(Verdict::Yes, None) },
        };
        let current = latest.map(|latest| latest.version);
        // A draft that accepts the same documents as the current version breaks nothing anew.
        let guarded = current.filter(|_| report.bump != Bump::Patch && policy != Policy::None);
        let earlier: Vec<_> = (catalog.history().releases(name).rev())
            .filter(|Release { version, .. }| {
                guarded.is_some_and(|own| own.major == version.major && own != *version)
            })
            .map(|old| Conflict {
                version: old.version,
                report: compare(catalog, old, &schema, policy),
            })
            .filter(|conflict| conflict.report.bump != Bump::Patch)
            .collect();
        earlier.iter().for_each(|old| adopt_renames(&mut report, &old.report));
        let (name, validator) = (name.to_owned(), Arc::new(validator));
        Ok(Self { name, schema, graph, validator, major, policy, current, report, earlier })
    }

    /// The changes that remove a field of the current version for another.
    pub fn renames(&self) -> impl Iterator<Item = &Change> {
        self.report.changes.iter().filter(|change| change.to.is_some())
    }

    /// Decides as far as the schemas and, once scanned, the stored documents allow.
    pub fn review(&self, history: &History, impacts: Option<&Impacts>) -> Review {
        let impact = impacts.and_then(|impacts| impacts.get(&self.name));
        let collides = impact.is_some_and(|impact| impact.affected > 0);
        let breaks_readers = |report: &Report| {
            self.policy.guards(Direction::NewInOld) && report.new_in_old.declared != Verdict::Yes
        };
        let unproved = |report: &Report| {
            self.policy.guards(Direction::OldInNew) && report.old_in_new.verdict != Verdict::Yes
        };
        let compared = || {
            let earlier = self.earlier.iter().map(|old| (old.version, &old.report));
            self.current.map(|version| (version, &self.report)).into_iter().chain(earlier)
        };

        let mut reasons = Vec::new();
        if let Some((version, report)) = compared().find(|(_, report)| breaks_readers(report)) {
            reasons.push(reasons::readers(&self.name, version, report));
        }
        // A scan reads documents as JSON, so it cannot settle what JSON does not show.
        let unscannable = |report: &Report| unproved(report) && report.old_in_new.is_beyond_json();
        if let Some((version, report)) = compared().find(|(_, report)| unscannable(report)) {
            reasons.push(reasons::unscannable(&self.name, version, report));
        }
        let rests_on_scan = compared().any(|(_, report)| unproved(report));
        if let Some(impact) = impact.filter(|_| rests_on_scan && collides) {
            reasons.push(reasons::documents(&self.name, impact));
        }
        reasons.extend(impact.and_then(|impact| reasons::renames(&self.name, impact)));
        let has_renames = self.renames().next().is_some();
        if let Some(impact) = impact.filter(|impact| impact.is_blind()) {
            // Any untagged document may be of this schema, so it takes both signs to pass.
            let declared = compared().all(|(_, report)| report.old_in_new.declared == Verdict::Yes);
            if (rests_on_scan && (!declared || impact.untagged_affected > 0)) || has_renames {
                reasons.push(reasons::untagged(&self.name, impact));
            }
        }

        let least = match self.report.bump {
            _ if !reasons.is_empty() || self.current.is_none() => Bump::Major,
            Bump::Patch => Bump::Patch,
            _ => Bump::Minor,
        };
        let step = if self.major == Major::Requested { Bump::Major } else { least };
        let pending = (rests_on_scan || has_renames) && impact.is_none();
        let decision = if !reasons.is_empty() && self.major == Major::Forbidden {
            Decision::Refused
        } else {
            reasons.clear();
            if pending && step != Bump::Major { Decision::NeedsScan } else { Decision::Passes }
        };
        let fails = |old: &&Conflict| {
            let declared_break = old.report.old_in_new.declared != Verdict::Yes;
            breaks_readers(&old.report) || (unproved(&old.report) && collides && declared_break)
        };
        // Until the scan, the bump is what the two schemas alone give, as it is offline.
        let bump = if pending { least.max(self.report.bump) } else { least };
        Review {
            report: Report { bump, ..self.report.clone() },
            name: self.name.clone(),
            policy: self.policy,
            current: self.current,
            version: self.number(history, step),
            decision,
            reasons,
            earlier: self.earlier.iter().filter(fails).cloned().collect(),
            dependents: Vec::new(),
            impact: impact.cloned(),
        }
    }

    pub fn number(&self, history: &History, step: Bump) -> Version {
        let titled = Version::of(self.schema.value());
        let Some(current) = self.current else { return titled.unwrap_or(Version::FIRST) };
        // Another program may have stepped back, and a number is never given twice.
        let taken = history.releases(&self.name).map(|release| release.version);
        let highest = taken.filter(|taken| step == Bump::Major || taken.major == current.major);
        let computed = highest.max().unwrap_or(current).next(step);
        let permitted = |titled: &Version| step == Bump::Major || titled.major == computed.major;
        titled.filter(permitted).map_or(computed, |titled| titled.max(computed))
    }
}

/// A rename in two steps, the new name first, shows only against a version from before both. Over
/// so many changes, nothing but a like name is a sign of one.
fn adopt_renames(report: &mut Report, earlier: &Report) {
    let removed =
        report.changes.iter_mut().filter(|it| it.id.ends_with("field-removed") && it.to.is_none());
    let renames = earlier.changes.iter().filter(|change| change.to.is_some());
    let renames: AHashMap<_, _> = renames.map(|change| (&change.path, change)).collect();
    for change in removed {
        let Some(Change { to: Some(to), dropped_in, advice, .. }) = renames.get(&change.path)
        else {
            continue;
        };
        let [old, new] =
            [&change.path, to].map(|path| pointer::segments(path).last().unwrap_or_default());
        if compat::are_like_names([&old, &new]) {
            (change.to, change.dropped_in, change.advice) =
                (Some(to.clone()), dropped_in.clone(), advice.clone());
        }
    }
}

fn compare(catalog: &Catalog, old: &Release, new: &Schema, policy: Policy) -> Report {
    let rule = Rule { policy, strict: false };
    compat::check_for(catalog.has_bson_types, &old.schema(), new, OPTIONS, rule)
        .unwrap_or_else(|error| uniform(Verdict::Unknown, Some(error.to_string())))
}

fn uniform(verdict: Verdict, reason: Option<String>) -> Report {
    let answer = Answer { verdict, declared: verdict, witness: None, reason, place: None };
    let (changes, lint) = Default::default();
    Report { old_in_new: answer.clone(), new_in_old: answer, changes, bump: Bump::Major, lint }
}

/// A new title goes first, or just after `$schema`; an existing one keeps its place.
pub(super) fn with_title(schema: &Value, title: Option<Value>) -> Value {
    let mut members = schema.as_object().cloned().unwrap_or_default();
    let after_dialect = members.keys().position(|name| name == "$schema").map(|index| index + 1);
    match title {
        Some(title) if members.contains_key("title") => members.insert("title".into(), title),
        Some(title) => members.shift_insert(after_dialect.unwrap_or(0), "title".into(), title),
        None => members.shift_remove("title"),
    };
    members.into()
}
