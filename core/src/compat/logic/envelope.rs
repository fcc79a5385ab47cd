//! Accounts for a tag or database field that only one of two schemas declares, and so sees.

use std::rc::Rc;

use ahash::AHashMap;

use super::{Bound, Kinds, Lit, Op, Terms};

impl Terms {
    /// `lit` as it applies to an object from which `field` is taken first.
    pub fn blind_to(&mut self, field: &str, lit: Lit, done: &mut AHashMap<Lit, Lit>) -> Lit {
        if let Some(known) = done.get(&lit) {
            return *known;
        }
        let term = Rc::clone(&self[lit]);
        let positive = match term.op {
            Op::All | Op::AtMostOne => {
                let parts = term.parts.iter().map(|part| self.blind_to(field, *part, done));
                let mut parts: Vec<_> = parts.collect();
                parts.sort_unstable();
                self.add(term.op.clone(), parts)
            }
            // A listed object may hold it.
            Op::Required(name) if self.text(name) == field => Lit::FALSE,
            Op::Property(name) if self.text(name) == field => Lit::TRUE,
            Op::Members => {
                let other_field = !self.strings([field]);
                let key = self.all([term.parts[0], other_field]);
                self.members(key, term.parts[1])
            }
            Op::Size(Kinds::OBJECT, bound) => {
                let with_field = match bound {
                    Bound::Min(limit) => Bound::Min(limit.saturating_add(1)),
                    Bound::Max(limit) => Bound::Max(limit.saturating_add(1)),
                };
                let present = self.required(field);
                let cases = [(present, with_field), (!present, bound)].map(|(case, bound)| {
                    let size = self.size(Kinds::OBJECT, bound);
                    self.any([!case, size])
                });
                self.all(cases)
            }
            _ => return lit,
        };
        *done.entry(lit).or_insert(positive.negated_if(!lit.is_positive()))
    }
}
