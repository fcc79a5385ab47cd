//! What is wrong with a document, and where.

use serde::{Deserialize, Serialize};

/// The most issues reported for one document.
pub const MAX_ISSUES: usize = 100;

/// One step from a document toward one of its values.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Segment {
    Field(String),
    Index(u64),
}

impl std::fmt::Display for Segment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Field(name) => name.fmt(formatter),
            Self::Index(index) => index.fmt(formatter),
        }
    }
}

/// One thing wrong with a document. No two of a document's issues share both path and keyword.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Issue {
    pub path: Vec<Segment>,
    pub keyword: String,
    /// Names the field, and never quotes its value.
    pub message: String,
}

impl Issue {
    /// The path as a JSON Pointer.
    pub fn pointer(&self) -> String {
        let mut pointer = String::new();
        self.path
            .iter()
            .for_each(|step| crate::json::pointer::push(&mut pointer, &step.to_string()));
        pointer
    }
}
