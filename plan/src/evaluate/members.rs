//! The checks of an object's members and a list's items.

use docschema_json::{Name, Node};

use super::Evaluator;
use crate::layout::{DECLARED, Id, Keyword, REQUIRED};
use crate::plan::{Properties, name_of};

impl Evaluator<'_> {
    /// One pass does `properties`, `required` and `additionalProperties`.
    pub(super) fn members_pass(&mut self, at: u32, object: Node<'_>) -> bool {
        let properties = self.plan.properties(at);
        let mut required = 0;
        for member in object.children() {
            let [flags, id] = properties.field(name_of(member)).unwrap_or_default();
            required += flags & REQUIRED;
            let passes = if properties.patterns.is_empty() {
                self.accepts_inline(
                    if flags & DECLARED == 0 { properties.additional } else { id },
                    member,
                )
            } else {
                self.each_applying(&properties, name_of(member), &mut |own, id| {
                    own.accepts(id, member)
                })
            };
            if !passes {
                return false;
            }
        }
        required as usize == properties.required.len()
    }

    /// Gives `visit` the subschemas of the member `name`, for as long as it returns true.
    pub fn each_applying(
        &mut self,
        properties: &Properties<'_>,
        name: Name<'_>,
        visit: &mut dyn FnMut(&mut Self, Id) -> bool,
    ) -> bool {
        let [flags, id] = properties.field(name).unwrap_or_default();
        let mut is_named = flags & DECLARED != 0;
        if is_named && !visit(self, id) {
            return false;
        }
        for [program, id] in properties.patterns {
            if self.matcher.matches(self.plan, *program, name.text) {
                is_named = true;
                if !visit(self, *id) {
                    return false;
                }
            }
        }
        is_named || properties.additional == 0 || visit(self, properties.additional)
    }

    pub fn accepts_name(&mut self, id: Id, member: Node<'_>) -> bool {
        member.with_name_as_value(|name| {
            // Successive names have one address, so they must not share remembered verdicts.
            let mut own = Evaluator::new(self.plan, name);
            core::mem::swap(&mut own.matcher, &mut self.matcher);
            let verdict = own.accepts(id, name);
            core::mem::swap(&mut own.matcher, &mut self.matcher);
            verdict
        })
    }

    pub(super) fn items_pass(&mut self, at: u32, list: Node<'_>) -> bool {
        let [leading, rest] = *self.plan.record(at);
        let mut leading = self.plan.list(leading).iter();
        list.children()
            .all(|item| self.accepts_inline(leading.next().copied().unwrap_or(rest), item))
    }

    /// The keyword that `list` fails, and its limit.
    pub fn contains_fault(&mut self, at: u32, list: Node<'_>) -> Option<(Keyword, u32)> {
        let [id, least, most, is_stated] = *self.plan.record(at);
        let count = list.children().filter(|item| self.accepts(id, *item)).count() as u32;
        if count < least {
            return Some((
                if is_stated != 0 { Keyword::MinContains } else { Keyword::Contains },
                least,
            ));
        }
        (count > most).then_some((Keyword::MaxContains, most))
    }
}
