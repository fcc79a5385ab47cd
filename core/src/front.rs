//! The engine's five main jobs on `serde_json` values, with default options.

use serde_json::Value;

use crate::compact::{EncodingError, Encodings};
use crate::compat::{self, CheckError, Direction, Report, Rule, Verdict};
use crate::infer::{self, InferError, Survey};
use crate::json::{Document, SyntaxError};
use crate::schema::{Options, Schema, SchemaError};
use crate::validate::{Issue, Validator};

/// Whether a document matches a schema.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Validity {
    Valid,
    /// There is at least one issue.
    Invalid(Vec<Issue>),
}

/// Whether a change to a schema passes a policy.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub enum Compatibility {
    /// This is proved.
    Compatible,
    /// One schema accepts `witness` and the other rejects it. `direction` says which.
    Breaking { direction: Direction, witness: Value },
    /// Neither could be shown. `place` is a JSON Pointer into documents.
    Undecided { reason: String, place: String },
}

/// Why no schema was inferred.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InferenceError {
    #[error("document {index} cannot be read: {error}")]
    Unreadable { index: usize, error: SyntaxError },
    #[error("there are no documents")]
    NoDocuments,
    #[error(transparent)]
    Survey(#[from] InferError),
}

/// Checks a schema and prepares it for validating. [`Validator::new`] takes options.
pub fn compile(schema: &Value) -> Result<Validator, SchemaError> {
    Validator::new(&Schema::new(schema.clone()), Options::default())
}

/// Compares two versions of a schema. [`compat::check`] takes options.
pub fn compare(old: &Value, new: &Value) -> Result<Report, CheckError> {
    let [old, new] = [old, new].map(|schema| Schema::new(schema.clone()));
    compat::check(&old, &new, Options::default(), Rule::default())
}

/// Works out one schema that accepts all the documents. A [`Survey`] takes options.
pub fn infer<'a>(documents: impl IntoIterator<Item = &'a Value>) -> Result<Value, InferenceError> {
    let mut survey = Survey::new(infer::Options::default());
    for (index, document) in documents.into_iter().enumerate() {
        let text = document.to_string();
        let unreadable = |error| InferenceError::Unreadable { index, error };
        survey.add(&Document::parse(text.as_bytes()).map_err(unreadable)?)?;
    }
    match survey.documents() {
        0 => Err(InferenceError::NoDocuments),
        _ => Ok(survey.finish().schema()),
    }
}

/// Turns a stored document, compact or not, into the ordinary one. `encodings` are those of its bucket.
pub fn decode(stored: &Value, encodings: &Encodings) -> Result<Value, EncodingError> {
    let text = stored.to_string();
    let mut document = Document::parse(text.as_bytes())?;
    if let Err(error) = encodings.decode(&mut document) {
        encodings.settle(&document, error)?;
    }
    Ok(document.to_value())
}

impl Validator {
    /// Fails only for a value that is nested too deeply. For JSON text, [`Validator::issues`] is
    /// quicker, as it builds no tree.
    pub fn validate(&self, document: &Value) -> Result<Validity, SyntaxError> {
        let issues = self.issues(document.to_string().as_bytes())?;
        Ok(if issues.is_empty() { Validity::Valid } else { Validity::Invalid(issues) })
    }
}

impl Report {
    /// The outcome under `rule`, with its evidence. A break counts before an open question.
    pub fn compatibility(&self, rule: Rule) -> Compatibility {
        let guarded = Direction::BOTH.into_iter().rev().filter(|it| rule.policy.guards(*it));
        let worst = guarded.map(|it| (it, self.answer(it))).max_by_key(|it| rule.read(it.1));
        let Some((direction, answer)) = worst else { return Compatibility::Compatible };
        match (rule.read(answer), answer.clone()) {
            (Verdict::Yes, _) => Compatibility::Compatible,
            (Verdict::No, compat::Answer { witness: Some(witness), .. }) => {
                Compatibility::Breaking { direction, witness }
            }
            (Verdict::No | Verdict::Unknown, answer) => Compatibility::Undecided {
                reason: answer.reason.unwrap_or_default(),
                place: answer.place.unwrap_or_default(),
            },
        }
    }
}
