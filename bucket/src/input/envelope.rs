//! The objects in which CouchDB wraps a list of documents.

use std::ops::Range;

use docschema_core::json::raw::{first_member, first_value};
use docschema_core::json::{Document, SyntaxError};
use docschema_core::set::keys;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Chunk;
use crate::Result;

pub const BAD_END: &str = "expected the end of the object that holds the list of documents";
/// What CouchDB puts beside the list.
const OTHERS: [&str; 7] =
    ["total_rows", "offset", "update_seq", "new_edits", "bookmark", "warning", "execution_stats"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Envelope {
    /// As `_bulk_docs` takes and `_find` gives.
    Docs,
    /// As `_all_docs` and views give.
    Rows,
}

#[derive(Deserialize)]
struct Row<'a> {
    /// Null for a deleted document.
    #[serde(borrow, default, deserialize_with = "present")]
    doc: Option<&'a RawValue>,
    /// For a key that was asked for and is not there.
    error: Option<String>,
}

fn present<'a, D: serde::Deserializer<'a>>(
    member: D,
) -> std::result::Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(member).map(Some)
}

fn after_value(text: &[u8]) -> Option<&[u8]> {
    Some(text[first_value(text).ok()?..].trim_ascii_start())
}

impl Envelope {
    /// The one that `text` starts like, and how many bytes come before its first item.
    pub fn starting(text: &[u8]) -> Option<(Self, usize)> {
        let (mut rest, mut is_counted) = (text.trim_ascii_start().strip_prefix(b"{")?, false);
        loop {
            let (name, value) = first_member(rest)?;
            if OTHERS.contains(&name) {
                is_counted |= name == "total_rows";
                rest = after_value(value)?.strip_prefix(b",")?;
                continue;
            }
            let items = value.strip_prefix(b"[")?;
            let has_rows = || {
                let first = Document::parse(&items[..first_value(items).ok()?]).ok()?;
                Some(["id", "key", "value"].iter().all(|name| first.has(name)))
            };
            let envelope = match name {
                "docs" => Self::Docs,
                "rows" if is_counted || has_rows()? => Self::Rows,
                _ => return None,
            };
            let holds_objects = matches!(items.trim_ascii_start().first(), Some(b'{' | b']'));
            return holds_objects.then_some((envelope, text.len() - items.len()));
        }
    }

    /// False if `start`, the start of a file, shows other members or more documents.
    pub fn is_all_of(self, start: &[u8]) -> bool {
        let Ok(length) = first_value(start) else { return true };
        let list = if self == Self::Docs { "docs" } else { "rows" };
        let members = serde_json::from_slice::<IndexMap<String, &RawValue>>(&start[..length]);
        start[length..].trim_ascii().is_empty()
            && members.is_ok_and(|all| all.keys().all(|it| it == list || OTHERS.contains(&&**it)))
    }

    /// The length of what follows the list, up to and with the closing brace.
    pub fn end(text: &[u8]) -> Option<usize> {
        let mut rest = text;
        while let Some(next) = rest.strip_prefix(b",") {
            rest = after_value(first_member(next).filter(|(name, _)| OTHERS.contains(name))?.1)?;
        }
        Some(text.len() - rest.strip_prefix(b"}")?.len())
    }

    /// Narrows a chunk's items to the documents in them, and sets aside those that are not data.
    pub fn open(self, chunk: &mut Chunk) -> Result<()> {
        let mut data = Vec::new();
        for item in chunk.spans.take().unwrap_or_default() {
            let Some(span) = self.document(chunk, item)? else { continue };
            let document = Document::parse(&chunk.text[span.clone()]).ok();
            match document.as_ref().and_then(|it| it.text("_id")).filter(|it| keys::is_reserved(it))
            {
                Some(key) => chunk.reserved.push((key.to_owned(), span)),
                None => data.push(span),
            }
        }
        chunk.spans = Some(data);
        Ok(())
    }

    fn document(self, chunk: &Chunk, item: Range<usize>) -> Result<Option<Range<usize>>> {
        if self == Self::Docs {
            return Ok(Some(item));
        }
        match serde_json::from_slice(&chunk.text[item.clone()]) {
            Ok(Row { doc: Some(document), .. }) => {
                let text = document.get();
                let start = text.as_ptr().addr() - chunk.text.as_ptr().addr();
                Ok((text != "null").then(|| start..start + text.len()))
            }
            Ok(Row { error: Some(error), .. }) if error == "not_found" => Ok(None),
            _ => {
                let cause = "this row has no document; ask CouchDB with include_docs=true";
                Err(SyntaxError::at(chunk.start.after(&chunk.text[..item.start]), cause).into())
            }
        }
    }
}
