//! Finds a scalar by trying candidates against the facts.

use serde_json::Value;

use super::fact::{Attempt, Fact, Failure, why_of};
use super::{Solver, number};
use crate::compat::logic::{Kinds, Op};

impl Solver<'_> {
    pub(super) fn scalar(&mut self, kind: Kinds, facts: &[&Fact]) -> Attempt<Value> {
        let listed = facts.iter().find_map(|fact| match &fact.term.op {
            Op::Values { strings, others } if fact.lit.is_positive() => Some((strings, others)),
            _ => None,
        });
        let found = match (kind, listed) {
            (Kinds::NULL, _) => self.first_fit(facts, [Value::Null]),
            (Kinds::BOOLEAN, _) => self.first_fit(facts, [true.into(), false.into()]),
            (Kinds::STRING, Some((strings, _))) => {
                self.first_fit(facts, strings.iter().map(|name| self.terms.text(*name).into()))
            }
            (Kinds::STRING, None) => return self.string(facts),
            (_, Some((_, others))) => {
                let numbers = others.iter().filter_map(|(_, other)| other.as_number());
                self.truth.spend(others.len());
                let spelt: Attempt<Vec<_>> = numbers.map(|it| number::respelt(it, kind)).collect();
                self.first_fit(facts, spelt?.into_iter().flatten())
            }
            (_, None) => return self.number(kind, facts),
        };
        found.ok_or_else(|| Failure::Impossible(why_of(facts.iter().copied())))
    }

    pub(super) fn first_fit(
        &self,
        facts: &[&Fact],
        candidates: impl IntoIterator<Item = Value>,
    ) -> Option<Value> {
        let mut affordable = candidates.into_iter().take_while(|_| self.truth.steps_left() > 0);
        affordable.find(|candidate| facts.iter().all(|fact| self.holds(fact.lit, candidate)))
    }
}
