//! Names the differences between two schemas, and asks the prover what each one breaks.

mod annotations;
mod catalogue;
mod constraints;
mod fields;
mod renames;
mod variants;
mod view;
mod walk;

use ahash::AHashMap;
use serde_json::Value;

use super::logic::Lit;
use super::proof::Prover;
use super::search::{Outcome, Solver};
use super::{Answer, Change, Direction, NEW, OLD, Place, Rule, Verdict};
use crate::json::pointer;
use crate::schema::Schema;
use crate::validate::Segment;
use crate::version::Version;
use catalogue::Kind;
use renames::Destination;
pub use renames::{DROPPED, are_like_names};
use walk::{Finding, Site, Walk, ancestry};

/// Steps for naming the changes, for the witness of one change, and for those of all.
const WALK_BUDGET: u64 = 5_000_000;
const CHANGE_BUDGET: u64 = 1_000_000;
const ALL_CHANGES_BUDGET: u64 = 40_000_000;

const MAX_SHOWN_CHARACTERS: usize = 80;
const MAX_LISTED_VALUES: usize = 5;

/// A witness found for one change also settles an answer that was unknown.
pub fn explain(
    prover: &mut Prover<'_>,
    answers: &mut [Answer; 2],
    rule: Rule,
    old: &Schema,
) -> Vec<Change> {
    prover.solver.checker.allow(WALK_BUDGET);
    let Walk { sites, findings, .. } = Walk::run(&mut prover.solver, prover.schemas);
    let next_major = Version::of(old.value()).map_or_else(
        || "a new major version".to_owned(),
        |version| version.next(super::Bump::Major).to_string(),
    );
    let mut explainer =
        Explainer { prover, answers, sites, rule, next_major, budget: ALL_CHANGES_BUDGET };

    // A definition used in several places is one cause. It is shown at the first that breaks.
    let mut changes: Vec<Change> = Vec::new();
    let mut by_cause: AHashMap<_, usize> = AHashMap::new();
    for finding in &findings {
        let places = finding.places.clone().map(|place| (place.document, place.pointer));
        let cause = (places, finding.kind.message(finding.field.as_deref().unwrap_or_default()));
        let earlier = by_cause.get(&cause).copied();
        if earlier.is_some_and(|index| !changes[index].hurts.is_empty()) {
            continue;
        }
        let change = explainer.change(finding);
        match earlier {
            Some(index) if !change.hurts.is_empty() => changes[index] = change,
            None if !change.hurts.is_empty() || !matches!(finding.kind, Kind::VariantsOverlap) => {
                by_cause.insert(cause, changes.len());
                changes.push(change);
            }
            _ => {}
        }
    }
    for direction in Direction::BOTH {
        let unexplained = explainer.unexplained(direction, &changes);
        changes.extend(unexplained);
    }
    changes.sort_by_key(|change| (change.hurts_declared.is_empty(), change.hurts.is_empty()));
    changes
}

struct Explainer<'p, 'a> {
    prover: &'p mut Prover<'a>,
    answers: &'p mut [Answer; 2],
    sites: Vec<Site>,
    rule: Rule,
    next_major: String,
    budget: u64,
}

impl Explainer<'_, '_> {
    fn change(&mut self, finding: &Finding) -> Change {
        let (path, label) = finding.path_and_label(&self.sites);
        let mut change = described(&finding.kind, path, &label, finding.places.clone());
        for direction in Direction::BOTH {
            if let Some((witness, declared)) = self.witness(finding, direction) {
                self.answers[direction.sides().0].refute(&witness, declared);
                self.record(&mut change, &finding.kind, direction, &witness, declared);
            }
        }
        if let Some((field, destination)) = finding.field.as_ref().zip(finding.destination.as_ref())
        {
            self.follow(&mut change, &finding.kind, field, destination);
        }
        change
    }

    fn follow(&self, change: &mut Change, kind: &Kind, field: &str, destination: &Destination) {
        let Destination { path, label, left } = destination;
        (change.to, change.dropped_in) = (Some(path.clone()), Some(left.clone()));
        if !matches!(kind, Kind::FieldRenamed(_)) {
            change.message += &format!(" It may have become `{label}`.");
        }
        if change.hurts_declared.is_empty() || change.advice.is_none() {
            change.advice = Some(format!(
                "Stored values stay under the old name: publish as {} and migrate them, or give \
                 them up with `\"{DROPPED}\": [{}]` in the schema of their object.",
                self.next_major,
                Value::from(field)
            ));
        }
    }

    fn record(
        &self,
        change: &mut Change,
        kind: &Kind,
        direction: Direction,
        witness: &Value,
        declared: bool,
    ) {
        let worst_so_far =
            change.hurts.is_empty() || (declared && change.hurts_declared.is_empty());
        if worst_so_far {
            change.witness = Some(witness.clone());
        }
        if self.rule.policy.guards(direction) && (worst_so_far || change.advice.is_none()) {
            change.advice = Some(match direction {
                _ if declared || self.rule.strict => {
                    format!("{} publish as {}.", kind.way_out(direction), self.next_major)
                }
                Direction::OldInNew => "Only documents with undeclared fields can break, and \
                                        publishing scans the bucket for those."
                    .to_owned(),
                Direction::NewInOld => "Only documents with undeclared fields can break, so have \
                                        writers keep to the declared ones."
                    .to_owned(),
            });
        }
        change.hurts.push(direction);
        change.hurts_declared.extend(declared.then_some(direction));
    }

