//! Form mode: reads what a person typed as the document they meant, then validates that.

mod entries;
pub(super) mod field;
mod reader;

use serde_json::Value;

use super::{Issue, Messages, Validator, explain};
use crate::json::Document;
use crate::schema::graph::NodeId;
pub(super) use reader::Reader;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FormOptions {
    /// Whether a blank input stays a string where the schema takes one. Otherwise it is left out.
    pub keep_empty_strings: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Submission {
    /// The document the form stands for.
    pub value: Value,
    /// Their paths lead to the form's inputs, whatever blank list items `value` leaves out.
    pub issues: Vec<Issue>,
}

/// A form that cannot be read at all: the fault is the page's, not the person's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FormError {
    #[error("the input name \"{0}\" uses as a group what another input uses as a value")]
    Conflict(String),
    #[error("the input name \"{0}\" has more than {max} parts", max = entries::MAX_PARTS)]
    LongName(String),
    #[error("the form is nested too deeply")]
    TooDeep,
    #[error("the schema has too many subschemas to read a form with")]
    LargeSchema,
}

impl Validator {
    /// Reads and validates the values of a form's fields.
    pub fn check_form(
        &self,
        fields: &Document<'_>,
        options: FormOptions,
        messages: &Messages,
    ) -> Result<Submission, FormError> {
        self.submit(fields, self.reader(options, false)?, messages)
    }

    /// Reads and validates the entries of a `FormData`, in which unchecked boxes do not appear.
    pub fn check_entries(
        &self,
        entries: &[(String, Value)],
        options: FormOptions,
        messages: &Messages,
    ) -> Result<Submission, FormError> {
        let reader = self.reader(options, true)?;
        let top = reader.structure.possible(&[NodeId::ROOT]);
        let fields = entries::nest(entries, |name| reader.structure.declares(&top, name))?;
        self.submit(&reparse(&fields.to_string())?, reader, messages)
    }

    fn reader(&self, options: FormOptions, from_entries: bool) -> Result<Reader<'_>, FormError> {
        Ok(Reader::new(self.structure().ok_or(FormError::LargeSchema)?, options, from_entries))
    }

    fn submit(
        &self,
        fields: &Document<'_>,
        mut reader: Reader<'_>,
        messages: &Messages,
    ) -> Result<Submission, FormError> {
        let value = reader.read_root(fields.root());
        let text = value.to_string();
        let document = reparse(&text)?;
        let mut issues = Vec::new();
        if !(reader.not_finite.is_empty() && self.accepts(&document)) {
            let not_finite = std::mem::take(&mut reader.not_finite);
            issues = explain::issues(self, &document, not_finite, messages, Some(&reader));
        }
        Ok(Submission { value, issues })
    }
}

fn reparse(text: &str) -> Result<Document<'_>, FormError> {
    Document::parse(text.as_bytes()).map_err(|_| FormError::TooDeep)
}
