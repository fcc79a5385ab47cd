//! Walks the subschemas that a value fails, and notes a cause for each failing check.

use docschema_json::{Kind, Node};

use super::{Case, Cause, Expected, Explanation, MAX_ISSUES, Step};
use crate::Segment;
use crate::evaluate::key;
use crate::layout::{Header, Id, Keyword, Type};
use crate::plan::name_of;

/// Enough to fill the issues once repeats are dropped, and to tell a near miss from a far one.
pub const MAX_CAUSES: usize = 4 * MAX_ISSUES;
/// Longer lists are cut short when they are worded.
pub const MAX_EXPECTED: u32 = 64;

impl<'a> Explanation<'a> {
    pub(super) fn add(&mut self, step: u32, keyword: Keyword, limit: u32) {
        self.add_case(step, keyword, Case::Usual, limit);
    }

    #[inline(never)]
    pub(super) fn add_case(&mut self, step: u32, keyword: Keyword, case: Case, limit: u32) {
        let expected = [self.expected.len() as u32; 2];
        self.causes.push(Cause { step, keyword, case, limit, expected });
    }

    /// Adds to what the last cause expects.
    #[inline(never)]
    pub(super) fn expect(&mut self, expected: Expected) {
        self.expected.push(expected);
        if let Some(last) = self.causes.last_mut() {
            last.expected[1] = self.expected.len() as u32;
        }
    }

    fn is_full(&self) -> bool {
        self.causes.len() >= self.capacity
    }

    fn push(&mut self, step: Step<'a>) -> u32 {
        self.steps.push(step);
        self.steps.len() as u32 - 1
    }

    /// The step to a member or, with an `index`, to an item.
    fn child(&mut self, parent: u32, id: Id, child: Node<'a>, index: Option<u32>) -> u32 {
        let segment = index.map_or(Segment::Field(child.name()), Segment::Index);
        let (depth, place) = (self.step(parent).depth + 1, key(0, child));
        self.push(Step { parent, id, depth, place, segment, name: 0 })
    }

    /// Equal for one field of one object, whether it is there or not.
    pub(super) fn place_of_field(&self, object: Node<'_>, name: u32) -> u64 {
        let member = object.member(self.evaluator.plan.text(name));
        member.map_or(key(name, object), |member| key(0, member))
    }

    /// Adds a cause on the field that the schema calls `name`.
    fn add_on_field(
        &mut self,
        parent: u32,
        object: Node<'_>,
        name: u32,
        keyword: Keyword,
        case: Case,
    ) {
        let (depth, place) = (self.step(parent).depth + 1, self.place_of_field(object, name));
        let segment = Segment::Field(self.evaluator.plan.text(name));
        let step = self.push(Step { parent, id: 0, depth, place, segment, name });
        self.add_case(step, keyword, case, 0);
    }

    pub(super) fn collect_not_finite(&mut self, step: u32, value: Node<'a>) {
        if value.kind() == Kind::NotFinite {
            self.add_case(step, Keyword::Type, Case::Finite, 0);
        }
        for (index, child) in (0..).zip(value.children()) {
            let (steps, causes) = (self.steps.len(), self.causes.len());
            if causes < MAX_ISSUES {
                let next =
                    self.child(step, 0, child, (value.kind() == Kind::Array).then_some(index));
                self.collect_not_finite(next, child);
            }
            if self.causes.len() == causes {
                self.steps.truncate(steps);
            }
        }
    }

    /// Collects from a subschema that applies to the same value as `parent`'s.
    fn collect_in_place(&mut self, parent: u32, id: Id, value: Node<'a>) {
        if !self.is_full() && !self.evaluator.accepts(id, value) {
            self.collect_failing(parent, id, value);
        }
    }

    /// The same, for one that the value is known to fail.
    pub(super) fn collect_failing(&mut self, parent: u32, id: Id, value: Node<'a>) {
        let outer = *self.step(parent);
        let is_open = self.evaluator.plan.header(id).has(Header::CYCLIC)
            && self.trail(parent).any(|step| step.id == id && step.place == outer.place);
        if !is_open {
            let step = self.push(Step { parent, id, ..outer });
            self.collect(step, value);
        }
    }

