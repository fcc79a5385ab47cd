//! Chooses among a goal's alternatives.
//!
//! It builds a value from the facts chosen so far, and makes a choice only where that value breaks
//! a set of alternatives. Each fact records the choices it follows from, so a dead end goes straight
//! back to the last choice that mattered.

use std::rc::Rc;

use ahash::AHashMap;
use serde_json::Value;

use super::{Gap, Outcome, Scope, Solver};
use crate::compat::logic::{Bound, Kinds, Lit, Op, Term};

const MAX_OPEN_CHOICES: usize = 200;

/// A set of choices, one bit for each.
pub type Why = u128;

#[derive(Clone)]
pub struct Fact {
    pub lit: Lit,
    pub term: Rc<Term>,
    pub why: Why,
}

pub enum Failure {
    Impossible(Why),
    Unknown(Gap),
}

pub type Attempt<T> = Result<T, Failure>;

impl Outcome {
    /// The value for a field or item, which `why` made necessary.
    pub(super) fn for_part(self, segment: &str, why: Why) -> Attempt<Rc<Value>> {
        match self {
            Self::Found(value) => Ok(value),
            Self::Impossible => Err(Failure::Impossible(why)),
            Self::Unknown(gap) => Err(Failure::Unknown(gap.inside(segment))),
        }
    }
}

/// The failure of a set of alternatives, all of which failed.
#[derive(Default)]
pub struct Failures {
    why: Why,
    gap: Option<Gap>,
}

impl Failures {
    pub fn because(why: Why) -> Self {
        Self { why, gap: None }
    }

    pub fn add(&mut self, failure: Failure) {
        match failure {
            Failure::Impossible(why) => self.why |= why,
            Failure::Unknown(gap) => self.gap = self.gap.take().or(Some(gap)),
        }
    }

    pub fn into_failure(self) -> Failure {
        self.gap.map_or(Failure::Impossible(self.why), Failure::Unknown)
    }
}

pub fn why_of<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> Why {
    facts.into_iter().fold(0, |why, fact| why | fact.why)
}

/// The sizes that the facts about one kind of value allow.
pub struct Sizes {
    pub least: usize,
    pub most: usize,
    pub why: Why,
}

impl Sizes {
    pub fn new(facts: &[&Fact]) -> Attempt<Self> {
        let (mut least, mut most, mut why) = (0, u64::MAX, 0);
        for fact in facts {
            let Op::Size(_, bound) = fact.term.op else { continue };
            why |= fact.why;
            match bound.as_stated_by(fact.lit) {
                Bound::Min(limit) => least = least.max(limit),
                Bound::Max(limit) => most = most.min(limit),
            }
        }
        if least > most {
            return Err(Failure::Impossible(why));
        }
        let [least, most] = [least, most].map(|size| size.try_into().unwrap_or(usize::MAX));
        Ok(Self { least, most, why })
    }
}

#[derive(Default)]
struct Branch {
    facts: Vec<Fact>,
    whys: AHashMap<Lit, Why>,
}

impl Branch {
    fn undo_to(&mut self, length: usize) {
        for fact in self.facts.drain(length..) {
            self.whys.remove(&fact.lit);
        }
    }

    /// Drops the options that contradict a fact. `None` if one of them is a fact already.
    fn choice(&self, options: impl Iterator<Item = Lit>, mut why: Why) -> Option<Choice> {
        let mut open = Vec::new();
        for option in options {
            if self.whys.contains_key(&option) {
                return None;
            }
            match self.whys.get(&!option) {
                Some(against) => why |= against,
                None => open.push(option),
            }
        }
        Some(Choice { options: open, why })
    }
}

struct Choice {
    options: Vec<Lit>,
    why: Why,
}

