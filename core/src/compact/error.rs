//! Why a layout cannot be used, or a document cannot be read or written in an encoding.

use crate::json::{MAX_DEPTH, SyntaxError};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EncodingError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("{0:?} is not the name of a layout, such as triangle/v1")]
    NotALayoutId(String),
    #[error("the layout {0} is unknown")]
    UnknownLayout(String),
    #[error("the layout {layout} cannot be used: {cause}")]
    BrokenLayout { layout: String, cause: String },
    #[error("layouts contain each other in a cycle: {}", .0.join(" > "))]
    Cycle(Vec<String>),
    #[error("the layout {layout} has {fields} fields, but the document has values for {values}")]
    WrongLength { layout: String, fields: usize, values: usize },
    #[error("{field:?} is both a field of the layout {layout} and an annotation")]
    Collision { layout: String, field: String },
    #[error("the short name {0:?} is not in the bucket's table")]
    UnknownName(String),
    #[error("the bytes cannot be read: {0}")]
    Bytes(String),
    #[error("the batch cannot be read: {0}")]
    Batch(String),
    #[error("a document is a JSON object")]
    NotAnObject,
    #[error("in this form the document is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

impl EncodingError {
    /// Whether newer layouts or names could make it go away.
    pub fn may_be_stale(&self) -> bool {
        matches!(self, Self::UnknownLayout(_) | Self::UnknownName(_))
    }
}

impl From<minicbor::decode::Error> for EncodingError {
    fn from(error: minicbor::decode::Error) -> Self {
        Self::Bytes(error.to_string())
    }
}

impl From<minicbor::encode::Error<std::convert::Infallible>> for EncodingError {
    fn from(error: minicbor::encode::Error<std::convert::Infallible>) -> Self {
        Self::Bytes(error.to_string())
    }
}
