//! Finds a scalar by trying candidates against the facts.

use serde_json::Value;

use super::fact::{Attempt, Fact, Failure, why_of};
use super::{Gap, Solver, number};
use crate::compat::logic::{Kinds, Op, typed};
use crate::json::Document;
use crate::schema::bson::Type;

/// A value of each type that holds only some strings.
const SAMPLES: [(Type, &str); 3] = [
    (Type::Date, "2030-12-31T14:30:00.000Z"),
    (Type::ObjectId, "65a1b2c3d4e5f60718293a4b"),
    (Type::BinData(0), "AQID"),
];

impl Solver<'_> {
    /// It has a BSON type only where plain JSON would not do.
    pub(super) fn scalar(&mut self, kind: Kinds, facts: &[&Fact]) -> Attempt<Value> {
        let (of_type, of_json): (Vec<&Fact>, Vec<&Fact>) =
            facts.iter().partition(|fact| matches!(fact.term.op, Op::Bson(..)));
        if of_type.iter().all(|fact| fact.lit.is_positive()) {
            return self.plain_scalar(kind, &of_json);
        }
        let alike: &[Type] = match kind {
            Kinds::STRING => &Type::STRINGS,
            Kinds::FRACTION => &[Type::Double, Type::Decimal],
            _ => &Type::NUMBERS,
        };
        let fits = |own: &Type| {
            of_type.iter().all(|fact| {
                matches!(fact.term.op, Op::Bson(_, it) if it.has(*own) == fact.lit.is_positive())
            })
        };
        let allowed = Vec::from_iter(alike.iter().copied().filter(fits));
        if allowed.is_empty() {
            return Err(Failure::Impossible(why_of(of_type)));
        }
        let plain = self.plain_scalar(kind, &of_json)?;
        let found = allowed.into_iter().find_map(|own| {
            let samples = SAMPLES.iter().filter(|it| it.0 == own).map(|it| Value::from(it.1));
            let held = own.holds(Document::of_value(&plain).root()).then(|| plain.clone());
            Some(typed::with_type(held.or_else(|| self.first_fit(&of_json, samples))?, own))
        });
        let gap = Gap::here("no value of these BSON types was found, and none was ruled out");
        found.ok_or(Failure::Unknown(gap))
    }

    fn plain_scalar(&mut self, kind: Kinds, facts: &[&Fact]) -> Attempt<Value> {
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
                self.checker.spend(others.len());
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
        let mut affordable = candidates.into_iter().take_while(|_| self.checker.steps_left() > 0);
        affordable.find(|candidate| facts.iter().all(|fact| self.holds(fact.lit, candidate)))
    }
}
