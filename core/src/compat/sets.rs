//! Compares what two files or folders hold: one schema each, or whole sets, name by name.

use std::sync::Arc;

use indexmap::IndexMap;
use referencing::uri::pointer_reference;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Bump, CheckError, Direction, Lint, Place, Policy, Report, Rule, Verdict, check, lint};
use crate::schema::file::{Contents, NoFiles, SchemaFile, Schemas};
use crate::schema::{Options, Schema, SchemaError, Spans};
use crate::version::raises_major;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Comparison {
    One(Box<Report>),
    Sets(SetReport),
}

impl Comparison {
    /// Whether the policy passes.
    pub fn verdict(&self, rule: Rule) -> Verdict {
        match self {
            Self::One(report) => report.verdict(rule),
            Self::Sets(report) => report.verdict,
        }
    }
}

/// `R` is what is known of each schema.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetReport<R = Report> {
    /// Those in both sets. A change to a shared schema shows in each that refers to it.
    pub schemas: IndexMap<String, R>,
    /// Those only in the new set, with their lint.
    pub added: IndexMap<String, Vec<Lint>>,
    pub removed: Vec<String>,
    /// Those whose title raises the major version, and that may therefore break.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub raised: Vec<String>,
    /// The largest step that any schema needs.
    pub bump: Bump,
    /// Whether the policy passes for all of them.
    pub verdict: Verdict,
}

impl<R> SetReport<R> {
    pub(crate) fn new() -> Self {
        let (schemas, added, removed, raised) = Default::default();
        Self { schemas, added, removed, raised, bump: Bump::Patch, verdict: Verdict::Yes }
    }

    pub(crate) fn keep(&mut self, name: &str, report: R, bump: Bump, verdict: Verdict) {
        self.schemas.insert(name.to_owned(), report);
        self.count(bump, verdict);
    }

    pub(crate) fn raise(&mut self, name: &str, report: R) {
        self.raised.push(name.to_owned());
        self.keep(name, report, Bump::Major, Verdict::Yes);
    }

    pub(crate) fn add(&mut self, name: &str, lint: Vec<Lint>) {
        self.added.insert(name.to_owned(), lint);
        self.count(Bump::Minor, Verdict::Yes);
    }

    /// The documents of a removed schema have nothing left to match.
    pub(crate) fn remove(&mut self, name: &str, policy: Policy) {
        self.removed.push(name.to_owned());
        match policy.guards(Direction::OldInNew) {
            true => self.count(Bump::Major, Verdict::No),
            false => self.count(Bump::Minor, Verdict::Yes),
        }
    }

