//! Verdicts: whether a value matches a subschema.

#[cfg(feature = "bson")]
mod bson;
mod members;
mod scalars;
mod unevaluated;

use alloc::vec::Vec;

use docschema_json::{Decimal, Document, Kind, Node, Table};

use crate::Plan;
use crate::layout::{Header, Id, Keyword};
use crate::pattern::Matcher;

/// Subschemas entered, at all and for each value, before verdicts are remembered. Ordinary schemas
/// stay below it, and those that reach a subschema in many ways stop being exponential.
const PLAIN_STEPS: u64 = 10_000;
const PLAIN_STEPS_PER_VALUE: u64 = 64;
/// A verdict that took fewer steps is not worth its memory.
const REMEMBERED_STEPS: u64 = 32;

pub(crate) struct Evaluator<'p> {
    pub plan: &'p Plan,
    pub matcher: Matcher,
    steps: u64,
    plain_steps: u64,
    /// 1 for invalid and 2 for valid, by [`key`].
    verdicts: Table,
    /// The cyclic subschemas that are being evaluated, by [`key`].
    open: Vec<u64>,
}

impl Plan {
    #[inline]
    pub fn accepts(&self, document: &Document<'_>) -> bool {
        let visible = self.visible(document);
        document.is_finite()
            && self.accepts_part(document, visible.as_ref().unwrap_or(document).root())
    }

    /// Judges one value inside `document`.
    pub fn accepts_part(&self, document: &Document<'_>, part: Node<'_>) -> bool {
        let mut evaluator = Evaluator::new(self, part);
        document.depth() <= self.depth_limit() as usize
            && evaluator.accepts(self.root(), part)
            && !evaluator.matcher.gave_up
    }
}

/// Tells one subschema at one value from all others.
pub(crate) fn key(id: u32, value: Node<'_>) -> u64 {
    u64::from(id) << 32 | u64::from((value.address() / 8) as u32)
}

#[cfg(not(feature = "bson"))]
impl Plan {
    /// No value has a label.
    pub(crate) fn refuses_label(&self, _: u32, _: Node<'_>) -> bool {
        false
    }
}

impl Header {
    #[inline(always)]
    pub(crate) fn admits_type(self, value: Node<'_>) -> bool {
        !self.has(Self::refusing(value.kind())) || self.admits_as_whole(value)
    }

    fn admits_as_whole(self, value: Node<'_>) -> bool {
        self.has(Self::WHOLE_DECIMALS)
            && value.kind() == Kind::Decimal
            && Decimal::new(value.text()).is_whole()
    }
}

impl<'p> Evaluator<'p> {
    #[inline]
    pub fn new(plan: &'p Plan, root: Node<'_>) -> Self {
        let plain_steps = PLAIN_STEPS + PLAIN_STEPS_PER_VALUE * u64::from(root.size());
        let (matcher, steps, verdicts, open) = Default::default();
        Self { plan, matcher, steps, plain_steps, verdicts, open }
    }

    /// Most subschemas only name a type, which this decides without a call.
    #[inline(always)]
    pub fn accepts_inline(&mut self, id: Id, value: Node<'_>) -> bool {
        let header = self.plan.header(id);
        header.admits_type(value) && (header.checks() == 0 || self.enter(id, value))
    }

    #[inline(never)]
    pub fn accepts(&mut self, id: Id, value: Node<'_>) -> bool {
        self.accepts_inline(id, value)
    }

    #[inline(always)]
    fn enter(&mut self, id: Id, value: Node<'_>) -> bool {
        self.steps += 1;
        if self.steps > self.plain_steps || self.plan.header(id).has(Header::CYCLIC) {
            return self.enter_remembering(id, value);
        }
        self.passes(self.plan.checks(id), value)
    }

    #[cold]
    fn enter_remembering(&mut self, id: Id, value: Node<'_>) -> bool {
        let (key, start, outer) = (key(id, value), self.steps, self.open.len());
        if let known @ 1.. = self.verdicts.get(key) {
            return known == 2;
        }
        if self.plan.header(id).has(Header::CYCLIC) {
            // Coming back to it asks nothing new.
            if self.open.contains(&key) {
                return true;
            }
            self.open.push(key);
        }
        let verdict = self.passes(self.plan.checks(id), value);
        self.open.truncate(outer);
        if self.steps - start >= REMEMBERED_STEPS {
            *self.verdicts.entry(key) = 1 + u32::from(verdict);
        }
        verdict
    }

