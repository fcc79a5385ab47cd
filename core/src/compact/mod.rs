//! The forms in which a document can be stored, and the way between each and the ordinary one.
//!
//! A stored document says by itself which form it is in, so a bucket may hold any mixture. An
//! ordinary document that could be taken for a compact one is stored inside a wrapper.

pub mod batch;
mod cbor;
mod derive;
mod error;
mod evolution;
mod layout;
mod layouts;
mod marks;
mod names;
mod positional;
mod survey;
mod targets;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use derive::derive;
pub use error::FormError;
pub use evolution::{LayoutReport, Misread, SlotChange, SlotChangeKind, check};
pub use layout::{Definition, Field, Layout, LayoutId, Slot, Tie};
pub use layouts::{Definitions, Layouts};
pub use marks::may_be_compact;
pub use names::{Names, short_id};
pub use survey::{Survey, Vocabulary};
pub use targets::{Target, Targets};

use crate::json::{Document, Kind, MAX_DEPTH, Text};
use crate::set::SCHEMA_FIELD;
use marks::Mark;

/// Compact forms add levels, at worst doubling them, so deeper documents stay plain.
const MAX_COMPACT_DEPTH: usize = MAX_DEPTH / 2 - 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Plain,
    Positional,
    Bytes,
    ShortNames,
}

impl Form {
    pub fn has_layout(self) -> bool {
        matches!(self, Self::Positional | Self::Bytes)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// How one document is stored.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding<'f> {
    Plain,
    /// Plain, inside the wrapper for documents that look compact.
    Wrapped,
    Positional(&'f Layout),
    Bytes(&'f Layout),
    ShortNames,
}

impl<'f> Encoding<'f> {
    /// Plain for a form that needs a layout and has none.
    pub fn new(form: Form, layout: Option<&'f Layout>) -> Self {
        match (form, layout) {
            (Form::Positional, Some(layout)) => Self::Positional(layout),
            (Form::Bytes, Some(layout)) => Self::Bytes(layout),
            (Form::ShortNames, _) => Self::ShortNames,
            _ => Self::Plain,
        }
    }

    pub fn form(self) -> Form {
        match self {
            Self::Plain | Self::Wrapped => Form::Plain,
            Self::Positional(_) => Form::Positional,
            Self::Bytes(_) => Form::Bytes,
            Self::ShortNames => Form::ShortNames,
        }
    }

    pub fn layout(self) -> Option<&'f Layout> {
        match self {
            Self::Positional(layout) | Self::Bytes(layout) => Some(layout),
            _ => None,
        }
    }
}

/// What is needed to read and write a bucket's documents: its layouts and its short names.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Forms {
    pub layouts: Layouts,
    pub names: Names,
}

impl Forms {
    /// Turns a stored document into the ordinary one, and tells how it was stored. After an error
    /// that [`FormError::may_be_stale`], load the forms again, and if it stays call [`Forms::settle`].
    #[inline]
    pub fn decode<'a>(&'a self, document: &mut Document<'a>) -> Result<Encoding<'a>, FormError> {
        let layout = match Mark::of(document.root()) {
            None => return Ok(Encoding::Plain),
            Some(Mark::Wrapper) => return marks::unwrap(document).map(|()| Encoding::Wrapped),
            Some(Mark::ShortNames) if self.names.is_empty() => {
                return Err(FormError::UnknownName(marks::SHORT.to_owned()));
            }
            Some(Mark::ShortNames) => {
                return self.names.expand(document).map(|()| Encoding::ShortNames);
            }
            Some(Mark::Layout(id)) => self.layouts.get(id)?,
        };
        if repeats_tag(layout, document) {
            return Ok(Encoding::Plain);
        }
        positional::read(&self.layouts, layout, document)
    }

    /// Decides on a document that [`Forms::decode`] refused, for forms that were loaded after the
    /// document was read: what they lack does not exist.
    pub fn settle(
        &self,
        stored: &Document<'_>,
        error: FormError,
    ) -> Result<Encoding<'_>, FormError> {
        self.merely_looks_compact(stored).then_some(Encoding::Plain).ok_or(error)
    }

    /// Whether a stored document has the marks of a compact form and yet cannot be in it: the
    /// bucket does not use that form, or the document names its schema where that form would not.
    pub fn merely_looks_compact(&self, stored: &Document<'_>) -> bool {
        let is_tagged = || stored.has(SCHEMA_FIELD);
        match Mark::of(stored.root()) {
            None | Some(Mark::Wrapper) => false,
            Some(Mark::ShortNames) => self.names.is_empty() || is_tagged(),
            Some(Mark::Layout(id)) => match self.layouts.get(id) {
                Ok(layout) => repeats_tag(layout, stored),
                Err(error) => error.may_be_stale() && (self.layouts.is_empty() || is_tagged()),
            },
        }
    }

    /// The text to store for an ordinary document. `None` when that is the document as it is.
    pub fn encode(
        &self,
        document: &Document<'_>,
        encoding: Encoding<'_>,
    ) -> Result<Option<Vec<u8>>, FormError> {
        let root = document.root();
        if root.kind() != Kind::Object {
            return Err(FormError::NotAnObject);
        }
        let mut out = Text::default();
        match if document.depth() <= MAX_COMPACT_DEPTH { encoding } else { Encoding::Plain } {
            Encoding::Positional(layout) => {
                positional::write(&self.layouts, layout, root, &mut out)
            }
            Encoding::Bytes(layout) => {
                positional::write_bytes(&self.layouts, layout, root, &mut out)
            }
            Encoding::ShortNames if !self.names.is_empty() => self.names.shorten(root, &mut out),
            _ if !looks_compact(document) => return Ok(None),
            _ if document.depth() == MAX_DEPTH => Err(FormError::TooDeep),
            _ => marks::wrap(root, &mut out),
        }?;
        Ok(Some(out.0))
    }
}

/// A document in this layout would have its schema's name in a slot, and not beside them.
#[inline]
fn repeats_tag(layout: &Layout, stored: &Document<'_>) -> bool {
    stored.has(SCHEMA_FIELD) && layout.slot(SCHEMA_FIELD).is_some()
}

/// Whether the document, stored as it is, would be read as one of the other forms.
#[inline]
pub fn looks_compact(document: &Document<'_>) -> bool {
    Mark::of(document.root()).is_some()
}

/// Whether it has a `datatype` and `data` as the positional and byte forms do.
pub fn names_layout(document: &Document<'_>) -> bool {
    matches!(Mark::of(document.root()), Some(Mark::Layout(_)))
}