    fn count(&mut self, bump: Bump, verdict: Verdict) {
        (self.bump, self.verdict) = (self.bump.max(bump), self.verdict.max(verdict));
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {error}")]
pub struct SetError<E = CheckError> {
    /// Empty for a lone schema.
    pub name: String,
    pub error: E,
}

/// Compares two files' texts, as `docschema check` compares two files.
pub fn compare_texts(
    old: &str,
    new: &str,
    options: Options,
    rule: Rule,
) -> Result<Comparison, CheckError> {
    let read = |text: &str| {
        let file = Arc::new(SchemaFile::parse("", text.as_bytes())?);
        file.contents("", &NoFiles).map_err(|fault| fault.error)
    };
    let (old, new) = (read(old).map_err(CheckError::Old)?, read(new).map_err(CheckError::New)?);
    compare(&old, &new, options, rule).map_err(SetError::flatten)
}

impl SetError {
    /// The error with the schema's name in its cause.
    pub fn flatten(mut self) -> CheckError {
        let (CheckError::Old(error) | CheckError::New(error)) = &mut self.error;
        if !self.name.is_empty() {
            error.cause = format!("{}: {}", self.name, error.cause);
        }
        self.error
    }
}

/// The places in the reports name the files that hold them.
pub fn compare(
    old: &Contents,
    new: &Contents,
    options: Options,
    rule: Rule,
) -> Result<Comparison, SetError> {
    let unnamed = |error| SetError { name: String::new(), error };
    let unlike = |other| {
        let cause = format!("this is one schema, but the {other} one is a set of schemas");
        SchemaError { pointer: String::new(), position: None, cause }
    };
    match (old, new) {
        (Contents::One(old), Contents::One(new)) => {
            let mut report = check(old, new, options, rule).map_err(unnamed)?;
            let (spans, none) = (Spans::default(), Schemas::new());
            trace_report(&mut report, &spans, [(old, &none), (new, &none)]);
            Ok(Comparison::One(Box::new(report)))
        }
        (Contents::Set(old), Contents::Set(new)) => {
            check_sets(old, new, options, rule).map(Comparison::Sets)
        }
        (Contents::One(_), _) => Err(unnamed(CheckError::Old(unlike("new")))),
        (_, Contents::One(_)) => Err(unnamed(CheckError::New(unlike("old")))),
    }
}

pub fn check_sets(
    old: &Schemas,
    new: &Schemas,
    options: Options,
    rule: Rule,
) -> Result<SetReport, SetError> {
    let mut set = SetReport::new();
    // Many schemas may lie in one large file, so their places are found here, with one index of it.
    let (spans, mut warned) = (Spans::default(), ahash::AHashSet::new());
    let mut is_fresh = |schema: &Schema, Lint { id, place, .. }: &Lint| {
        let own = || schema.origins().first().map(|origin| origin.name());
        let holder = place.document.clone().or_else(own);
        holder.is_none_or(|holder| warned.insert((holder, place.pointer.clone(), id.clone())))
    };
    for (name, schema) in new {
        let failed = |mut error| {
            let (schema, fault) = match &mut error {
                CheckError::Old(fault) => (&old[name], fault),
                CheckError::New(fault) => (schema, fault),
            };
            fault.position = spans.of(schema, &fault.pointer).map(|span| span.start);
            SetError { name: name.clone(), error }
        };
        if let Some(earlier) = old.get(name) {
            let report =
                check(&earlier.without_origins(), &schema.without_origins(), options, rule);
            let mut report = report.map_err(failed)?;
            trace_report(&mut report, &spans, [(earlier, old), (schema, new)]);
            report.lint.retain(|lint| is_fresh(schema, lint));
            let (bump, verdict) = (report.bump, report.verdict(rule));
            match raises_major(earlier.value(), schema.value()) {
                true => set.raise(name, report),
                false => set.keep(name, report, bump, verdict),
            }
        } else {
            let findings = lint(&schema.without_origins(), options);
            let mut findings = findings.map_err(CheckError::New).map_err(failed)?;
            findings.iter_mut().for_each(|lint| trace(&mut lint.place, &spans, (schema, new)));
            findings.retain(|lint| is_fresh(schema, lint));
            set.add(name, findings);
        }
    }
    let removed = old.keys().filter(|name| !new.contains_key(*name));
    removed.for_each(|name| set.remove(name, rule.policy));
    Ok(set)
}

/// A schema, and the set that it belongs to.
type Member<'a> = (&'a Schema, &'a Schemas);

fn trace_report<'a>(report: &mut Report, spans: &Spans<'a>, [old, new]: [Member<'a>; 2]) {
    for change in &mut report.changes {
        trace(&mut change.old, spans, old);
        trace(&mut change.new, spans, new);
    }
    report.lint.iter_mut().for_each(|lint| trace(&mut lint.place, spans, new));
}

/// Gives `place` its span. A place in a part that came from elsewhere is named by where that is.
fn trace<'a>(place: &mut Place, spans: &Spans<'a>, (schema, set): Member<'a>) {
    let holder = place.document.as_ref().map_or(Some(schema), |name| set.get(name));
    let Some(holder) = holder else { return };
    place.span = spans.of(holder, &place.pointer);
    if let Some((origin, rest)) = holder.origin(&place.pointer).filter(|it| !it.0.at.is_empty()) {
        (place.document, place.pointer) = (Some(origin.name()), rest.to_owned());
    }
}

/// Two schemas of only definitions accept anything, and so would always be compatible. They are
/// compared as objects with a field for each definition that the old one has.
pub(super) fn definitions_as_fields(old: &Schema, new: &Schema) -> Option<[Schema; 2]> {
    let (before, after) = (old.definitions_only(), new.definitions_only());
    if before.is_empty() || crate::schema::keywords::has_rules(new.value()) {
        return None;
    }
    Some([(old, &before), (new, &after)].map(|(schema, own)| {
        let field = |name: &str| match own.get(name) {
            Some(place) => json!({"$ref": pointer_reference(place)}),
            None => json!({"not": {}}),
        };
        let fields: Map<_, _> = before.keys().map(|name| (name.to_string(), field(name))).collect();
        let mut value = Value::clone(schema.value());
        value.as_object_mut().map(|members| members.insert("properties".to_owned(), fields.into()));
        schema.with_value(value)
    }))
}
