//! Why a step cannot be used, or cannot be run on a document.

use super::convert::MAX_SCALE;
use super::expression::ExpressionError;
use crate::field::FieldPath;

#[derive(Debug, Clone, thiserror::Error)]
pub(super) enum StepError {
    /// A step writes, so it does not guess whether a dot or a list is meant.
    #[error("{0:?} is not a path such as /address/city or /lines/*/price{advice}", advice = as_pointer(.0))]
    NoPointer(String),
    #[error("the path is deeper than any document")]
    TooDeep,
    #[error("the path must end in a field's name, not in `*`")]
    NoField,
    #[error("a step cannot touch the database's own fields, such as /_id")]
    DatabaseField,
    #[error("`to` is the new name; for a path, use `move`")]
    NoName,
    #[error("a value can move only within the item that `*` stands for")]
    LeavesItem,
    #[error("this step takes {0}")]
    Members(&'static str),
    #[error(transparent)]
    UnknownType(#[from] serde::de::value::Error),
    #[error("`scale` is for converting to a decimal, and at most {MAX_SCALE}")]
    Scale,
    #[error("{0} has a value already")]
    Occupied(String),
    #[error("{0} is not an object")]
    NoObject(String),
    #[error("{value:.40} cannot be converted to {to} without loss{hint}")]
    Lossy { value: String, to: String, hint: &'static str },
    #[error(transparent)]
    Expression(#[from] ExpressionError),
}

fn as_pointer(text: &str) -> String {
    match FieldPath::read(text).pointer() {
        pointer if text.is_empty() || pointer.len() > 200 => String::new(),
        pointer => format!("; did you mean {pointer}?"),
    }
}
