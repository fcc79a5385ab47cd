//! Many documents in one message that names each field once, and the columns read from it.
//!
//! A batch describes itself: it needs no layout, and its documents may have any shapes.

mod bytes;
mod cells;
mod column;
mod distinct;
mod rows;
mod typed;

use serde::{Deserialize, Serialize};

pub use column::{Column, Labels, Lines};

use super::EncodingError;
use crate::json::{Document, Kind, Node, without_byte_order_mark};

/// Bounds what a few bytes can make a reader allocate: documents times fields, and decoded text.
const MAX_CELLS: usize = 1 << 26;
const MAX_TEXT_BYTES: usize = 1 << 29;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = BatchForm))]
#[serde(rename_all = "kebab-case")]
pub enum BatchEncoding {
    /// JSON, with a list of values for each document.
    #[default]
    Positional,
    /// CBOR, with a typed array or a dictionary for each field.
    Bytes,
}

/// What a server says beside the documents.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paging {
    /// One for each document, if they were asked for.
    pub keys: Option<Vec<String>>,
    /// Where the next batch starts.
    pub next: Option<String>,
}

/// `documents` is a JSON list of objects.
pub fn encode(
    documents: &[u8],
    paging: &Paging,
    encoding: BatchEncoding,
) -> Result<Vec<u8>, EncodingError> {
    let list = Document::parse(documents)?;
    let is_object = |item: Node<'_>| item.kind() == Kind::Object;
    if list.root().kind() != Kind::Array || !list.root().children().all(is_object) {
        return Err(malformed("documents are given as a list of objects"));
    }
    match encoding {
        BatchEncoding::Positional => Ok(rows::encode(list.root(), paging)),
        BatchEncoding::Bytes => bytes::encode(list.root(), paging),
    }
}

pub struct Batch<'a> {
    pub count: usize,
    pub paging: Paging,
    content: Content<'a>,
}

enum Content<'a> {
    Rows { document: Document<'a>, lists: usize },
    Columns(Vec<bytes::Stored<'a>>),
}

impl<'a> Batch<'a> {
    /// Reads either encoding.
    pub fn read(batch: &'a [u8]) -> Result<Self, EncodingError> {
        match without_byte_order_mark(batch).first() {
            Some(first) if !first.is_ascii() => bytes::read(batch),
            _ => rows::read(batch),
        }
    }

    /// Each of `fields`, or each top-level field that any document has, with an item for every
    /// document. Numbers are rounded to floats, unless they are integers.
    pub fn columns<'b>(
        &'b self,
        fields: Option<&[&'b str]>,
    ) -> Result<Vec<(&'b str, Column<'a>)>, EncodingError> {
        let mut found = self.members_as(fields, Column::for_charts)?;
        check_cells(self.count, fields.map_or(found.len(), <[_]>::len))?;
        for name in fields.into_iter().flatten() {
            if found.iter().all(|member| member.name != *name) {
                let (values, rows) = (Column::Numbers(Vec::new()), Some(Vec::new()));
                found.push(Member { name, values, rows });
            }
        }
        if let Some(fields) = fields {
            found.sort_by_key(|member| fields.iter().position(|name| *name == member.name));
        }
        let column = |Member { name, values, rows }: Member<'b, 'a>| match rows {
            Some(rows) => (name, values.spread(&rows, self.count)),
            None => (name, values),
        };
        Ok(found.into_iter().map(column).collect())
    }

    /// All that the documents hold, a field at a time.
    pub fn members(&self) -> Result<Vec<Member<'_, 'a>>, EncodingError> {
        self.members_as(None, Column::exact)
    }

    fn members_as(
        &self,
        fields: Option<&[&str]>,
        column: MakeColumn<'a>,
    ) -> Result<Vec<Member<'_, 'a>>, EncodingError> {
        let is_wanted = |name: &str| fields.is_none_or(|fields| fields.contains(&name));
        match &self.content {
            Content::Rows { document, lists } => {
                rows::members(document.root(), *lists, is_wanted, column)
            }
            Content::Columns(stored) => bytes::members(stored, self.count, is_wanted, column),
        }
    }
}

/// One field of a batch's documents.
#[derive(Debug, Clone, PartialEq)]
pub struct Member<'b, 'a> {
    pub name: &'b str,
    /// With an item for each document that has the field.
    pub values: Column<'a>,
    /// Which those are, ascending, unless all have.
    pub rows: Option<Vec<i32>>,
}

type MakeColumn<'a> = fn(&[Node<'_>]) -> Result<Column<'a>, EncodingError>;

fn check_cells(documents: usize, fields: usize) -> Result<(), EncodingError> {
    match documents.saturating_mul(fields.max(1)) <= MAX_CELLS {
        true => Ok(()),
        false => Err(malformed(format!(
            "{documents} documents times {fields} fields is more than {MAX_CELLS} values"
        ))),
    }
}

fn check_text(text: &crate::json::Text) -> Result<(), EncodingError> {
    let too_long = || malformed(format!("its documents take more than {MAX_TEXT_BYTES} bytes"));
    (text.0.len() <= MAX_TEXT_BYTES).then_some(()).ok_or_else(too_long)
}

fn malformed(cause: impl Into<String>) -> EncodingError {
    EncodingError::Batch(cause.into())
}