    /// `checks` are those of one subschema, or some of them that do not ask what is evaluated.
    pub fn passes(&mut self, checks: &[[u32; 2]], value: Node<'_>) -> bool {
        use Keyword::*;
        let (plan, kind) = (self.plan, value.kind());
        for &[keyword, operand] in checks {
            let count = || value.children().len() as u32;
            let passes = match Keyword::of(keyword) {
                Const | Enum => scalars::is_listed(plan, operand, value),
                keyword
                @ (Minimum | Maximum | ExclusiveMinimum | ExclusiveMaximum | MultipleOf) => {
                    !value.is_number() || scalars::keeps(keyword, plan.text(operand), value.text())
                }
                MinLength => kind != Kind::String || scalars::has_length(value.text(), operand),
                MaxLength => {
                    kind != Kind::String
                        || !scalars::has_length(value.text(), operand.saturating_add(1))
                }
                Pattern => {
                    let [_, program] = *plan.record(operand);
                    kind != Kind::String || self.matcher.matches(plan, program, value.text())
                }
                Format => kind != Kind::String || self.has_format(operand, value.text()),
                MinItems => kind != Kind::Array || count() >= operand,
                MaxItems => kind != Kind::Array || count() <= operand,
                UniqueItems => kind != Kind::Array || value.has_unique_items(),
                Items => kind != Kind::Array || self.items_pass(operand, value),
                Contains => kind != Kind::Array || self.contains_fault(operand, value).is_none(),
                MinProperties => kind != Kind::Object || count() >= operand,
                MaxProperties => kind != Kind::Object || count() <= operand,
                Properties => kind != Kind::Object || self.members_pass(operand, value),
                PropertyNames => {
                    kind != Kind::Object
                        || value.children().all(|it| self.accepts_name(operand, it))
                }
                DependentRequired => plan.pairs(operand).iter().all(|[trigger, name]| {
                    !plan.has_member(value, *trigger) || plan.has_member(value, *name)
                }),
                DependentSchemas => plan.pairs(operand).iter().all(|[trigger, id]| {
                    !plan.has_member(value, *trigger) || self.accepts(*id, value)
                }),
                AllOf => plan.list(operand).iter().all(|id| self.accepts(*id, value)),
                keyword @ (AnyOf | OneOf) => self.matching_branches(keyword, operand, value) == 1,
                Not => !self.accepts(plan.word(operand), value),
                If => {
                    let consequence = self.consequence(operand, value);
                    self.accepts(consequence, value)
                }
                keyword @ (UnevaluatedProperties | UnevaluatedItems) => {
                    let left = self.unevaluated(keyword, checks, value);
                    left.iter().all(|(_, child)| self.accepts(operand, *child))
                }
                #[cfg(feature = "bson")]
                BsonType => plan.allows_label(operand, value),
                _ => false,
            };
            if !passes {
                return false;
            }
        }
        true
    }

    /// `then` or `else`.
    pub fn consequence(&mut self, at: u32, value: Node<'_>) -> Id {
        let [condition, then, otherwise] = *self.plan.record(at);
        if self.accepts(condition, value) { then } else { otherwise }
    }

    /// Counts as far as `keyword` needs. A branch that the value's tag rules out is not entered.
    pub fn matching_branches(&mut self, keyword: Keyword, at: u32, value: Node<'_>) -> u32 {
        let enough = 1 + u32::from(keyword == Keyword::OneOf);
        let [branches, _, listings] = *self.plan.record(at);
        let (tag, listings) = (self.tag(at, value), self.plan.list(listings));
        let mut count = 0;
        for (index, branch) in self.plan.list(branches).iter().enumerate() {
            let is_open =
                tag.zip(listings.get(index)).is_none_or(|(tag, it)| self.accepts(*it, tag));
            count += u32::from(is_open && self.accepts(*branch, value));
            if count == enough {
                break;
            }
        }
        count
    }

    /// The member that is the first tag of the union at `at`.
    pub fn tag<'a>(&self, at: u32, value: Node<'a>) -> Option<Node<'a>> {
        let [_, tags] = *self.plan.record(at);
        value.member(self.plan.text(*self.plan.list(tags).first()?))
    }
}

impl Plan {
    pub(crate) fn has_member(&self, object: Node<'_>, name: u32) -> bool {
        object.member(self.text(name)).is_some()
    }
}
