//! Conditional writes.

use std::sync::LazyLock;

use docschema_core::json;
use memchr::memmem::Finder;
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
        const NAME: &str = r#""_id""#;
        static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(NAME));
        let (text, key) = (self.text.as_deref()?, self.key.as_str());
        let is_key = |at: usize| {
            let value = text[at + NAME.len()..].trim_ascii_start().strip_prefix(b":")?;
            let rest =
                value.trim_ascii_start().strip_prefix(b"\"")?.strip_prefix(key.as_bytes())?;
            (rest.starts_with(b"\"") && !key.contains(['"', '\\'])).then_some(())
        };
        // Most documents need no parsing.
        FINDER.find_iter(text).find(|at| is_key(*at).is_none())?;
        let Named { id } = serde_json::from_slice(json::without_byte_order_mark(text)).ok()?;
        let is_scalar = !id.get().starts_with(['[', '{']);
        let id = is_scalar.then(|| id.get().parse::<Value>().ok())?.filter(|id| match id {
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
