//! Candidate numbers: the multiples next to each bound, in exact decimals.

use bigdecimal::{BigDecimal, One, RoundingMode, Zero};
use serde_json::{Number, Value};

use super::fact::{Attempt, Fact, Failure, why_of};
use super::{Gap, Solver};
use crate::compat::logic::{Kinds, Lit, Op};

/// Writing out a number with a larger exponent would take too long.
const MAX_EXPONENT: i64 = 1000;
/// Steps taken from a bound, beyond one for each excluded value.
const REACH: usize = 12;
const CANDIDATE_COST: usize = 4;

impl Solver<'_> {
    pub(super) fn number(&self, kind: Kinds, facts: &[&Fact]) -> Attempt<Value> {
        // A value just past a broken bound shows best what changed, so those come first.
        let (mut anchors, mut kept_bounds) = (Vec::new(), Vec::new());
        let mut step = (kind != Kinds::FRACTION).then(BigDecimal::one);
        let mut reach = REACH;
        for fact in facts {
            match (&fact.term.op, fact.lit.is_positive()) {
                (Op::Test("multipleOf", Value::Number(divisor)), true) => {
                    step = step.into_iter().chain(decimal(divisor)).reduce(least_common_multiple);
                }
                (Op::Test("multipleOf", _), false) => {}
                (Op::Test(_, Value::Number(bound)), true) => kept_bounds.extend(decimal(bound)),
                (Op::Test(_, Value::Number(bound)), false) => anchors.extend(decimal(bound)),
                (Op::Values { others, .. }, _) => reach += others.len(),
                _ => {}
            }
        }
        anchors.push(BigDecimal::one());
        anchors.extend(kept_bounds);
        let is_exhaustive = step
            .as_ref()
            .zip(width(facts))
            .is_some_and(|(step, width)| width < step * BigDecimal::from(reach as u64 - 2));
        let steps = step.map_or_else(|| fractional_steps(&anchors, facts), |step| vec![step]);

        let starts = steps.iter().flat_map(|step| anchors.iter().map(move |anchor| (step, anchor)));
        let candidates = starts.flat_map(|(step, anchor)| {
            let nearest = (anchor / step).with_scale_round(0, RoundingMode::Ceiling);
            let offsets = (0..reach as i64).flat_map(|distance| [distance, -distance - 1]);
            offsets.map(move |offset| (&nearest + BigDecimal::from(offset)) * step)
        });
        let paid = candidates.inspect(|_| self.checker.spend(CANDIDATE_COST));
        let paid = paid.take_while(|_| self.checker.steps_left() > 0);
        match self.first_fit(facts, paid.filter_map(|candidate| spelt(&candidate, kind))) {
            Some(found) => Ok(found),
            None if is_exhaustive => Err(Failure::Impossible(why_of(facts.iter().copied()))),
            None => Err(Failure::Unknown(Gap::here("no number was found, and none was ruled out"))),
        }
    }

    /// A bound within `lit` that `number` is on the wrong side of.
    pub(super) fn broken_bound(&self, lit: Lit, number: &Value) -> Option<Lit> {
        self.checker.spend(1);
        let term = &self.terms[lit];
        match term.op {
            _ if self.checker.steps_left() == 0 => None,
            Op::All => term.parts.iter().find_map(|part| self.broken_bound(*part, number)),
            Op::Test(..) if lit.is_positive() && !self.holds(lit, number) => Some(lit),
            _ => None,
        }
    }
}

/// How far the least upper bound lies above the greatest lower one.
fn width(facts: &[&Fact]) -> Option<BigDecimal> {
    let bounds = |upper: bool| {
        facts.iter().filter_map(move |fact| match &fact.term.op {
            Op::Test("multipleOf", _) => None,
            Op::Test(keyword, Value::Number(bound)) => {
                let is_upper =
                    matches!(*keyword, "maximum" | "exclusiveMaximum") == fact.lit.is_positive();
                decimal(bound).filter(|_| is_upper == upper)
            }
            _ => None,
        })
    };
    Some(bounds(true).min()? - bounds(false).max()?)
}

/// Halves, then steps finer than any digit that the facts mention.
fn fractional_steps(bounds: &[BigDecimal], facts: &[&Fact]) -> Vec<BigDecimal> {
    let divisors = facts.iter().filter_map(|fact| match &fact.term.op {
        Op::Test(_, Value::Number(number)) => decimal(number),
        _ => None,
    });
    let digits = bounds.iter().cloned().chain(divisors).map(|it| it.fractional_digit_count());
    let finest = digits.max().unwrap_or(0);
    let unit = |units: u8, scale| BigDecimal::new(units.into(), scale);
    vec![unit(5, 1), unit(1, finest + 1), unit(1, finest + 6)]
}

fn least_common_multiple(left: BigDecimal, right: BigDecimal) -> BigDecimal {
    let (mut divisor, mut rest) = (left.clone(), right.clone());
    while !rest.is_zero() {
        (divisor, rest) = (rest.clone(), divisor % rest);
    }
    left / divisor * right
}

fn decimal(number: &Number) -> Option<BigDecimal> {
    let exact: BigDecimal = number.as_str().parse().ok()?;
    (exact.fractional_digit_count().abs() <= MAX_EXPONENT).then_some(exact)
}

/// `number` written as `kind`, if it is one.
fn spelt(number: &BigDecimal, kind: Kinds) -> Option<Value> {
    let digits = number.normalized().to_plain_string();
    let text = match (kind, digits.contains('.')) {
        (Kinds::FRACTION, true) | (Kinds::PLAIN_INTEGER, false) => digits,
        (Kinds::POINTED_INTEGER, false) => digits + ".0",
        _ => return None,
    };
    text.parse().ok().map(Value::Number)
}

/// A listed number as `kind`: `enum: [1]` also accepts `1.0`.
pub(super) fn respelt(number: &Number, kind: Kinds) -> Attempt<Option<Value>> {
    let as_listed = Value::Number(number.clone());
    match Kinds::of(&as_listed) {
        own if own == kind => Ok(Some(as_listed)),
        own if (own | kind).meets(Kinds::FRACTION) => Ok(None),
        _ => Ok(spelt(&decimal(number).ok_or(Failure::Unknown(Gap::TOO_LARGE))?, kind)),
    }
}
