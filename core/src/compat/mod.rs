//! Compatibility of two schemas: verdicts, witnesses and the changes that explain them.

mod changes;
mod lint;
mod logic;
mod proof;
mod report;
mod search;
mod sets;
mod unchecked;

pub use crate::version::Bump;
pub(crate) use changes::{DROPPED, are_like_names};
pub use lint::{ignored_keywords, warnings};
pub use report::{Answer, Change, Direction, Lint, Place, Policy, Report, Rule, Verdict};
pub use sets::{Comparison, SetError, SetReport, check_sets, compare, compare_texts};

use crate::schema::graph::Graph;
use crate::schema::pattern::respell_all;
use crate::schema::{Options, Schema, SchemaError};
use crate::validate::{Reference, Validator};
use logic::{Lowered, TermChecker, Terms};
use proof::Prover;
use search::Solver;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CheckError {
    #[error("the old schema is invalid: {0}")]
    Old(SchemaError),
    #[error("the new schema is invalid: {0}")]
    New(SchemaError),
}

/// Indexes the `[old, new]` pairs used throughout this module.
const OLD: usize = 0;
const NEW: usize = 1;

/// Answers both questions and explains the answers. They hold for documents in MongoDB too.
pub fn check(
    old: &Schema,
    new: &Schema,
    options: Options,
    rule: Rule,
) -> Result<Report, CheckError> {
    check_for(true, old, new, options, rule)
}

/// Without `bson_types`, for documents that are never more than JSON.
pub(crate) fn check_for(
    bson_types: bool,
    old: &Schema,
    new: &Schema,
    options: Options,
    rule: Rule,
) -> Result<Report, CheckError> {
    let libraries = sets::definitions_as_fields(old, new);
    let [old, new] = libraries.as_ref().map_or([old, new], |both| both.each_ref());
    let (old_validator, old_graph) = read(old, options).map_err(CheckError::Old)?;
    let (new_validator, new_graph) = read(new, options).map_err(CheckError::New)?;
    let mut lint = lint::keywords(&new_graph);
    let identical = old.value() == new.value() && new_graph.documents().next().is_none();

    let (mut terms, mut checker) = (Terms::new(), TermChecker::new(options));
    checker.sees_bson_types = bson_types;
    let lowered = [old_graph, new_graph].map(|graph| Lowered::new(graph, &mut terms, &checker));
    let (answers, mut changes) = match lowered {
        [Ok(mut before), Ok(mut after)] => {
            terms.merge_equal([&mut before, &mut after]);
            let schemas = [&before, &after];
            let solver = Solver::new(terms, checker, &schemas);
            let validators = [&old_validator, &new_validator];
            let references = [old, new].map(|it| Reference::new(it, options));
            let mut prover = Prover::new(solver, schemas, validators, references, options);
            let mut answers = Direction::BOTH.map(|direction| prover.answer(direction));
            let changes = changes::explain(&mut prover, &mut answers, rule, old);
            unchecked::qualify(&mut answers, [&before.graph, &after.graph]);
            lint.extend(lint::meaning(&mut prover.solver, &after));
            (answers, changes)
        }
        _ if identical => ([Answer::YES, Answer::YES], Vec::new()),
        [Err(reason), _] | [_, Err(reason)] => (
            Direction::BOTH.map(|_| Answer::unknown(&reason.to_string(), String::new())),
            Vec::new(),
        ),
    };

    locate(old, changes.iter_mut().map(|change| &mut change.old));
    let in_new = changes.iter_mut().map(|change| &mut change.new);
    locate(new, in_new.chain(lint.iter_mut().map(|finding| &mut finding.place)));
    let [old_in_new, new_in_old] = answers;
    Ok(Report { bump: rule.bump(&old_in_new, &new_in_old), old_in_new, new_in_old, changes, lint })
}

/// What is suspect in a schema by itself.
pub fn lint(schema: &Schema, options: Options) -> Result<Vec<Lint>, SchemaError> {
    let (_, graph) = read(schema, options)?;
    let mut findings = lint::keywords(&graph);
    let (mut terms, checker) = (Terms::new(), TermChecker::new(options));
    if let Ok(lowered) = Lowered::new(graph, &mut terms, &checker) {
        findings.extend(lint::meaning(&mut Solver::new(terms, checker, &[&lowered]), &lowered));
    }
    locate(schema, findings.iter_mut().map(|finding| &mut finding.place));
    Ok(findings)
}

fn read(schema: &Schema, options: Options) -> Result<(Validator, Graph), SchemaError> {
    let read = Validator::with_graph(schema, options)?;
    // Proofs hand patterns to `jsonschema`, whose limits are lower than the evaluator's.
    respell_all(schema.standard())
        .map_err(|(holder, cause)| SchemaError::on(schema, holder, cause))?;
    Ok(read)
}

fn locate<'a>(schema: &Schema, places: impl Iterator<Item = &'a mut Place>) {
    let locator = std::cell::LazyCell::new(|| schema.locator());
    for place in places.filter(|place| place.document.is_none()) {
        place.span = locator.as_ref().and_then(|locator| locator.span(&place.pointer));
    }
}
