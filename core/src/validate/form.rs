//! Form mode: reads what a person typed as the document they meant, then validates that.

use docschema_plan::form::{self, MAX_PARTS};
use serde_json::{Number, Value, json};

use super::{Issue, Messages, Validator};
use crate::json::{self, Document};

#[derive(Debug, Clone, Copy, Default)]
pub struct FormOptions {
    /// Whether a blank input stays a string where the schema takes one. Otherwise it is left out.
    pub keep_empty_strings: bool,
    /// Gives the minutes east of UTC at the local time that a `datetime-local` or `time` input
    /// sent. Without it, such a time passes neither `date-time` nor `time`.
    pub zone_offset: Option<fn(&str) -> i32>,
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
    #[error("the input name \"{0}\" has more than {MAX_PARTS} parts")]
    LongName(String),
    #[error("the form is nested too deeply")]
    TooDeep,
}

impl Validator {
    /// Reads and validates the values of a form's fields.
    pub fn check_form(
        &self,
        fields: &Document<'_>,
        options: FormOptions,
        messages: &Messages,
    ) -> Result<Submission, FormError> {
        self.submit(fields, false, options, messages).map_err(|_| FormError::TooDeep)
    }

    /// Reads and validates the entries of a `FormData`, in which unchecked boxes do not appear.
    pub fn check_entries(
        &self,
        entries: &[(String, Value)],
        options: FormOptions,
        messages: &Messages,
    ) -> Result<Submission, FormError> {
        let name = |index: u32| entries[index as usize].0.clone();
        let submitted = self.submit(&Document::of_value(&json!(entries)), true, options, messages);
        submitted.map_err(|error| match error {
            form::Error::Conflict(index) => FormError::Conflict(name(index)),
            form::Error::LongName(index) => FormError::LongName(name(index)),
            form::Error::TooDeep => FormError::TooDeep,
        })
    }

    fn submit(
        &self,
        input: &Document<'_>,
        entries: bool,
        FormOptions { keep_empty_strings, zone_offset }: FormOptions,
        messages: &Messages,
    ) -> Result<Submission, form::Error> {
        let (options, mut issues) =
            (form::Options { entries, keep_empty_strings, zone_offset }, Vec::new());
        let text = self
            .plan
            .submit(input.root(), options, &mut |it| issues.push(Issue::of(it, messages)))?;
        Ok(Submission { value: json::parse(&text.0).map_err(|_| form::Error::TooDeep)?, issues })
    }
}

pub fn typed_number(text: &str) -> Option<Number> {
    form::number(text)?.parse().ok()
}
