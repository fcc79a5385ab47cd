//! Picks the branch of a failed `anyOf` or `oneOf` that the value was meant for.

use alloc::vec::Vec;

use docschema_json::Node;

use super::collect::{MAX_CAUSES, MAX_EXPECTED};
use super::{Case, Cause, Expected, Explanation};
use crate::layout::{DECLARED, Id, Keyword, REQUIRED};
use crate::scope::Reach;

/// Nested unions without tags multiply. Past this many steps, a union is reported as a whole.
const MAX_STEPS: usize = 20_000;

#[derive(Clone, Copy)]
struct Branch {
    id: Id,
    /// A range of the causes.
    causes: [usize; 2],
}

impl<'a> Explanation<'a> {
    /// For a union of which the value matches no branch.
    pub(super) fn collect_union(&mut self, step: u32, keyword: Keyword, at: u32, value: Node<'a>) {
        let (start, capacity) = (self.causes.len(), self.capacity);
        let mut branches = self.collect_branches(step, at, value);
        let end = self.causes.len();
        self.choose(step, at, value, &mut branches);
        // The chosen causes take the place of all the branches' own.
        let chosen = self.causes.len() - end;
        self.causes.copy_within(end.., start);
        self.causes.truncate(start + chosen);
        self.capacity = capacity;
        // A branch without causes leads back to a subschema whose causes are being collected.
        if chosen == 0 && branches.iter().all(|it| it.causes[0] < it.causes[1]) {
            self.add(step, keyword, 0);
        }
    }

    fn collect_branches(&mut self, step: u32, at: u32, value: Node<'a>) -> Vec<Branch> {
        let plan = self.evaluator.plan;
        let [ids, _, listings] = plan.record(at).map(|list| plan.list(list));
        // Where the tag picks some branch, those that it rules out need no closer look.
        let tag = self.evaluator.tag(at, value);
        let tag = tag
            .filter(|tag| listings.iter().any(|it| *it != 0 && self.evaluator.accepts(*it, *tag)));
        let mut branches = Vec::new();
        for (index, id) in ids.iter().enumerate() {
            if self.steps.len() > MAX_STEPS {
                branches.clear();
                break;
            }
            if tag
                .zip(listings.get(index))
                .is_some_and(|(tag, it)| !self.evaluator.accepts(*it, tag))
            {
                continue;
            }
            let start = self.causes.len();
            self.capacity = start + MAX_CAUSES;
            self.collect_failing(step, *id, value);
            self.keep_one_per_cause(start);
            let causes = [start, self.causes.len()];
            if self.find(causes, self.step(step).place, &[Keyword::FalseSchema]).is_none() {
                branches.push(Branch { id: *id, causes });
            }
        }
        branches
    }

    /// Rules branches out by type, by value and by tag, then takes the nearest miss. It adds the
    /// causes that stand for the union.
    fn choose(&mut self, step: u32, at: u32, value: Node<'a>, branches: &mut Vec<Branch>) {
        use Keyword::{Const, Enum, Required, Type};
        let (plan, here) = (self.evaluator.plan, self.step(step).place);
        if branches.is_empty()
            || self.rule_out(branches, step, here, &[Type])
            || self.rule_out(branches, step, here, &[Const, Enum])
        {
            return;
        }
        let [_, tags] = *plan.record(at);
        for tag in plan.list(tags) {
            let place = self.place_of_field(value, *tag);
            if self.rule_out(branches, step, place, &[Const, Enum, Type]) {
                return;
            }
            // Until the tag is given, nothing says which other fields are wanted.
            if branches.len() > 1 && self.all_have(branches, place, &[Required]) {
                return self.repeat(branches);
            }
        }
        if branches.len() > 1 {
            let known = |branch: &Branch| {
                let scope = plan.scope(&[branch.id], Reach::Possible, None);
                value
                    .children()
                    .filter(|it| plan.names(&scope, it.name(), DECLARED | REQUIRED))
                    .count()
            };
            let most = branches.iter().map(known).fold(0, usize::max);
            keep(branches, &|branch| known(branch) == most);
        }
        if !self.add_either_field(branches, step) {
            let mut nearest = branches[0];
            for branch in branches.iter() {
                if self.distance(branch) < self.distance(&nearest) {
                    nearest = *branch;
                }
            }
            self.repeat(&[nearest]);
        }
    }

