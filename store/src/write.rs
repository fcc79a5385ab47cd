//! Conditional writes.

use std::sync::LazyLock;

use docschema_core::json;
use docschema_core::json::raw::MemberFinder;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{DocumentError, Record, Revision, Types};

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
    /// With `text`, the [`Record`] to store.
    pub types: Types,
    pub expect: Expect,
}

impl Write {
    pub fn of(key: impl Into<String>, Record { text, types }: Record, expect: Expect) -> Self {
        Self { key: key.into(), text: Some(text), types, expect }
    }

    /// For a document that has only the types of JSON, as docschema's own do.
    pub fn put(key: impl Into<String>, text: impl Into<Vec<u8>>, expect: Expect) -> Self {
        Self::of(key, Record { text: text.into(), types: Types::default() }, expect)
    }

    pub fn delete(key: impl Into<String>, expect: Expect) -> Self {
        Self { key: key.into(), text: None, types: Types::default(), expect }
    }

    /// The refusal of a document whose `_id` is another key, by a store that keeps keys apart from
    /// documents. An import takes `_id` for the key, so its export would replace that other one.
    pub(crate) fn misnamed(&self) -> Option<Outcome> {
        static ID: LazyLock<MemberFinder> = LazyLock::new(|| MemberFinder::new("_id"));
        let key = self.key.as_str();
        // Most documents need no parsing.
        let text = self.text.as_deref().filter(|text| ID.may_differ(text, key))?;
        let Named { id } = serde_json::from_slice(json::without_byte_order_mark(text)).ok()?;
        let id = id.get().parse::<Value>().ok().filter(|id| match id {
            Value::String(id) => id != key,
            Value::Number(id) => id.as_str() != key,
            _ => false,
        })?;
        Some(DocumentError::other_id(id, key).into())
    }
}

#[derive(Deserialize)]
struct Named<'t> {
    #[serde(borrow, rename = "_id")]
    id: &'t RawValue,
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

impl From<DocumentError> for Outcome {
    fn from(error: DocumentError) -> Self {
        Self::Refused(error.to_string())
    }
}
