//! Finds an array, item by item.

use std::rc::Rc;

use serde_json::Value;

use super::fact::{Attempt, Fact, Failure, Failures, Sizes, Why, why_of};
use super::{Gap, Outcome, Scope, Solver};
use crate::compat::logic::{Bound, Lit, Op, typed};

const MAX_ITEMS: usize = 200_000;
const INTERACTING: Gap = Gap::here("the rules for the items interact");

/// At least `count` items from index `first` on satisfy `lit`.
#[derive(Clone, Copy)]
struct Demand {
    first: usize,
    lit: Lit,
    count: u64,
}

/// What the facts say about an array's items, and what has been chosen for them.
#[derive(Clone, Default)]
struct Plan {
    /// A rule for the items from the first index up to, not including, the second.
    rules: Vec<(usize, usize, Lit)>,
    least: usize,
    most: usize,
    scope: Scope,
    why: Why,
}

impl Plan {
    fn goal(&self, index: usize) -> Vec<Lit> {
        let covering = self.rules.iter().filter(|(from, to, _)| (*from..*to).contains(&index));
        covering.map(|(.., lit)| *lit).collect()
    }

    /// From this index on, all items are under the same rules.
    fn tail(&self) -> usize {
        let edges =
            self.rules.iter().map(|&(from, to, _)| if to == usize::MAX { from } else { to });
        edges.max().unwrap_or(0)
    }

    fn require(&mut self, from: usize, to: usize, lit: Lit) {
        self.rules.push((from, to, lit));
        self.least = self.least.max(to);
    }
}