    /// Fewer causes are nearer, and of as many the deeper ones.
    fn distance(&self, Branch { causes: [start, end], .. }: &Branch) -> usize {
        let depths = (*start..*end).map(|index| self.step(self.causes[index].step).depth);
        256 * (end - start + 1) - depths.fold(255, u32::min) as usize
    }

    fn all_have(&self, branches: &[Branch], place: u64, keywords: &[Keyword]) -> bool {
        branches.iter().all(|branch| self.find(branch.causes, place, keywords).is_some())
    }

    /// Adds the causes that all of `branches` have.
    fn repeat(&mut self, branches: &[Branch]) {
        let Some((Branch { causes: [start, end], .. }, others)) = branches.split_first() else {
            return;
        };
        for index in *start..*end {
            let cause = self.causes[index];
            if self.all_have(others, self.place(&cause), &[cause.keyword]) {
                self.causes.push(cause);
            }
        }
    }

    /// Drops the branches that fail one of `keywords` at `place`. If all do, it adds instead one
    /// cause that lists what any of them expects, and says so.
    fn rule_out(
        &mut self,
        branches: &mut Vec<Branch>,
        step: u32,
        place: u64,
        keywords: &[Keyword],
    ) -> bool {
        if !self.all_have(branches, place, keywords) {
            keep(branches, &|branch| self.find(branch.causes, place, keywords).is_none());
            return false;
        }
        let merged = self.causes.len();
        for branch in branches.iter() {
            let Some(cause) = self.find(branch.causes, place, keywords) else { continue };
            if self.causes.len() == merged {
                // A branch's title does not describe a cause that several branches share.
                let is_union = branches.len() > 1 && place == self.step(step).place;
                self.add_case(
                    if is_union { step } else { cause.step },
                    cause.keyword,
                    cause.case,
                    0,
                );
            }
            for index in cause.expected[0]..cause.expected[1] {
                self.expect_once(self.titled(&cause, self.expected[index as usize]));
            }
        }
        if let Some(cause) = self.causes.get_mut(merged)
            && cause.keyword == Keyword::Const
            && cause.expected[1] - cause.expected[0] > 1
        {
            cause.keyword = Keyword::Enum;
        }
        true
    }

    fn expect_once(&mut self, expected: Expected) {
        let plan = self.evaluator.plan;
        let known = self.causes.last().map_or(&[][..], |last| self.expected(last));
        let is_same = |own: &Expected| match (*own, expected) {
            (Expected::Value(a, _), Expected::Value(b, _)) => {
                plan.constant(a).equals(plan.constant(b))
            }
            _ => *own == expected,
        };
        if known.len() < MAX_EXPECTED as usize && !known.iter().any(is_same) {
            self.expect(expected);
        }
    }

    /// A union of titled constants is how a schema labels the options of a list.
    fn titled(&self, cause: &Cause, expected: Expected) -> Expected {
        let step = self.step(cause.step);
        let is_option =
            self.expected(cause).len() == 1 && self.step(step.parent).depth == step.depth;
        match expected {
            Expected::Value(value, 0) if is_option => {
                Expected::Value(value, self.evaluator.plan.operand(step.id, Keyword::Title))
            }
            _ => expected,
        }
    }

    /// One cause for branches that each lack just one field: "Email or Phone is required".
    fn add_either_field(&mut self, branches: &[Branch], step: u32) -> bool {
        let (before, depth) = (self.causes.len(), self.step(step).depth + 1);
        for Branch { causes: [start, end], .. } in branches {
            let only = self.causes.get(*start).copied().filter(|cause| {
                end - start == 1
                    && (cause.keyword, cause.case) == (Keyword::Required, Case::Usual)
                    && self.step(cause.step).depth == depth
            });
            let Some(cause) = only else {
                self.causes.truncate(before);
                return false;
            };
            if self.causes.len() == before {
                self.add_case(cause.step, Keyword::Required, Case::Either, 0);
            }
            self.expect_once(Expected::Field(self.step(cause.step).name));
        }
        let is_choice = self.causes.last().is_some_and(|last| self.expected(last).len() > 1);
        self.causes.truncate(before + usize::from(is_choice));
        is_choice
    }
}

#[inline(never)]
fn keep(branches: &mut Vec<Branch>, is_kept: &dyn Fn(&Branch) -> bool) {
    branches.retain(is_kept);
}
