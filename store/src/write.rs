//! Conditional writes.

use crate::Revision;

/// What must be stored under a key for a write to happen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expect {
    Anything,
    Absent,
    Present,
    Revision(Revision),
}

impl Expect {
    /// Nothing but the state in which `revision` was read.
    pub fn unchanged(revision: Option<&Revision>) -> Self {
        revision.cloned().map_or(Self::Absent, Self::Revision)
    }

    pub fn holds(&self, stored: Option<&str>) -> bool {
        match self {
            Self::Anything => true,
            Self::Absent => stored.is_none(),
            Self::Present => stored.is_some(),
            Self::Revision(revision) => stored == Some(revision),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Write {
    pub key: String,
    /// A JSON object, or `None` to delete.
    pub text: Option<Vec<u8>>,
    pub expect: Expect,
}

impl Write {
    pub fn put(key: impl Into<String>, text: impl Into<Vec<u8>>, expect: Expect) -> Self {
        Self { key: key.into(), text: Some(text.into()), expect }
    }

    pub fn delete(key: impl Into<String>, expect: Expect) -> Self {
        Self { key: key.into(), text: None, expect }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    Created(Revision),
    Replaced(Revision),
    Deleted,
    /// The expectation did not hold, or there was nothing to delete. Nothing changed.
    Conflict,
    /// The database does not take this document, or would alter it. Nothing changed.
    Refused(String),
}