    /// A document that fails at the finding's site because of it, and whether it refutes the declared verdict.
    fn witness(&mut self, finding: &Finding, direction: Direction) -> Option<(Value, bool)> {
        let (own, _) = direction.sides();
        let Answer { verdict, declared, .. } = self.answers[own];
        if verdict == Verdict::Yes || finding.shows[own] == Lit::FALSE || self.budget == 0 {
            return None;
        }
        // The branch in which a shared definition was first met may hide what another one shows.
        let shared = ancestry(&self.sites, finding.site).any(|site| site.shared);
        let routes = [usize::MAX, 1].into_iter().take(1 + usize::from(shared));
        let routes: Vec<_> = routes.map(|pinned| self.route(finding, direction, pinned)).collect();
        let scopes = [true, false].into_iter().filter(|only| !only || declared != Verdict::Yes);
        let mut attempts = scopes.flat_map(|scope| routes.iter().map(move |route| (scope, *route)));
        attempts.find_map(|(only_declared, route)| {
            let allowed = self.budget.min(CHANGE_BUDGET);
            self.prover.solver.checker.allow(allowed);
            let outcome = self.prover.witness(direction, only_declared, route);
            self.budget -= allowed - self.prover.solver.checker.steps_left();
            match outcome {
                Outcome::Found(witness) => Some((Value::clone(&witness), only_declared)),
                Outcome::Impossible | Outcome::Unknown(_) => None,
            }
        })
    }

    /// Holds for a document that shows the finding at its site. At the `pinned` innermost sites on
    /// the way, one side's subschemas accept the value and the other's reject it.
    fn route(&mut self, finding: &Finding, direction: Direction, pinned: usize) -> Lit {
        let (own, other) = direction.sides();
        let Prover { solver: Solver { terms, .. }, schemas, .. } = &mut *self.prover;
        // The root's own terms are left to the prover, which knows of the envelope.
        let below_root = ancestry(&self.sites, finding.site).filter(|site| site.parent.is_some());
        below_root.enumerate().fold(finding.shows[own], |mut shown, (distance, site)| {
            if distance < pinned {
                let [accepted, rejected] = [own, other].map(|side| {
                    terms.all(site.starts[side].iter().map(|id| schemas[side].lit(*id)))
                });
                // A branch may accept a field that the schema around it then finds unevaluated.
                let rejected = if site.enclosing[other].is_empty() { rejected } else { Lit::FALSE };
                shown = terms.all([shown, accepted, !rejected]);
            }
            site.step.reaching(shown, terms)
        })
    }

    /// The finding for a `no` that none of `changes` accounts for.
    fn unexplained(&self, direction: Direction, changes: &[Change]) -> Option<Change> {
        let (own, other) = direction.sides();
        let answer = &self.answers[own];
        let (witness, declared) = (answer.witness.as_ref()?, answer.declared == Verdict::No);
        let claims = |it: &Change| {
            if declared { &it.hurts_declared } else { &it.hurts }.contains(&direction)
        };
        if changes.iter().any(claims) {
            return None;
        }
        let issues = self.prover.validators[other].issues(witness.to_string().as_bytes()).ok()?;
        let issue = issues.into_iter().next()?;
        let segments: Vec<_> = issue
            .path
            .into_iter()
            .map(|segment| match segment {
                Segment::Field(field) => field,
                Segment::Index(_) => "*".to_owned(),
            })
            .collect();
        let path = segments.iter().fold(String::new(), |path, it| pointer::join(&path, it));
        let kind = Kind::Combined(issue.message);
        let mut change = described(&kind, path, &segments.join("."), Default::default());
        self.record(&mut change, &kind, direction, witness, declared);
        Some(change)
    }
}

fn described(kind: &Kind, path: String, label: &str, places: [Place; 2]) -> Change {
    Change {
        id: kind.id(),
        path,
        old: places[OLD].clone(),
        new: places[NEW].clone(),
        hurts: Vec::new(),
        hurts_declared: Vec::new(),
        message: kind.message(label),
        to: None,
        dropped_in: None,
        advice: None,
        witness: None,
    }
}

/// A value as JSON, cut short enough for a sentence. Patterns read better without JSON's escapes.
pub fn shown(value: &Value) -> String {
    let text = match value {
        Value::String(text) if !text.contains(char::is_control) => format!("\"{text}\""),
        _ => value.to_string(),
    };
    match text.char_indices().nth(MAX_SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn listed<'a>(values: impl ExactSizeIterator<Item = &'a Value>) -> String {
    let hidden = values.len().saturating_sub(MAX_LISTED_VALUES);
    let mut words: Vec<_> = values.take(MAX_LISTED_VALUES).map(shown).collect();
    words.extend((hidden > 0).then(|| format!("{hidden} more")));
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => words.concat(),
    }
}