impl Solver<'_> {
    pub(super) fn array(&mut self, facts: &[&Fact], scope: Scope) -> Attempt<Value> {
        let Sizes { least, most, .. } = Sizes::new(facts)?;
        let (scope, why) = (self.item_scope(scope), why_of(facts.iter().copied()));
        let mut given = Plan { rules: Vec::new(), least, most, scope, why };
        let (mut demands, mut capped, mut unique) = (Vec::new(), Vec::new(), None);
        for Fact { lit, term, .. } in facts {
            let part = term.parts.first().copied().unwrap_or(Lit::TRUE);
            match (&term.op, lit.is_positive()) {
                (Op::Item(index), true) => given.rules.push((*index, index + 1, part)),
                (Op::Item(index), false) => given.require(*index, index + 1, !part),
                (Op::ItemsFrom(first), true) => given.rules.push((*first, usize::MAX, part)),
                (Op::ItemsFrom(first), false) => {
                    demands.push(Demand { first: *first, lit: !part, count: 1 });
                }
                (Op::Contains(bound), _) => match bound.as_stated_by(*lit) {
                    Bound::Min(count) => demands.push(Demand { first: 0, lit: part, count }),
                    Bound::Max(0) => given.rules.push((0, usize::MAX, !part)),
                    Bound::Max(count) => capped.push((part, count)),
                },
                (Op::Unique, positive) => unique = Some(positive),
                _ => {}
            }
        }
        let exceeds =
            |it: &Demand| capped.iter().any(|(lit, most)| *lit == it.lit && it.count > *most);
        if given.least > given.most || demands.iter().any(exceeds) {
            return Err(Failure::Impossible(why));
        }

        if capped.iter().any(|(lit, most)| self.unavoidable(&given, *lit) > *most) {
            return Err(Failure::Impossible(why));
        }

        // Only a failure that owes nothing to earlier picks is a proof.
        let mut plan = given.clone();
        for demand in &demands {
            if self.meet(&mut plan, *demand).is_err() {
                self.meet(&mut given.clone(), *demand)?;
                return Err(Failure::Unknown(INTERACTING));
            }
        }
        let attempt = self.items(&plan, unique, &capped).map(Value::Array);
        match attempt {
            Ok(array) if facts.iter().all(|fact| self.holds(fact.lit, &array)) => Ok(array),
            Err(failure) if demands.is_empty() && capped.is_empty() => Err(failure),
            _ => self.items(&given, unique, &[]).and(Err(Failure::Unknown(INTERACTING))),
        }
    }

    /// How many items, at the least, `lit` holds for.
    fn unavoidable(&mut self, plan: &Plan, lit: Lit) -> u64 {
        let tail = plan.tail();
        let forced = (0..plan.least.min(tail + 1)).filter(|index| {
            matches!(self.item(plan, *index, &[!lit]), Err(Failure::Impossible(_)))
        });
        forced.map(|index| (if index == tail { plan.least - tail } else { 1 }) as u64).sum()
    }

    /// Picks the first items that can meet `demand`.
    fn meet(&mut self, plan: &mut Plan, demand: Demand) -> Attempt<()> {
        let mut failures = Failures::because(plan.why);
        let mut missing = usize::try_from(demand.count).unwrap_or(usize::MAX);
        let tail = plan.tail().max(demand.first);
        for index in (demand.first..=tail).take_while({
            let most = plan.most;
            move |index| *index < most
        }) {
            match self.item(plan, index, &[demand.lit]) {
                Ok(_) => {
                    let taken = if index == tail { missing.min(plan.most - index) } else { 1 };
                    plan.require(index, index + taken, demand.lit);
                    missing -= taken;
                }
                Err(failure) => failures.add(failure),
            }
            if missing == 0 {
                return Ok(());
            }
        }
        Err(failures.into_failure())
    }

    fn item(&mut self, plan: &Plan, index: usize, also: &[Lit]) -> Attempt<Rc<Value>> {
        self.checker.spend(plan.rules.len() + also.len());
        if self.checker.steps_left() == 0 {
            return Err(Failure::Unknown(Gap::OUT_OF_BUDGET));
        }
        self.solve([&plan.goal(index), also].concat(), plan.scope).for_part("*", plan.why)
    }

    fn items(
        &mut self,
        plan: &Plan,
        unique: Option<bool>,
        capped: &[(Lit, u64)],
    ) -> Attempt<Vec<Value>> {
        let twins = if unique == Some(false) { Some(self.twins(plan)?) } else { None };
        let length = twins.as_ref().map_or(plan.least, |(_, second, _)| plan.least.max(second + 1));
        let mut items: Vec<Value> = Vec::new();
        for index in 0..length {
            if index > plan.tail() && length > MAX_ITEMS {
                return Err(Failure::Unknown(Gap::TOO_LARGE));
            }
            let mut item = self.item(plan, index, &[])?;
            let mut also = Vec::new();
            if unique == Some(true) && index > 0 {
                also.push(!self.terms.values(items.iter().map(|item| typed::split(item).1)));
                self.checker.spend(index);
                item = match self.item(plan, index, &also) {
                    // With one rule for all items, there are too few values whichever are picked.
                    Err(Failure::Impossible(_)) if plan.tail() > 0 => {
                        return Err(Failure::Unknown(INTERACTING));
                    }
                    attempt => attempt?,
                };
            }
            if !capped.is_empty() {
                also.extend(capped.iter().map(|(lit, _)| !*lit));
                item = self.item(plan, index, &also).unwrap_or(item);
            }
            items.push(self.copy(&item));
        }
        if let Some((first, second, value)) = twins {
            (items[first], items[second]) = (self.copy(&value), self.copy(&value));
        }
        Ok(items)
    }

    /// The earliest two places that can hold one value, and that value.
    fn twins(&mut self, plan: &Plan) -> Attempt<(usize, usize, Rc<Value>)> {
        let mut failures = Failures::because(plan.why);
        for second in (1..=plan.tail() + 1).take_while(|index| *index < plan.most) {
            for first in 0..second {
                match self.solve([plan.goal(first), plan.goal(second)].concat(), plan.scope) {
                    Outcome::Found(value) => return Ok((first, second, value)),
                    Outcome::Impossible => self.checker.spend(plan.rules.len()),
                    Outcome::Unknown(gap) => failures.add(Failure::Unknown(gap.inside("*"))),
                }
                if self.checker.steps_left() == 0 {
                    return Err(Failure::Unknown(Gap::OUT_OF_BUDGET));
                }
            }
        }
        Err(failures.into_failure())
    }
}
