//! What is wrong with a document, and where.

use serde::{Deserialize, Serialize};

use super::{Fault, Messages};

/// One step from a document toward one of its values.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Segment {
    Field(String),
    Index(u64),
}

impl From<docschema_plan::Segment<'_>> for Segment {
    fn from(segment: docschema_plan::Segment<'_>) -> Self {
        match segment {
            docschema_plan::Segment::Field(name) => Self::Field(name.to_owned()),
            docschema_plan::Segment::Index(index) => Self::Index(index.into()),
        }
    }
}

impl<'a> From<&'a Segment> for docschema_plan::Segment<'a> {
    fn from(segment: &'a Segment) -> Self {
        match segment {
            Segment::Field(name) => Self::Field(name),
            Segment::Index(index) => Self::Index(u32::try_from(*index).unwrap_or(u32::MAX)),
        }
    }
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
    /// Names the field, and quotes neither its value nor a key of a map.
    pub message: String,
}

impl Issue {
    pub(crate) fn of(fault: &Fault<'_>, messages: &Messages) -> Self {
        let path = fault.path.iter().copied().map(Segment::from).collect();
        let message = fault.message(&messages.catalogues());
        Self { path, keyword: fault.keyword().to_owned(), message }
    }

    /// The path as a JSON Pointer.
    pub fn pointer(&self) -> String {
        let mut pointer = String::new();
        self.path
            .iter()
            .for_each(|step| crate::json::pointer::push(&mut pointer, &step.to_string()));
        pointer
    }
}
