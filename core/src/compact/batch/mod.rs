//! Many documents in one message that names each field once, and the columns read from it.
//!
//! A batch describes itself: it needs no layout, and its documents may have any shapes.

mod bytes;
mod column;
mod rows;
mod typed;

use serde::{Deserialize, Serialize};

pub use column::{Column, Labels};

use super::FormError;
use crate::json::{Document, Kind, Node, without_byte_order_mark};

/// Bounds what a few bytes can make a reader allocate: documents times fields, and decoded text.
const MAX_CELLS: usize = 1 << 26;
const MAX_TEXT_BYTES: usize = 1 << 29;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum BatchForm {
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
pub fn encode(documents: &[u8], paging: &Paging, form: BatchForm) -> Result<Vec<u8>, FormError> {
    let list = Document::parse(documents)?;
    let is_object = |item: Node<'_>| item.kind() == Kind::Object;
    if list.root().kind() != Kind::Array || !list.root().children().all(is_object) {
        return Err(malformed("documents are given as a list of objects"));
    }
    match form {
        BatchForm::Positional => Ok(rows::encode(list.root(), paging)),
        BatchForm::Bytes => bytes::encode(list.root(), paging),
    }
}

pub struct Batch<'a> {
    pub count: usize,
    pub paging: Paging,
    content: Content<'a>,
}

enum Content<'a> {
    Rows(Document<'a>),
    Columns(Vec<bytes::Stored<'a>>),
}

impl<'a> Batch<'a> {
    /// Reads either form.
    pub fn read(batch: &'a [u8]) -> Result<Self, FormError> {
        match without_byte_order_mark(batch).first() {
            Some(first) if !first.is_ascii() => bytes::read(batch),
            _ => rows::read(batch),
        }
    }

    /// The documents as a JSON list.
    pub fn documents(&self) -> Result<Vec<u8>, FormError> {
        match &self.content {
            Content::Rows(batch) => rows::documents(batch.root()),
            Content::Columns(stored) => bytes::documents(stored, self.count),
        }
    }

    /// Every top-level field that any document has.
    pub fn fields(&self) -> Vec<&str> {
        match &self.content {
            Content::Rows(batch) => rows::fields(batch.root()),
            Content::Columns(stored) => stored.iter().map(|column| column.name).collect(),
        }
    }

    /// One for each of `fields`.
    pub fn columns(&self, fields: &[&str]) -> Result<Vec<Column<'a>>, FormError> {
        check_cells(self.count, fields.len())?;
        let column = |field: &&str| match &self.content {
            Content::Rows(batch) => Ok(rows::column(batch.root(), field)),
            Content::Columns(stored) => match stored.iter().find(|column| column.name == *field) {
                Some(stored) => stored.column(self.count),
                None => Ok(Column::Numbers(vec![f64::NAN; self.count])),
            },
        };
        fields.iter().map(column).collect()
    }
}

fn check_cells(documents: usize, fields: usize) -> Result<(), FormError> {
    match documents.saturating_mul(fields.max(1)) <= MAX_CELLS {
        true => Ok(()),
        false => Err(malformed(format!(
            "{documents} documents times {fields} fields is more than {MAX_CELLS} values"
        ))),
    }
}

fn check_text(text: &crate::json::Text) -> Result<(), FormError> {
    let too_long = || malformed(format!("its documents take more than {MAX_TEXT_BYTES} bytes"));
    (text.0.len() <= MAX_TEXT_BYTES).then_some(()).ok_or_else(too_long)
}

fn malformed(cause: impl Into<String>) -> FormError {
    FormError::Batch(cause.into())
}