    /// Where `id` is `false` and a keyword is given for that, the cause is that keyword's.
    fn collect_child(
        &mut self,
        parent: u32,
        id: Id,
        child: (Option<u32>, Node<'a>),
        refusal: Option<Keyword>,
    ) {
        if !self.is_full() && !self.evaluator.accepts(id, child.1) {
            let step = self.child(parent, if refusal.is_some() { 0 } else { id }, child.1, child.0);
            match refusal {
                Some(keyword) => self.add(step, keyword, 0),
                None => self.collect(step, child.1),
            }
        }
    }

    /// Collects from the subschema of `step`.
    pub(super) fn collect(&mut self, step: u32, value: Node<'a>) {
        let (plan, id) = (self.evaluator.plan, self.step(step).id);
        let header = plan.header(id);
        if header.has(Header::FALSE) {
            self.add(step, Keyword::FalseSchema, 0);
        } else if !header.admits_type(value) && !plan.refuses_label(id, value) {
            self.add(step, Keyword::Type, 0);
            for allowed in Type::ALL.into_iter().filter(|it| header.allows(*it)) {
                self.expect(Expected::Type(allowed));
            }
        }
        if value.kind() == Kind::Object {
            for name in plan.properties_of(id).required {
                if !self.is_full() && !plan.has_member(value, *name) {
                    self.add_on_field(step, value, *name, Keyword::Required, Case::Usual);
                }
            }
        }
        for check in plan.checks(id) {
            self.collect_check(step, check, value);
        }
    }

    fn collect_check(&mut self, step: u32, check: &[u32; 2], value: Node<'a>) {
        use Keyword::*;
        let (plan, keyword, operand) = (self.evaluator.plan, Keyword::of(check[0]), check[1]);
        let is_false = |id| plan.header(id).has(Header::FALSE);
        let (is_object, is_list) = (value.kind() == Kind::Object, value.kind() == Kind::Array);
        match keyword {
            Properties if is_object => {
                let properties = plan.properties(operand);
                let mut applying = alloc::vec::Vec::new();
                for member in value.children() {
                    self.evaluator.each_applying(&properties, name_of(member), &mut |_, id| {
                        applying.push(id);
                        true
                    });
                    for id in &applying {
                        let is_unknown = *id == properties.additional && is_false(*id);
                        self.collect_child(
                            step,
                            *id,
                            (None, member),
                            is_unknown.then_some(AdditionalProperties),
                        );
                    }
                    applying.clear();
                }
            }
            Items if is_list => {
                let [leading, rest, is_additional] = *plan.record(operand);
                for (index, item) in (0..).zip(value.children()) {
                    let is_rest = index >= plan.word(leading);
                    if is_rest && is_additional != 0 && is_false(rest) {
                        return self.add(step, AdditionalItems, index);
                    }
                    self.collect_child(step, plan.item(operand, index), (Some(index), item), None);
                }
            }
            UnevaluatedProperties | UnevaluatedItems => {
                let checks = plan.checks(self.step(step).id);
                for (_, child) in self.evaluator.unevaluated(keyword, checks, value) {
                    if is_object {
                        self.collect_child(step, operand, (None, child), Some(keyword));
                    } else if !self.evaluator.accepts(operand, child) {
                        return self.add(step, keyword, 0);
                    }
                }
            }
            AllOf => {
                plan.list(operand).iter().for_each(|id| self.collect_in_place(step, *id, value))
            }
            _ if self.is_full() => {}
            AnyOf | OneOf => match self.evaluator.matching_branches(keyword, operand, value) {
                0 => self.collect_union(step, keyword, operand, value),
                1 => {}
                _ => self.add_case(step, keyword, Case::Several, 0),
            },
            _ if self.evaluator.passes(core::slice::from_ref(check), value) => {}
            _ => self.collect_failed(step, keyword, operand, value),
        }
    }

    fn collect_failed(&mut self, step: u32, keyword: Keyword, operand: u32, value: Node<'a>) {
        use Keyword::*;
        let plan = self.evaluator.plan;
        let [first, second] = *plan.record(operand);
        match keyword {
            Const | Enum => {
                self.add(step, keyword, 0);
                for index in 0..second.min(MAX_EXPECTED) {
                    self.expect(Expected::Value(first.wrapping_add(index), 0));
                }
            }
            Pattern if self.evaluator.matcher.is_too_complex => {
                self.add_case(step, keyword, Case::Complex, 0);
            }
            Pattern | Format => self.add(step, keyword, first),
            Contains => {
                let (keyword, limit) =
                    self.evaluator.contains_fault(operand, value).unwrap_or((keyword, 0));
                self.add(step, keyword, limit);
            }
            PropertyNames => {
                for member in value.children() {
                    if !self.is_full() && !self.evaluator.accepts_name(operand, member) {
                        let field = self.child(step, 0, member, None);
                        self.add(field, keyword, 0);
                    }
                }
            }
            DependentRequired | DependentSchemas => {
                for &[trigger, wanted] in plan.pairs(operand) {
                    if !plan.has_member(value, trigger) || self.is_full() {
                    } else if keyword == DependentSchemas {
                        self.collect_in_place(step, wanted, value);
                    } else if !plan.has_member(value, wanted)
                        && !plan.properties_of(self.step(step).id).required.contains(&wanted)
                    {
                        self.add_on_field(step, value, wanted, keyword, Case::Usual);
                        self.expect(Expected::Field(trigger));
                    }
                }
            }
            If => {
                let consequence = self.evaluator.consequence(operand, value);
                self.collect_in_place(step, consequence, value);
            }
            // `{"not": {"required": ["a"]}}` is how a schema forbids a field.
            Not if value.kind() == Kind::Object && second != 0 => {
                let (last, others) = plan.list(second).split_last().unwrap_or((&0, &[]));
                let case = if others.is_empty() { Case::Field } else { Case::Together };
                self.add_on_field(step, value, *last, keyword, case);
                others.iter().for_each(|name| self.expect(Expected::Field(*name)));
            }
            _ => self.add(step, keyword, operand),
        }
    }
}
