//! The one adapter to `jsonschema`'s experimental `canonical` API, which proves facts contradictory.

use ahash::AHashSet;
use jsonschema::canonical::{self, Satisfiability};
use serde_json::{Map, Value, json};

use super::Solver;
use super::fact::Fact;
use crate::compat::logic::{Bound, Kinds, Lit, Op, Terms};

/// What one proof is charged, and more for each term it has to read.
const COST: usize = 2_000;
const COST_PER_TERM: usize = 200;

impl Solver<'_> {
    /// Whether no value of `kind` satisfies the facts.
    pub(super) fn refutes(&self, kind: Kinds, facts: &[&Fact]) -> bool {
        let mut writer =
            Writer { terms: &self.terms, pending: Vec::new(), seen: AHashSet::new(), listed: 0 };
        let Some(schema) = writer.document(kind, facts) else { return false };
        // The library compares listed numbers pair by pair.
        let pairs = writer.listed.saturating_mul(writer.listed) / 4;
        self.checker.spend(pairs.saturating_add(COST + COST_PER_TERM * writer.seen.len()));
        self.checker.steps_left() > 0
            && canonical::options()
                .should_validate_formats(true)
                // Our check is stricter than the library's, so it must not reason from its own.
                .with_custom_format("email")
                .canonicalize(&schema)
                .is_ok_and(|schema| schema.satisfiability() == Satisfiability::No)
    }
}

/// Writes terms as a draft 2020-12 schema. `None` stands for a term that draft cannot state.
struct Writer<'a> {
    terms: &'a Terms,
    /// Terms of fields and items, which may recur and so are written as definitions.
    pending: Vec<Lit>,
    seen: AHashSet<usize>,
    /// How many listed values other than strings were written.
    listed: usize,
}

impl Writer<'_> {
    fn document(&mut self, kind: Kinds, facts: &[&Fact]) -> Option<Value> {
        let mut parts = vec![match kind {
            Kinds::FRACTION => json!({"type": "number", "not": {"type": "integer"}}),
            _ => json!({"type": kind.names()}),
        }];
        // What is impossible whatever the BSON type is so with it too.
        for fact in facts.iter().filter(|fact| !matches!(fact.term.op, Op::Bson(..))) {
            parts.push(signed(fact.lit, self.term(fact.lit)?));
        }
        let mut definitions = Map::new();
        while let Some(lit) = self.pending.pop() {
            definitions.insert(lit.term().to_string(), self.term(lit)?);
        }
        Some(json!({"allOf": parts, "$defs": definitions}))
    }

    fn reference(&mut self, lit: Lit) -> Value {
        if lit.term() == Lit::TRUE.term() {
            return lit.is_positive().into();
        }
        if self.seen.insert(lit.term()) {
            self.pending.push(lit);
        }
        signed(lit, json!({"$ref": format!("#/$defs/{}", lit.term())}))
    }

    /// The term of `lit`, without its sign.
    fn term(&mut self, lit: Lit) -> Option<Value> {
        let terms = self.terms;
        let term = &terms[lit];
        let parts: Vec<_> = term.parts.iter().map(|part| self.reference(*part)).collect();
        let skipped = |count: usize| vec![Value::Bool(true); count];
        Some(match &term.op {
            Op::All if parts.is_empty() => true.into(),
            Op::All => json!({"allOf": parts}),
            Op::AtMostOne => json!({"anyOf": [{"oneOf": parts}, {"not": {"anyOf": parts}}]}),
            Op::Kinds(kinds) if *kinds & Kinds::INTEGER == Kinds::PLAIN_INTEGER => return None,
            Op::Bson(..) => return None,
            Op::Kinds(kinds) => json!({"type": kinds.names()}),
            Op::Values { strings, others } => {
                self.listed += others.len();
                let strings = strings.iter().map(|name| Value::from(terms.text(*name)));
                json!({"enum": strings.chain(others.iter().map(|it| it.1.clone())).collect::<Vec<_>>()})
            }
            Op::Test(keyword, argument) => json!({*keyword: argument}),
            Op::Size(Kinds::STRING, bound) => bounded("Length", *bound),
            Op::Size(Kinds::ARRAY, bound) => bounded("Items", *bound),
            Op::Size(_, bound) => bounded("Properties", *bound),
            Op::Required(name) => json!({"required": [terms.text(*name)]}),
            Op::Property(name) => json!({"properties": {terms.text(*name): parts[0]}}),
            Op::Members if term.parts[1] == Lit::FALSE => {
                json!({"propertyNames": {"not": parts[0]}})
            }
            Op::Members => self.members(term.parts[0], &parts[1])?,
            Op::Item(index) => json!({"prefixItems": ([skipped(*index), parts].concat())}),
            Op::ItemsFrom(0) => json!({"items": parts[0]}),
            Op::ItemsFrom(first) => json!({"prefixItems": skipped(*first), "items": parts[0]}),
            Op::Contains(Bound::Min(least)) => json!({"contains": parts[0], "minContains": least}),
            Op::Contains(Bound::Max(most)) => {
                json!({"contains": parts[0], "minContains": 0, "maxContains": most})
            }
            Op::Unique => json!({"uniqueItems": true}),
        })
    }

    /// A rule for the keys that match one pattern, or that match none of some names and patterns.
    fn members(&self, key: Lit, value: &Value) -> Option<Value> {
        let (mut names, mut patterns) = (Map::new(), Map::new());
        let mut pending = vec![key];
        while let Some(lit) = pending.pop() {
            match (&self.terms[lit].op, lit.is_positive()) {
                (Op::Test("pattern", Value::String(pattern)), true) if lit == key => {
                    return Some(json!({"patternProperties": {pattern: value}}));
                }
                (Op::Test("pattern", Value::String(pattern)), false) => {
                    patterns.insert(pattern.clone(), true.into());
                }
                (Op::Values { strings, .. }, false) => {
                    names.extend(
                        strings.iter().map(|it| (self.terms.text(*it).into(), true.into())),
                    );
                }
                (Op::All, true) => pending.extend(&self.terms[lit].parts),
                _ => return None,
            }
        }
        Some(
            json!({"properties": names, "patternProperties": patterns, "additionalProperties": value}),
        )
    }
}

fn signed(lit: Lit, schema: Value) -> Value {
    if lit.is_positive() { schema } else { json!({"not": schema}) }
}

fn bounded(what: &str, bound: Bound) -> Value {
    match bound {
        Bound::Min(limit) => json!({format!("min{what}"): limit}),
        Bound::Max(limit) => json!({format!("max{what}"): limit}),
    }
}
