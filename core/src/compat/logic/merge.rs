//! Makes equal recursive terms one. The store does that for all other terms as they are added.

use std::rc::Rc;

use ahash::AHashMap;

use super::{Lit, Lowered, Op, Term, Terms};

/// Each round looks one level deeper. Giving up only makes the proof slower.
const MAX_ROUNDS: usize = 200;

impl Terms {
    pub fn merge_equal(&mut self, schemas: [&mut Lowered; 2]) {
        let Some(first_equal) = self.recursive.then(|| self.equal_terms()).flatten() else {
            return;
        };
        self.lits.clear();
        for (index, term) in self.terms.iter_mut().enumerate() {
            *term = Rc::new(Term { op: term.op.clone(), parts: parts_in(&first_equal, term) });
            self.lits.insert(Rc::clone(term), first_equal[index]);
        }
        for schema in schemas {
            let families = schema.families.iter_mut().flatten().map(|(_, lit)| lit);
            for lit in schema.lits.iter_mut().chain(families) {
                *lit = class_of(&first_equal, *lit);
            }
        }
    }

    /// Assumes that all terms of one operation are equal, then tells apart those whose parts
    /// differ until nothing changes. A class is named by its first term.
    fn equal_terms(&self) -> Option<Vec<Lit>> {
        let mut by_op: AHashMap<&Op, Lit> = AHashMap::new();
        let indexed = || self.terms.iter().enumerate();
        let mut classes: Vec<_> = indexed()
            .map(|(index, term)| *by_op.entry(&term.op).or_insert(Lit::of_term(index)))
            .collect();
        let mut by_parts = AHashMap::with_capacity(classes.len());
        for _ in 0..MAX_ROUNDS {
            by_parts.clear();
            let refined: Vec<_> = indexed()
                .map(|(index, term)| {
                    let signature = (classes[index], parts_in(&classes, term));
                    *by_parts.entry(signature).or_insert(Lit::of_term(index))
                })
                .collect();
            if refined == classes {
                return Some(classes);
            }
            classes = refined;
        }
        None
    }
}

fn class_of(classes: &[Lit], lit: Lit) -> Lit {
    classes[lit.term()].negated_if(!lit.is_positive())
}

fn parts_in(classes: &[Lit], term: &Term) -> Vec<Lit> {
    let mut parts: Vec<_> = term.parts.iter().map(|part| class_of(classes, *part)).collect();
    if term.op.is_connective() {
        parts.sort_unstable();
    }
    parts
}
