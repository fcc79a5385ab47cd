//! Finds the members or items that `unevaluatedProperties` and `unevaluatedItems` apply to.

use alloc::vec::Vec;

use docschema_json::{Kind, Node, Table};

use super::Evaluator;
use crate::layout::{Id, Keyword};
use crate::plan::name_of;

struct Search<'a> {
    value: Node<'a>,
    /// With their indexes.
    left: Vec<(u32, Node<'a>)>,
    pending: Vec<Id>,
}

impl Evaluator<'_> {
    /// The children of `value` that `checks` do not evaluate, with their indexes.
    ///
    /// A subschema that must hold counts even if it fails. The verdict is the same, and its fields
    /// are not reported as unknown on top of their real faults.
    pub fn unevaluated<'a>(
        &mut self,
        keyword: Keyword,
        checks: &[[u32; 2]],
        value: Node<'a>,
    ) -> Vec<(u32, Node<'a>)> {
        let mut search = Search { value, left: Vec::new(), pending: Vec::new() };
        let kind = if keyword == Keyword::UnevaluatedItems { Kind::Array } else { Kind::Object };
        for child in (0..).zip(value.children()).filter(|_| value.kind() == kind) {
            search.left.push(child);
        }
        let (mut seen, mut checks) = (Table::default(), checks);
        while !search.left.is_empty() {
            for [own, operand] in checks {
                self.strike_evaluated(Keyword::of(*own), *operand, &mut search);
            }
            let Some(id) = search.pending.pop() else { break };
            checks = if seen.is_new(id.into()) { self.plan.checks(id) } else { &[] };
            if self.plan.operand(id, keyword) != 0 {
                search.left.clear();
            }
        }
        search.left
    }

    fn strike_evaluated(&mut self, keyword: Keyword, operand: u32, search: &mut Search<'_>) {
        let (plan, Search { value, left, pending }) = (self.plan, search);
        let (value, is_list) = (*value, value.kind() == Kind::Array);
        match keyword {
            Keyword::Properties | Keyword::Items | Keyword::Contains => {
                left.retain(|(index, child)| match keyword {
                    Keyword::Properties if !is_list => {
                        let properties = plan.properties(operand);
                        self.each_applying(&properties, name_of(*child), &mut |_, _| false)
                    }
                    Keyword::Items if is_list => plan.item(operand, *index) == 0,
                    Keyword::Contains if is_list => {
                        let [id, _, _, _, evaluates] = *plan.record(operand);
                        evaluates == 0 || !self.accepts(id, *child)
                    }
                    _ => true,
                });
            }
            Keyword::AllOf => pending.extend_from_slice(plan.list(operand)),
            Keyword::AnyOf | Keyword::OneOf => {
                let (branches, before) = (plan.list(plan.word(operand)), pending.len());
                for branch in branches.iter().filter(|it| self.accepts(**it, value)) {
                    pending.push(*branch);
                }
                if pending.len() == before {
                    pending.extend_from_slice(branches);
                }
            }
            Keyword::DependentSchemas => {
                for [trigger, id] in plan.pairs(operand) {
                    if plan.has_member(value, *trigger) {
                        pending.push(*id);
                    }
                }
            }
            Keyword::If => {
                let [condition, then, otherwise] = *plan.record(operand);
                let holds = self.accepts(condition, value);
                pending.extend_from_slice(&if holds { [condition, then] } else { [otherwise, 0] });
            }
            _ => {}
        }
    }
}
