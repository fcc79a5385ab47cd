//! Finds a value that satisfies a formula, or proves that there is none.
//!
//! A value in one schema and not in the other is a witness; a proof that none exists is a `yes`.
//! The search splits a goal by alternatives, fields and items. What is left when no candidate fits
//! goes to `jsonschema`'s `canonical` for a proof.

mod array;
mod automaton;
mod branch;
mod canonical;
mod declared;
mod fact;
mod format;
mod hints;
mod model;
mod number;
mod object;
mod scalar;
mod string;

use std::rc::Rc;

use ahash::AHashMap;
use serde_json::Value;

use super::logic::{Lit, Lowered, TermChecker, Terms};
use declared::Outlines;
pub use declared::Scope;
use hints::Hints;

/// Bounds the stack, and keeps witnesses within the nesting that the validator reads.
const MAX_NESTING: usize = 48;
/// 17 MB. Required fields can double the smallest witness at each level.
const MAX_WEIGHT: usize = 530_000;

#[derive(Debug, Clone)]
pub enum Outcome {
    Found(Rc<Value>),
    Impossible,
    Unknown(Gap),
}

/// Where and why the search could neither find a value nor rule one out.
#[derive(Debug, Clone)]
pub struct Gap {
    /// Innermost first.
    pub path: Vec<String>,
    pub reason: &'static str,
}

impl Gap {
    const fn here(reason: &'static str) -> Self {
        Self { path: Vec::new(), reason }
    }

    fn inside(mut self, segment: &str) -> Self {
        self.path.push(segment.to_owned());
        self
    }

    const OUT_OF_BUDGET: Self = Self::here("the comparison ran out of its work budget");
    pub const UNCONFIRMED: Self = Self::here("the validator did not confirm the example found");
    const TOO_DEEP: Self = Self::here("the schemas nest or branch too deeply");
    const TOO_LARGE: Self = Self::here("an example would be too large to build");
}

type Goal = (Vec<Lit>, Scope);

#[derive(Clone)]
struct Memo {
    outcome: Outcome,
    /// The outermost open goal that the outcome takes to be impossible.
    assumes: Option<usize>,
}

pub struct Solver<'a> {
    pub terms: Terms,
    pub checker: TermChecker,
    outlines: Outlines<'a>,
    hints: Hints<'a>,
    memo: AHashMap<Goal, Memo>,
    /// By the facts, as the search for a string is costly and many branches need the same one.
    strings: AHashMap<Vec<Lit>, Outcome>,
    /// Goals whose memo rests on a goal that is still open.
    provisional: Vec<Goal>,
    open_goals: usize,
    open_choices: usize,
    assumes: Option<usize>,
}

impl<'a> Solver<'a> {
    pub fn new(terms: Terms, checker: TermChecker, schemas: &[&'a Lowered]) -> Self {
        Self {
            terms,
            checker,
            outlines: Outlines::default(),
            hints: Hints::new(schemas),
            memo: AHashMap::new(),
            strings: AHashMap::new(),
            provisional: Vec::new(),
            open_goals: 0,
            open_choices: 0,
            assumes: None,
        }
    }

    /// A value within `scope` for which all of `lits` hold.
    pub fn solve(&mut self, mut lits: Vec<Lit>, scope: Scope) -> Outcome {
        lits.retain(|lit| *lit != Lit::TRUE);
        lits.sort_unstable();
        lits.dedup();
        if lits.first() == Some(&Lit::FALSE) || lits.windows(2).any(|pair| pair[0] == !pair[1]) {
            return Outcome::Impossible;
        }
        // Even a known outcome is withheld, as a caller that loops on it could no longer advance.
        if self.checker.steps_left() == 0 {
            return Outcome::Unknown(Gap::OUT_OF_BUDGET);
        }
        let goal = (lits, scope);
        if let Some(memo) = self.memo.get(&goal) {
            self.assumes = outermost(self.assumes, memo.assumes);
            return memo.outcome.clone();
        }
        if self.open_goals == MAX_NESTING {
            return Outcome::Unknown(Gap::TOO_DEEP);
        }

        // The smallest value that meets a goal holds no other that does, so while the goal is
        // open its own return, inside a field or item, can be taken as impossible.
        let (depth, first_provisional) = (self.open_goals, self.provisional.len());
        self.memo.insert(goal.clone(), Memo { outcome: Outcome::Impossible, assumes: Some(depth) });
        let outer = self.assumes.take();
        self.open_goals += 1;
        let mut outcome = self.search(&goal.0, scope);
        self.open_goals -= 1;
        let assumes = self.assumes.filter(|assumed| *assumed < depth);

        if self.checker.steps_left() == 0 {
            let path = if let Outcome::Unknown(gap) = outcome { gap.path } else { Vec::new() };
            outcome = Outcome::Unknown(Gap { path, ..Gap::OUT_OF_BUDGET });
        }
        let assumes = self.remember(goal, &outcome, assumes, first_provisional);
        self.assumes = outermost(outer, assumes);
        outcome
    }

    /// Settles the goals that were solved while `goal` was open. Returns what it still assumes.
    fn remember(
        &mut self,
        goal: Goal,
        outcome: &Outcome,
        assumes: Option<usize>,
        first_provisional: usize,
    ) -> Option<usize> {
        let impossible = matches!(outcome, Outcome::Impossible);
        let assumes = assumes.filter(|_| impossible);
        for inner in &self.provisional[first_provisional..] {
            if !impossible {
                self.memo.remove(inner);
            } else if let Some(memo) = self.memo.get_mut(inner) {
                memo.assumes = assumes;
            }
        }
        match assumes {
            Some(_) => self.provisional.push(goal.clone()),
            None => self.provisional.truncate(first_provisional),
        }
        if self.checker.steps_left() == 0 {
            self.memo.remove(&goal);
        } else {
            self.memo.insert(goal, Memo { outcome: outcome.clone(), assumes });
        }
        assumes
    }

    pub fn holds(&self, lit: Lit, value: &Value) -> bool {
        self.checker.holds(&self.terms, lit, value)
    }

    /// A copy to nest in a larger value, paid for so that no witness outgrows the budget.
    fn copy(&self, value: &Value) -> Value {
        let weight = weight(value);
        self.checker.spend(if weight > MAX_WEIGHT { usize::MAX } else { weight });
        if self.checker.steps_left() == 0 { Value::Null } else { value.clone() }
    }
}

fn outermost(left: Option<usize>, right: Option<usize>) -> Option<usize> {
    left.into_iter().chain(right).min()
}

/// About the memory it takes, in units of 32 bytes.
fn weight(value: &Value) -> usize {
    2 + match value {
        Value::String(text) => text.len() / 32,
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(members) => 12 + members.values().map(weight).sum::<usize>(),
        _ => 0,
    }
}

/// The search for a field's name asks until the answer changes, which a remembered one never does.
#[test]
fn a_spent_budget_withholds_even_a_remembered_outcome() {
    let checker = TermChecker::new(crate::schema::Options::default());
    let mut solver = Solver::new(Terms::new(), checker, &[]);
    let goal = vec![solver.terms.kinds(super::logic::Kinds::STRING)];
    solver.checker.allow(10_000);
    assert!(matches!(solver.solve(goal.clone(), Scope::ANY), Outcome::Found(_)));
    solver.checker.allow(0);
    assert!(matches!(solver.solve(goal, Scope::ANY), Outcome::Unknown(_)));
}
