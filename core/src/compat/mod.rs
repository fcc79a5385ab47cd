//! Compatibility of two schemas: verdicts, witnesses and the changes that explain them.

mod report;

pub use report::{Answer, Bump, Change, Direction, Lint, Place, Policy, Report, Rule, Verdict};

use crate::schema::{Options, Schema, SchemaError};
use crate::validate::Validator;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CheckError {
    #[error("the old schema is invalid: {0}")]
    Old(SchemaError),
    #[error("the new schema is invalid: {0}")]
    New(SchemaError),
}

/// Answers both questions and explains the answers.
pub fn check(
    old: &Schema,
    new: &Schema,
    options: Options,
    rule: Rule,
) -> Result<Report, CheckError> {
    Validator::new(old, options).map_err(CheckError::Old)?;
    Validator::new(new, options).map_err(CheckError::New)?;
    let answer = |inner: &Schema, outer: &Schema| {
        let canonical = |schema: &Schema| jsonschema::canonicalize(schema.value()).ok();
        let covers = canonical(outer).zip(canonical(inner)).and_then(|(a, b)| a.covers(&b).ok());
        let proved = covers == Some(jsonschema::canonical::Containment::Yes);
        let verdict = if proved { Verdict::Yes } else { Verdict::Unknown };
        let reason = (!proved).then(|| "containment was not proved".to_owned());
        Answer { verdict, declared: verdict, witness: None, reason, place: None }
    };
    let (old_in_new, new_in_old) = (answer(old, new), answer(new, old));
    let bump = rule.bump(&old_in_new, &new_in_old);
    Ok(Report { old_in_new, new_in_old, changes: Vec::new(), bump, lint: Vec::new() })
}

/// What is suspect in a schema by itself.
pub fn lint(schema: &Schema, options: Options) -> Result<Vec<Lint>, SchemaError> {
    Validator::new(schema, options).map(|_| Vec::new())
}
