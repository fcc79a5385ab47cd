//! Whether a term holds for a value. This steers the search; the validator confirms what it finds.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use ahash::AHashMap;
use jsonschema::json::{SerdeJson, unique};
use jsonschema::{Draft, Retrieve, ValidationOptions, Validator};
use serde_json::{Value, json};

use super::term::identity;
use super::{Kinds, Lit, Op, Terms, typed};
use crate::schema::{Options, Schema};

const MAX_DEPTH: usize = 600;

pub struct TermChecker {
    formats: bool,
    /// False for documents that are never more than JSON.
    pub sees_bson_types: bool,
    compiler: ValidationOptions<'static, Arc<dyn Retrieve>, SerdeJson>,
    /// `jsonschema` decides every string and number keyword.
    tests: RefCell<AHashMap<usize, Option<Validator>>>,
    /// Steps of work left. Once it is zero, no answer means anything.
    budget: Cell<u64>,
}

impl TermChecker {
    pub fn new(options: Options) -> Self {
        let modern =
            Schema::new(json!({"$schema": "https://json-schema.org/draft/2020-12/schema"}));
        Self {
            formats: options.formats,
            sees_bson_types: true,
            compiler: options.compiler(&modern),
            tests: RefCell::default(),
            budget: Cell::new(0),
        }
    }

    pub fn asserts(&self, format: &str) -> bool {
        self.formats && self.compiler.is_known_format(Draft::Draft202012, format)
    }

    pub fn allow(&self, steps: u64) {
        self.budget.set(steps);
    }

    pub fn spend(&self, steps: usize) {
        self.budget.set(self.budget.get().saturating_sub(steps as u64));
    }

    pub fn steps_left(&self) -> u64 {
        self.budget.get()
    }

    pub fn holds(&self, terms: &Terms, lit: Lit, value: &Value) -> bool {
        self.holds_at(terms, lit, value, 0)
    }

    fn holds_at(&self, terms: &Terms, lit: Lit, value: &Value, depth: usize) -> bool {
        self.spend(if depth < MAX_DEPTH { 1 } else { usize::MAX });
        if self.steps_left() == 0 {
            return false;
        }
        let term = &terms[lit];
        let holds = |lit: &Lit, value: &Value| self.holds_at(terms, *lit, value, depth + 1);
        let part = |value: &Value| holds(&term.parts[0], value);
        let (whole, (bson_type, value)) = (value, typed::split(value));
        let positive = match (&term.op, value) {
            (Op::All, _) => term.parts.iter().all(|part| holds(part, whole)),
            (Op::AtMostOne, _) => term.parts.iter().filter(|it| holds(it, whole)).nth(1).is_none(),
            (Op::Bson(kinds, types), _) if kinds.meets(Kinds::of(value)) => {
                bson_type.is_none_or(|own| types.has(own))
            }
            (Op::Kinds(kinds), _) => kinds.meets(Kinds::of(value)),
            (Op::Values { strings, .. }, Value::String(text)) => {
                terms.known_name(text).is_some_and(|name| strings.binary_search(&name).is_ok())
            }
            (Op::Values { .. }, Value::Array(_) | Value::Object(_)) => false,
            (Op::Values { others, .. }, _) => {
                self.spend(4);
                let name = terms.known_name(&identity(value));
                name.is_some_and(|name| others.binary_search_by_key(&name, |it| it.0).is_ok())
            }
            (Op::Test(keyword, argument), _) if term.op.subject().meets(Kinds::of(value)) => {
                self.passes(lit, keyword, argument, value)
            }
            (Op::Size(Kinds::STRING, size), Value::String(text)) => {
                size.admits(text.chars().count())
            }
            (Op::Size(Kinds::ARRAY, size), Value::Array(items)) => size.admits(items.len()),
            (Op::Size(Kinds::OBJECT, size), Value::Object(members)) => size.admits(members.len()),
            (Op::Required(name), Value::Object(members)) => members.contains_key(terms.text(*name)),
            (Op::Property(name), Value::Object(members)) => {
                members.get(terms.text(*name)).is_none_or(part)
            }
            (Op::Members, Value::Object(members)) => members
                .iter()
                .all(|(key, member)| !part(&key.as_str().into()) || holds(&term.parts[1], member)),
            (Op::Item(index), Value::Array(items)) => items.get(*index).is_none_or(part),
            (Op::ItemsFrom(first), Value::Array(items)) => items.iter().skip(*first).all(part),
            (Op::Contains(bound), Value::Array(items)) => {
                bound.admits(items.iter().filter(|item| part(item)).count())
            }
            (Op::Unique, Value::Array(items)) => unique::is_unique(items),
            _ => true,
        };
        positive == lit.is_positive()
    }

    fn passes(&self, lit: Lit, keyword: &str, argument: &Value, value: &Value) -> bool {
        self.spend(4 + value.as_str().map_or(0, str::len) / 32);
        let mut tests = self.tests.borrow_mut();
        let compile = || self.compiler.build(&json!({keyword: argument})).ok();
        match tests.entry(lit.term()).or_insert_with(compile) {
            Some(test) => test.is_valid(value),
            None => {
                self.allow(0);
                false
            }
        }
    }
}
