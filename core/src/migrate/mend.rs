//! Proposes steps for the faults of stored documents that have one plain cure.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::expression::spell;
use super::path::Path;
use super::propose::Side;
use super::steps::Compiled;
use super::{Op, Step};
use crate::field::is_misspelling;
use crate::json::{Document, pointer};
use crate::schema::graph::Node;
use crate::schema::{ENVELOPE_FIELDS, bson};
use crate::set::{Catalog, Release};
use crate::validate::{Issue, Messages};
use crate::version::Version;

const MAX_CURES_PER_DOCUMENT: usize = 50;

/// Gathers the cures for documents of one schema.
pub struct Mender<'c> {
    catalog: &'c Catalog,
    sides: BTreeMap<Version, Side>,
    /// By a step's JSON. Reading an expression takes far longer than running it.
    compiled: HashMap<String, Option<Compiled>>,
    steps: Vec<Step>,
}

impl<'c> Mender<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        Self { catalog, sides: BTreeMap::new(), compiled: HashMap::new(), steps: Vec::new() }
    }

    pub fn into_steps(self) -> Vec<Step> {
        self.steps
    }

    /// Keeps a step for each value of the labelled `document` that has the wrong BSON type alone.
    pub fn examine_types(&mut self, release: &Release, document: &Document<'_>) -> Option<()> {
        let (validator, outline) =
            (self.catalog.validator(release).ok()?, self.catalog.outline(release).ok()?);
        let issues = validator.explain(document, &Messages::default());
        let is_alone =
            |issue: &&Issue| issues.iter().filter(|it| it.path == issue.path).count() == 1;
        for issue in issues.iter().filter(|it| it.keyword == bson::KEYWORD).filter(is_alone) {
            let field = outline.field(issue.path.iter().map(Into::into));
            let to = side_of(&mut self.sides, release)?.conversion_at(&field);
            let step = to.map(|to| Step::towards(Op::Convert, &field, to));
            let step = step.filter(|it| !self.steps.contains(it) && Compiled::new(it).is_ok());
            self.steps.extend(step);
        }
        Some(())
    }

    /// Keeps the steps that are seen to remove a fault of `document`.
    pub fn examine(&mut self, release: &Release, mut document: Value) -> Option<()> {
        let (validator, outline) =
            (self.catalog.validator(release).ok()?, self.catalog.outline(release).ok()?);
        let side = side_of(&mut self.sides, release)?;
        let issues = |document: &Value| validator.issues(document.to_string().as_bytes()).ok();
        for _ in 0..MAX_CURES_PER_DOCUMENT {
            let found = issues(&document)?;
            let mut candidates = found.iter().flat_map(|issue| {
                let steps = cures(
                    side,
                    &document,
                    issue,
                    &outline.field(issue.path.iter().map(Into::into)),
                );
                steps.into_iter().flatten().map(move |step| (issue, step))
            });
            let (step, cured) = candidates.find_map(|(issue, step)| {
                let compiled = self.compiled.entry(serde_json::json!(step).to_string());
                let compiled = compiled.or_insert_with(|| Compiled::new(&step).ok()).as_ref()?;
                let mut cured = document.clone();
                compiled.run(&mut cured, "", &mut Vec::new()).ok()?;
                let is_same = |it: &Issue| it.path == issue.path && it.keyword == issue.keyword;
                (!issues(&cured)?.iter().any(is_same)).then_some((step, cured))
            })?;
            drop(candidates);
            document = cured;
            if !self.steps.contains(&step) {
                self.steps.push(step);
            }
        }
        Some(())
    }
}

fn side_of<'s>(sides: &'s mut BTreeMap<Version, Side>, release: &Release) -> Option<&'s Side> {
    Some(match sides.entry(release.version) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => new.insert(Side::new(release.graph().ok()?.clone())),
    })
}

/// Without repeats, and so that each step finds the names and types that it expects.
pub fn order_cures(steps: &mut Vec<Step>) {
    steps.sort_by_cached_key(|step| {
        let phase = [Op::Rename, Op::Default, Op::Convert].iter().position(|op| *op == step.op);
        let depth = step.path.matches('/').count();
        (depth, phase.unwrap_or(usize::MAX), serde_json::json!(step).to_string())
    });
    steps.dedup();
}

