//! Picks the kind of value that some facts allow, and has one built.

use serde_json::Value;

use super::fact::{Attempt, Fact, Failure, Failures, why_of};
use super::{Scope, Solver};
use crate::compat::logic::{Kinds, Op};

impl Solver<'_> {
    /// A value for the facts that are not choices.
    pub(super) fn model(&mut self, facts: &[Fact], scope: Scope) -> Attempt<Value> {
        self.checker.spend(facts.len());
        let atoms = || facts.iter().filter(|fact| !fact.term.op.is_connective());
        let (mut allowed, mut described) = (Kinds::ANY, Kinds::NONE);
        let mut failures = Failures::default();
        for fact in atoms() {
            let kinds = match (&fact.term.op, fact.lit.is_positive()) {
                (Op::Kinds(kinds), true) => *kinds,
                (Op::Kinds(kinds), false) => !*kinds,
                (Op::Values { .. }, true) => Kinds::SCALAR,
                (op, false) => op.subject(),
                (op, true) => {
                    described = described | op.subject();
                    Kinds::ANY
                }
            };
            if allowed & kinds != allowed {
                allowed = allowed & kinds;
                failures.add(Failure::Impossible(fact.why));
            }
        }
        // Only `type` tells `1.0` from `1`.
        if allowed.meets(Kinds::PLAIN_INTEGER) {
            allowed = allowed & !Kinds::POINTED_INTEGER;
        }
        let mut kinds = [
            Kinds::STRING,
            Kinds::PLAIN_INTEGER,
            Kinds::FRACTION,
            Kinds::BOOLEAN,
            Kinds::OBJECT,
            Kinds::ARRAY,
            Kinds::NULL,
            Kinds::POINTED_INTEGER,
        ];
        kinds.sort_by_key(|kind| !described.meets(*kind) || *kind == Kinds::POINTED_INTEGER);
        for kind in kinds.into_iter().filter(|kind| allowed.meets(*kind)) {
            let about = |op: &Op| !matches!(op, Op::Kinds(_)) && op.subject().meets(kind);
            let relevant: Vec<_> = atoms().filter(|fact| about(&fact.term.op)).collect();
            let attempt = match kind {
                Kinds::OBJECT => self.object(&relevant, scope),
                Kinds::ARRAY => self.array(&relevant, scope),
                _ => self.scalar(kind, &relevant),
            };
            failures.add(match attempt {
                Ok(value) => return Ok(value),
                Err(Failure::Unknown(gap))
                    if gap.path.is_empty() && self.refutes(kind, &relevant) =>
                {
                    Failure::Impossible(why_of(relevant))
                }
                Err(failure) => failure,
            });
        }
        Err(failures.into_failure())
    }
}
