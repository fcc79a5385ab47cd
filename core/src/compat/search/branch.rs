//! Chooses among a goal's alternatives.
//!
//! It builds a value from the facts chosen so far, and makes a choice only where that value breaks
//! a set of alternatives. Each fact records the choices it follows from, so a dead end goes straight
//! back to the last choice that mattered.

use std::rc::Rc;

use ahash::AHashMap;
use serde_json::Value;

use super::fact::{Attempt, Fact, Failure, Failures, Why};
use super::{Gap, Outcome, Scope, Solver};
use crate::compat::logic::{Lit, Name, Op};

const MAX_OPEN_CHOICES: usize = 200;
/// From this many options on, building a whole object for each of them is too slow.
const MANY_OPTIONS: usize = 32;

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

type RulesByField = AHashMap<Name, (Vec<Lit>, Why)>;

fn rules_by_field(facts: &[Fact]) -> RulesByField {
    let mut rules = RulesByField::new();
    for fact in facts.iter().filter(|fact| fact.lit.is_positive()) {
        if let Op::Property(name) = fact.term.op {
            let (lits, why) = rules.entry(name).or_default();
            lits.push(fact.term.parts[0]);
            *why |= fact.why;
        }
    }
    rules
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
        if self.checker.steps_left() == 0 {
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
        let rules = (choice.options.len() >= MANY_OPTIONS).then(|| rules_by_field(&branch.facts));
        for option in choice.options {
            if let Some(why) = rules.as_ref().and_then(|it| self.field_rules_out(option, it, scope))
            {
                failures.add(Failure::Impossible(why));
                continue;
            }
            self.open_choices += 1;
            let attempt = self.extend(branch, &[option], choice.why | this, level + 1, scope);
            self.open_choices -= 1;
            branch.undo_to(length);
            match attempt {
                Err(Failure::Impossible(why)) if why & this != 0 => {
                    failures.add(Failure::Impossible(why & !this));
                }
                Err(unknown @ Failure::Unknown(_)) if self.checker.steps_left() > 0 => {
                    failures.add(unknown);
                }
                settled => return settled,
            }
        }
        Err(failures.into_failure())
    }

    /// Why `option`, if it is that a field breaks a rule, fails on that field's own `rules` alone.
    fn field_rules_out(&mut self, option: Lit, rules: &RulesByField, scope: Scope) -> Option<Why> {
        let term = Rc::clone(&self.terms[option]);
        let (Op::Property(name), false) = (&term.op, option.is_positive()) else { return None };
        let Some(scope) = self.field_scope(scope, *name) else { return Some(0) };
        let (kept, why) = rules.get(name).cloned().unwrap_or_default();
        let outcome = self.solve([kept, vec![!term.parts[0]]].concat(), scope);
        matches!(outcome, Outcome::Impossible).then_some(why)
    }

    /// Adds `lits` and whatever follows from them without a choice.
    fn assume(&mut self, branch: &mut Branch, lits: &[Lit], why: Why) -> Attempt<()> {
        let mut pending: Vec<_> = lits.iter().rev().map(|lit| (*lit, why)).collect();
        let mut examined = branch.facts.len();
        loop {
            while let Some((lit, why)) = pending.pop() {
                self.checker.spend(2);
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
        self.checker.spend(firsts * parts.len());
        if self.checker.steps_left() == 0 {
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
                self.checker.spend(parts.len());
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
}
