//! Why a schema cannot be used.

use super::Schema;
use crate::json::{Position, SyntaxError};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", place(.position, .pointer))]
pub struct SchemaError {
    /// Empty for the schema as a whole.
    pub pointer: String,
    /// Known when the schema was read from text.
    pub position: Option<Position>,
    pub cause: String,
}

impl SchemaError {
    /// Whether a `$ref` names a schema that was not given.
    pub fn is_unknown_reference(&self) -> bool {
        self.cause.ends_with(super::resources::NOT_FOUND)
    }

    pub(crate) fn at(schema: &Schema, pointer: &str, cause: String) -> Self {
        let span = schema.locator().and_then(|locator| locator.span(pointer));
        Self { pointer: pointer.to_owned(), position: span.map(|span| span.start), cause }
    }
}

impl From<SyntaxError> for SchemaError {
    fn from(SyntaxError { line, column, cause, .. }: SyntaxError) -> Self {
        Self { pointer: String::new(), position: Some(Position { line, column }), cause }
    }
}

fn place(position: &Option<Position>, pointer: &str) -> String {
    match (position, pointer) {
        (None, "") => String::new(),
        (None, _) => format!("at {pointer}: "),
        (Some(Position { line, column }), "") => format!("line {line}, column {column}: "),
        (Some(Position { line, column }), _) => {
            format!("line {line}, column {column} ({pointer}): ")
        }
    }
}