/// The steps worth trying for an issue at `field`. None touches a value that is in order.
fn cures(side: &Side, document: &Value, issue: &Issue, field: &str) -> Option<Vec<Step>> {
    let (place, fields) = (issue.pointer(), Path::parse(field).ok()?.fields);
    let (value, own) = (document.pointer(&place), spell(&fields));
    let compute = |expression: String, when: String| Step {
        expression: Some(expression),
        when: Some(when),
        ..Step::new(Op::Compute, field)
    };
    Some(match (issue.keyword.as_str(), value) {
        ("required" | "additionalProperties", _) => {
            let rename = respelling(side, document, &place, field);
            let value = side.default_at(field).filter(|_| value.is_none()).cloned();
            let default = value.map(|it| Step { value: Some(it), ..Step::new(Op::Default, field) });
            rename.into_iter().chain(default).collect()
        }
        ("type", Some(value)) => {
            let (test, targets) = match value {
                Value::String(_) => ("== string", &["integer", "number", "boolean", "array"][..]),
                Value::Number(_) => ("in [int, uint, double]", &["string", "array"][..]),
                _ => return None,
            };
            let when = Some(format!("type({own}) {test}"));
            // A number's text is no date and no ObjectId.
            let is_wanted =
                |to: &str| to != "string" || side.conversion_at(field).is_none_or(|it| it == to);
            let targets = targets.iter().filter(|to| side.has_type(field, to) && is_wanted(to));
            targets
                .map(|to| Step { when: when.clone(), ..Step::towards(Op::Convert, field, to) })
                .collect()
        }
        ("enum" | "const", Some(value)) => {
            let spelling = |it: &Value| {
                it.as_str().map_or_else(|| it.to_string(), |text| text.trim().to_lowercase())
            };
            let listed = side.find(field, Node::choices).into_iter().flatten();
            let choices = listed.chain(side.find(field, Node::constant));
            let choice =
                only(choices.filter(|it| !it.is_null() && spelling(it) == spelling(value)))?;
            vec![compute(choice.to_string(), format!("{own} == {value}"))]
        }
        ("format", Some(Value::String(_))) => {
            let calls = match side.find(field, Node::format)? {
                "date" => &["trim()", "replace('/', '-')", "replace('.', '-')"][..],
                "date-time" => &["trim()", "trim().replace(' ', 'T')"],
                _ => &["trim()"],
            };
            let is_text = format!("type({own}) == string");
            let is_date = side.conversion_at(field) == Some("date");
            let to_date = is_date.then(|| Step::towards(Op::Convert, field, "date"));
            let calls = calls.iter().map(|call| compute(format!("{own}.{call}"), is_text.clone()));
            to_date.into_iter().chain(calls).collect()
        }
        _ => return None,
    })
}

/// Renames an undeclared field to a declared one that the object lacks. `field` is one of the two.
fn respelling(side: &Side, document: &Value, place: &str, field: &str) -> Option<Step> {
    let (outer, name) = (field.rsplit_once('/')?.0, pointer::segments(place).last()?);
    let object = document.pointer(place.rsplit_once('/')?.0)?.as_object()?;
    let declared =
        side.paths.keys().filter(|it| it.rsplit_once('/').is_some_and(|it| it.0 == outer));
    let declared = Vec::from_iter(declared.filter_map(|it| pointer::segments(it).last()));
    let undeclared = object.keys().filter(|name| {
        !(declared.iter().any(|it| it == *name) || ENVELOPE_FIELDS.contains(&name.as_str()))
    });
    let lacking = declared.iter().filter(|name| !object.contains_key(name.as_ref()));
    let pairs = undeclared.flat_map(|wrong| lacking.clone().map(move |right| (wrong, right)));
    let (wrong, right) = only(pairs.filter(|(wrong, right)| {
        (**wrong == name || **right == name) && is_misspelling(wrong, right)
    }))?;
    let path = pointer::join(outer, wrong);
    let holder = spell(Path::parse(&path).ok()?.fields.split_last()?.1);
    let when = Some(format!("!({} in {holder})", Value::from(right.as_ref())));
    Some(Step { when, ..Step::towards(Op::Rename, &path, right) })
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
