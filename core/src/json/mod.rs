//! JSON text: parsing it, and naming places in it.

mod number;
pub mod pointer;
mod position;

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Whether two values are the same, however their numbers are spelt.
pub use jsonschema_value::cmp::equal;

pub(crate) use docschema_json::{
    Builder, Kind, Label, Name, Naming, Node, Text, as_ascii, plain_start,
};
pub use docschema_json::{
    Document, MAX_DEPTH, Position, SyntaxError, lines, raw, without_byte_order_mark,
};
pub(crate) use number::whole;
pub use position::{Locator, Span};

/// Below this, a float holds every integer exactly.
pub const EXACT_INTEGERS: f64 = 9_007_199_254_740_992.0;

/// Parses one JSON document. Numbers keep their digits and objects their order.
pub fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T, SyntaxError> {
    let text = without_byte_order_mark(text);
    serde_json::from_slice(text).map_err(|error| SyntaxError::new(&error, text))
}

/// Reads an optional member whose value may be `null`, which must not read as an absent one.
pub(crate) fn present<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<serde_json::Value>, D::Error> {
    serde_json::Value::deserialize(deserializer).map(Some)
}