impl Solver<'_> {
    pub(super) fn search(&mut self, goal: &[Lit], scope: Scope) -> Outcome {
        match self.extend(&mut Branch::default(), goal, 0, 0, scope) {
            Ok(number @ Value::Number(_)) => {
                // 17 shows a new minimum of 18 better than 1 does.
                let bound = goal.iter().find_map(|lit| self.broken_bound(*lit, &number));
                let nearer = bound.and_then(|bound| {
                    self.extend(&mut Branch::default(), &[goal, &[!bound]].concat(), 0, 0, scope)
                        .ok()
                });
                Outcome::Found(Rc::new(nearer.unwrap_or(number)))
            }
            Ok(value) => Outcome::Found(Rc::new(value)),
            Err(Failure::Impossible(_)) => Outcome::Impossible,
            Err(Failure::Unknown(gap)) => Outcome::Unknown(gap),
        }
    }

    fn extend(
        &mut self,
        branch: &mut Branch,
        lits: &[Lit],
        why: Why,
        level: u32,
        scope: Scope,
    ) -> Attempt<Value> {
        self.assume(branch, lits, why)?;
        if self.truth.steps_left() == 0 {
            return Err(Failure::Unknown(Gap::OUT_OF_BUDGET));
        }
        let model = self.model(&branch.facts, scope);
        if matches!(model, Err(Failure::Impossible(_))) {
            return model;
        }
        let choices = branch.facts.iter().filter_map(|fact| self.choice(branch, fact, &model));
        let Some(choice) = choices.min_by_key(|choice| choice.options.len()) else { return model };
        let Some(this) =
            Why::checked_shl(1, level).filter(|_| self.open_choices < MAX_OPEN_CHOICES)
        else {
            return Err(Failure::Unknown(Gap::TOO_DEEP));
        };

        let (length, mut failures) = (branch.facts.len(), Failures::because(choice.why));
        for option in choice.options {
            self.open_choices += 1;
            let attempt = self.extend(branch, &[option], choice.why | this, level + 1, scope);
            self.open_choices -= 1;
            branch.undo_to(length);
            match attempt {
                Err(Failure::Impossible(why)) if why & this != 0 => {
                    failures.add(Failure::Impossible(why & !this));
                }
                Err(unknown @ Failure::Unknown(_)) if self.truth.steps_left() > 0 => {
                    failures.add(unknown);
                }
                settled => return settled,
            }
        }
        Err(failures.into_failure())
    }

    /// Adds `lits` and whatever follows from them without a choice.
    fn assume(&mut self, branch: &mut Branch, lits: &[Lit], why: Why) -> Attempt<()> {
        let mut pending: Vec<_> = lits.iter().rev().map(|lit| (*lit, why)).collect();
        let mut examined = branch.facts.len();
        loop {
            while let Some((lit, why)) = pending.pop() {
                self.truth.spend(2);
                if let Some(against) = branch.whys.get(&!lit) {
                    return Err(Failure::Impossible(why | against));
                }
                if branch.whys.contains_key(&lit) {
                    continue;
                }
                let term = Rc::clone(&self.terms[lit]);
                if term.op == Op::All && lit.is_positive() {
                    pending.extend(term.parts.iter().rev().map(|part| (*part, why)));
                }
                branch.whys.insert(lit, why);
                branch.facts.push(Fact { lit, term, why });
            }
            let Some(fact) = branch.facts.get(examined) else { return Ok(()) };
            examined += 1;
            match fact.term.op {
                _ if fact.lit.is_positive() => {}
                Op::AtMostOne => pending.push(self.some_pair(branch, fact)),
                Op::All => match branch.choice(fact.term.parts.iter().map(|it| !*it), fact.why) {
                    Some(Choice { options, why }) if options.is_empty() => {
                        return Err(Failure::Impossible(why));
                    }
                    Some(Choice { options, why }) if options.len() == 1 => {
                        pending.push((options[0], why));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// Spells out "at least two of these", leaving out pairs that another `oneOf` already excludes.
    fn some_pair(&mut self, branch: &Branch, fact: &Fact) -> (Lit, Why) {
        let split = |exclusive: &[Lit]| -> (Vec<Lit>, Vec<Lit>) {
            let mut previous = None;
            fact.term.parts.iter().partition(|part| {
                previous.replace(**part) == Some(**part) || exclusive.binary_search(part).is_err()
            })
        };
        let exclusions = branch.facts.iter().filter(|other| other.lit.is_positive());
        let ((mut parts, excluded), why) = exclusions
            .filter(|other| other.term.op == Op::AtMostOne)
            .map(|other| (split(&other.term.parts), other.why))
            .max_by_key(|((_, excluded), _)| excluded.len())
            .unwrap_or_else(|| (split(&[]), 0));
        let firsts = parts.len();
        parts.extend(excluded);
        self.truth.spend(firsts * parts.len());
        if self.truth.steps_left() == 0 {
            return (Lit::TRUE, 0);
        }
        let pairs: Vec<_> = (0..firsts)
            .map(|first| {
                let second = self.terms.any(parts[first + 1..].iter().copied());
                self.terms.all([parts[first], second])
            })
            .collect();
        (self.terms.any(pairs), fact.why | why)
    }

    /// The choice that `fact` still calls for. Without a value to go by, that is any it leaves open.
    fn choice(&self, branch: &Branch, fact: &Fact, model: &Attempt<Value>) -> Option<Choice> {
        let parts = fact.term.parts.iter().copied();
        match fact.term.op {
            Op::All if !fact.lit.is_positive() => {
                self.truth.spend(parts.len());
                branch.choice(parts.map(|part| !part), fact.why).filter(|choice| {
                    let met = |value| choice.options.iter().any(|it| self.holds(*it, value));
                    !model.as_ref().is_ok_and(met)
                })
            }
            Op::AtMostOne if fact.lit.is_positive() => {
                let mut holding = parts.filter(|part| {
                    branch.whys.contains_key(part)
                        || model.as_ref().is_ok_and(|value| self.holds(*part, value))
                });
                branch.choice([!holding.next()?, !holding.next()?].into_iter(), fact.why)
            }
            _ => None,
        }
    }

    /// A value for the facts that are not choices.
    fn model(&mut self, facts: &[Fact], scope: Scope) -> Attempt<Value> {
        self.truth.spend(facts.len());
        let atoms = || facts.iter().filter(|fact| !fact.term.op.is_connective());
        let (mut allowed, mut described) = (Kinds::ANY, Kinds::NONE);
        let mut failures = Failures::default();
        for fact in atoms() {
            let kinds = match (&fact.term.op, fact.lit.is_positive()) {
                (Op::Kinds(kinds), true) => *kinds,
                (Op::Kinds(kinds), false) => !*kinds,
                (Op::Values { .. }, true) => Kinds::SCALAR,
                (op, false) => op.subject(),
                (op, true) => {
                    described = described | op.subject();
                    Kinds::ANY
                }
            };
            if allowed & kinds != allowed {
                allowed = allowed & kinds;
                failures.add(Failure::Impossible(fact.why));
            }
        }
        // Only `type` tells `1.0` from `1`.
        if allowed.meets(Kinds::PLAIN_INTEGER) {
            allowed = allowed & !Kinds::POINTED_INTEGER;
        }
        let mut kinds = [
            Kinds::STRING,
            Kinds::PLAIN_INTEGER,
            Kinds::FRACTION,
            Kinds::BOOLEAN,
            Kinds::OBJECT,
            Kinds::ARRAY,
            Kinds::NULL,
            Kinds::POINTED_INTEGER,
        ];
        kinds.sort_by_key(|kind| !described.meets(*kind) || *kind == Kinds::POINTED_INTEGER);
        for kind in kinds.into_iter().filter(|kind| allowed.meets(*kind)) {
            let about = |op: &Op| !matches!(op, Op::Kinds(_)) && op.subject().meets(kind);
            let relevant: Vec<_> = atoms().filter(|fact| about(&fact.term.op)).collect();
            let attempt = match kind {
                Kinds::OBJECT => self.object(&relevant, scope),
                Kinds::ARRAY => self.array(&relevant, scope),
                _ => self.scalar(kind, &relevant),
            };
            failures.add(match attempt {
                Ok(value) => return Ok(value),
                Err(Failure::Unknown(gap))
                    if gap.path.is_empty() && self.refutes(kind, &relevant) =>
                {
                    Failure::Impossible(why_of(relevant))
                }
                Err(failure) => failure,
            });
        }
        Err(failures.into_failure())
    }
}
