//! Turns searches into verdicts. No witness leaves here before the evaluator and `jsonschema`
//! have both confirmed it.

use std::rc::Rc;

use ahash::AHashMap;
use serde_json::Value;

use super::logic::{Lit, Lowered, typed};
use super::search::{Gap, Outcome, Scope, Solver};
use super::{Answer, Direction, NEW, OLD, Verdict};
use crate::json::{Document, pointer};
use crate::schema::Options;
use crate::schema::bson::Types;
use crate::schema::graph::NodeId;
use crate::validate::{Reference, Validator};

/// Steps for each of the four verdicts: well under a second of work. Counting steps, not time,
/// gives the same answer on every machine.
const VERDICT_BUDGET: u64 = 10_000_000;

pub struct Prover<'a> {
    pub solver: Solver<'a>,
    pub schemas: [&'a Lowered; 2],
    pub validators: [&'a Validator; 2],
    references: [Reference; 2],
    roots: [Lit; 2],
    /// Holds for a document without the fields that neither schema sees.
    visible: Lit,
}

impl Direction {
    /// The schema whose documents are in question, and the one they must match.
    pub(super) fn sides(self) -> (usize, usize) {
        match self {
            Self::OldInNew => (OLD, NEW),
            Self::NewInOld => (NEW, OLD),
        }
    }
}

impl<'a> Prover<'a> {
    pub fn new(
        mut solver: Solver<'a>,
        schemas: [&'a Lowered; 2],
        validators: [&'a Validator; 2],
        references: [Reference; 2],
        options: Options,
    ) -> Self {
        let mut roots = schemas.map(|schema| schema.lit(NodeId::ROOT));
        let mut visible = Lit::TRUE;
        if options.stored {
            let undeclared = schemas.map(|schema| schema.graph.undeclared_envelope());
            for (side, other) in Direction::BOTH.map(Direction::sides) {
                for field in
                    undeclared[side].iter().filter(|field| !undeclared[other].contains(field))
                {
                    roots[side] = solver.terms.blind_to(field, roots[side], &mut AHashMap::new());
                }
            }
            // One that neither sees cannot tell them apart, even where a listed object holds it.
            let mut parts = Vec::new();
            for field in undeclared[OLD].iter().filter(|field| undeclared[NEW].contains(field)) {
                if solver.terms.known_name(field).is_some() {
                    parts.push(solver.terms.property(field, Lit::FALSE));
                }
            }
            visible = solver.terms.all(parts);
        }
        Self { solver, schemas, validators, references, roots, visible }
    }

    pub fn answer(&mut self, direction: Direction) -> Answer {
        let mut ask = |declared| {
            self.solver.checker.allow(VERDICT_BUDGET);
            self.witness(direction, declared, Lit::TRUE)
        };
        let unknown = |gap: &Gap| {
            let place = gap.path.iter().rfold(String::new(), |path, it| pointer::join(&path, it));
            Answer::unknown(gap.reason, place)
        };
        let strict = ask(false);
        let declared =
            if matches!(strict, Outcome::Impossible) { strict.clone() } else { ask(true) };
        let mut answer = match (&strict, &declared) {
            (_, Outcome::Unknown(gap)) => unknown(gap),
            (Outcome::Unknown(gap), _) => Answer { declared: Verdict::Yes, ..unknown(gap) },
            _ => Answer::YES,
        };
        for (outcome, only_declared_fields) in [(strict, false), (declared, true)] {
            if let Outcome::Found(witness) = outcome {
                answer.refute(&witness, only_declared_fields);
            }
        }
        answer
    }

    /// A document that refutes `direction` and for which `also` holds.
    pub fn witness(&mut self, direction: Direction, declared: bool, also: Lit) -> Outcome {
        let (own, other) = direction.sides();
        let scope = if declared {
            self.solver.declared_by(self.schemas[own], self.schemas[other])
        } else {
            Scope::ANY
        };
        match self
            .solver
            .solve(vec![self.roots[own], !self.roots[other], self.visible, also], scope)
        {
            Outcome::Found(document) => self.confirm(direction, document),
            outcome => outcome,
        }
    }

    fn confirm(&self, direction: Direction, document: Rc<Value>) -> Outcome {
        let (own, other) = direction.sides();
        let text = serde_json::to_vec(&*document).unwrap_or_default();
        self.solver.checker.spend(text.len());
        if memchr::memmem::find(&text, br"\u0000").is_some() {
            let (plain, types) = typed::separate(&document);
            if !types.is_empty() {
                return self.confirm_typed(direction, &plain, types);
            }
        }
        let both_say = |side: usize, verdict| {
            self.validators[side].is_valid(&text) == Ok(verdict)
                && self.references[side].accepts(&document) == Some(verdict)
        };
        if both_say(own, true) && both_say(other, false) {
            Outcome::Found(document)
        } else {
            Outcome::Unknown(Gap::UNCONFIRMED)
        }
    }

    /// A witness that rests on BSON types is given in Extended JSON. `jsonschema` knows nothing of
    /// them, so it confirms only that the witness is valid on its own side.
    fn confirm_typed(&self, direction: Direction, plain: &Value, mut types: Types) -> Outcome {
        let (own, other) = direction.sides();
        let (mut document, chosen) = (Document::of_value(plain), types.clone());
        self.validators[own].choose_types(&mut document, &mut types, |it| chosen.at(it).is_some());
        types.label(&mut document);
        let is_confirmed = self.validators[own].accepts(&document)
            && !self.validators[other].accepts(&document)
            && self.references[own].accepts(plain) == Some(true);
        match is_confirmed {
            true => Outcome::Found(Rc::new(types.shown(&document))),
            false => Outcome::Unknown(Gap::UNCONFIRMED),
        }
    }
}
