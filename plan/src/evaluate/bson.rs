//! The check of `bsonType`, which only documents from a database need. Forms do without this file.

use docschema_json::{Document, Kind, Node, Table};

use super::{Evaluator, key};
use crate::Plan;
use crate::layout::{Id, Keyword};
use crate::plan::name_of;

/// Takes a value, and the labels of the types that one `bsonType` allows it.
type Found<'f> = dyn FnMut(Node<'_>, &[u32]) + 'f;

impl Plan {
    /// A value without a label may be of any type.
    pub(super) fn allows_label(&self, at: u32, value: Node<'_>) -> bool {
        let [_, labels] = *self.record(at);
        value.label() == 0 || self.list(labels).contains(&value.label().into())
    }

    /// Whether the `bsonType` of a subschema fails, which then says more than its `type` does.
    pub(crate) fn refuses_label(&self, id: Id, value: Node<'_>) -> bool {
        let at = self.operand(id, Keyword::BsonType);
        at != 0 && !self.allows_label(at, value)
    }

    /// Gives `found` each `bsonType` that applies to a value of `document`. Of a union, that of the
    /// first branch which accepts the value applies.
    pub fn each_bson_type(&self, document: &Document<'_>, found: &mut Found<'_>) {
        let visible = self.visible(document);
        let root = visible.as_ref().unwrap_or(document).root();
        if document.depth() <= self.depth_limit() as usize {
            let (evaluator, seen) = (Evaluator::new(self, root), Table::default());
            Search { evaluator, seen, found }.visit(self.root(), root);
        }
    }
}

struct Search<'p, 'f> {
    evaluator: Evaluator<'p>,
    /// The subschemas that were entered in place, by [`key`].
    seen: Table,
    found: &'p mut Found<'f>,
}

impl Search<'_, '_> {
    fn in_place(&mut self, id: Id, value: Node<'_>) {
        if id != 0 && self.seen.is_new(key(id, value)) {
            self.visit(id, value);
        }
    }

    fn visit(&mut self, id: Id, value: Node<'_>) {
        use Keyword::*;
        let (plan, kind) = (self.evaluator.plan, value.kind());
        for &[keyword, operand] in plan.checks(id) {
            match Keyword::of(keyword) {
                BsonType => {
                    let [_, labels] = *plan.record(operand);
                    if kind != Kind::Array && !plan.list(labels).is_empty() {
                        (self.found)(value, plan.list(labels));
                    }
                }
                Properties if kind == Kind::Object => {
                    let (properties, mut ids) = (plan.properties(operand), alloc::vec::Vec::new());
                    for member in value.children() {
                        self.evaluator.each_applying(&properties, name_of(member), &mut |_, id| {
                            ids.push(id);
                            true
                        });
                        ids.drain(..).for_each(|id| self.visit(id, member));
                    }
                }
                Items if kind == Kind::Array => (0..)
                    .zip(value.children())
                    .for_each(|(index, item)| self.visit(plan.item(operand, index), item)),
                Contains if kind == Kind::Array => {
                    let id = plan.word(operand);
                    for item in value.children() {
                        if self.evaluator.accepts(id, item) {
                            self.visit(id, item);
                        }
                    }
                }
                keyword @ (UnevaluatedProperties | UnevaluatedItems) => {
                    for (_, child) in self.evaluator.unevaluated(keyword, plan.checks(id), value) {
                        self.visit(operand, child);
                    }
                }
                AllOf => plan.list(operand).iter().for_each(|id| self.in_place(*id, value)),
                AnyOf | OneOf => {
                    let mut branches = plan.list(plan.word(operand)).iter().copied();
                    let branch = branches.find(|id| self.evaluator.accepts(*id, value));
                    self.in_place(branch.unwrap_or(0), value);
                }
                If => {
                    let consequence = self.evaluator.consequence(operand, value);
                    self.in_place(consequence, value);
                }
                DependentSchemas => {
                    for [trigger, id] in plan.pairs(operand) {
                        if plan.has_member(value, *trigger) {
                            self.in_place(*id, value);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
