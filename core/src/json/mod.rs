//! JSON text: parsing it, and naming places in it.

mod document;
mod number;
pub mod pointer;
mod position;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Whether two values are the same, however their numbers are spelt.
pub use jsonschema_value::cmp::equal;

pub(crate) use document::{Builder, Kind, Node, Representation, Text};
pub use document::{Document, MAX_DEPTH};
pub(crate) use number::whole;
pub use position::{Locator, Position, Span};

/// Text that is not the JSON that was expected.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct SyntaxError {
    pub line: usize,
    /// Counts characters, from 1.
    pub column: usize,
    pub cause: String,
}

impl SyntaxError {
    /// Describes `error`, which reading `text` gave.
    pub fn new(error: &serde_json::Error, text: &[u8]) -> Self {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let line = error.line().max(1);
        let bytes = text.split(|byte| *byte == b'\n').nth(line - 1).unwrap_or_default();
        let before = String::from_utf8_lossy(bytes.get(..error.column()).unwrap_or(bytes));
        Self { line, column: before.chars().count().max(1), cause: cause.to_owned() }
    }
}

/// Parses one JSON document. Numbers keep their digits and objects their order.
pub fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T, SyntaxError> {
    let text = without_byte_order_mark(text);
    serde_json::from_slice(text).map_err(|error| SyntaxError::new(&error, text))
}

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Reads an optional member whose value may be `null`, which must not read as an absent one.
pub(crate) fn present<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<serde_json::Value>, D::Error> {
    serde_json::Value::deserialize(deserializer).map(Some)
}
