//! What a message calls a field. It repeats no data from the document, so it is safe to log.

use alloc::string::String;
use alloc::vec::Vec;

use super::wording::{Wording, shortened};
use crate::Segment;
use crate::layout::{DECLARED, Header, Id, Keyword, REQUIRED};
use crate::scope::Reach;
use crate::text::{decimal_digits, joined};

const MAX_UNKNOWN_NAME: usize = 40;

impl Wording<'_> {
    /// The subschemas that describe the value at `path`, the most particular to that place first.
    pub(super) fn scope(&self, path: &[Segment<'_>]) -> Vec<Id> {
        let mut seeds = Vec::new();
        if let Some((segment, outer)) = path.split_last() {
            seeds = self.plan.scope(
                &self.plan.step(&self.scope(outer), *segment),
                Reach::Certain,
                None,
            );
        }
        // What was entered at a field does not describe the fields beside it.
        if self.fault.path.starts_with(path) {
            let first_entered = seeds.len();
            for step in self.fault.explanation.trail(self.fault.cause.step) {
                if step.depth as usize == path.len() {
                    seeds.push(step.id);
                }
            }
            seeds[first_entered..].reverse();
        }
        self.plan.scope(&seeds, Reach::Certain, None)
    }

    /// `is_named` says that the last name in `path` comes from the schema.
    pub(super) fn label(&self, path: &[Segment<'_>], is_named: bool) -> String {
        let by_name = self.fault.labels_by_name;
        let mut titles =
            self.scope(path).into_iter().map(|id| self.plan.operand(id, Keyword::Title));
        if let Some(title) = titles.find(|title| *title != 0 && !by_name) {
            return joined(&[self.plan.text(title)]);
        }
        let Some((segment, outer)) = path.split_last() else {
            return self.phrase("label.root", &[]);
        };
        let (keys, number) = match *segment {
            Segment::Field(name) if by_name || is_named || !self.is_data(outer, name) => {
                return shortened(if name.is_empty() { "\"\"" } else { name });
            }
            Segment::Field(_) => (["label.entry", "label.rootEntry"], 0),
            Segment::Index(index) => (["label.item", "label.rootItem"], index.saturating_add(1)),
        };
        let (label, number) = (self.label(outer, false), decimal_digits(number));
        self.phrase(keys[usize::from(outer.is_empty())], &[("label", &label), ("number", &number)])
    }

    /// Whether a member's name may be data: a key of a map, or nothing like a field's name.
    fn is_data(&self, object: &[Segment<'_>], name: &str) -> bool {
        let plan = self.plan;
        let scope = plan.scope(&self.scope(object), Reach::Possible, None);
        let takes_values = |id| id != 0 && !plan.header(id).has(Header::FALSE);
        let is_map = |id: &Id| {
            let properties = plan.properties_of(*id);
            !properties.patterns.is_empty()
                || takes_values(properties.additional)
                || takes_values(plan.operand(*id, Keyword::UnevaluatedProperties))
                || takes_values(plan.operand(*id, Keyword::PropertyNames))
        };
        let is_letter =
            |byte: u8| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'$' | 0x80..);
        let is_like_a_field = name.len() <= MAX_UNKNOWN_NAME
            && name.bytes().next().is_none_or(is_letter)
            && name.bytes().all(|byte| is_letter(byte) || matches!(byte, b'0'..=b'9' | b'-'));
        !plan.names(&scope, name, DECLARED | REQUIRED)
            && (!is_like_a_field || scope.iter().any(is_map))
    }
}
