//! The encodings in which a document can be stored, and the way between each and the ordinary one.
//!
//! A stored document says by itself which encoding it is in, so a bucket may hold any mixture. An
//! ordinary document that could be taken for a compact one is stored inside a wrapper.

pub mod batch;
mod cbor;
mod derive;
mod error;
mod evolution;
mod layout;
mod layout_id;
mod layouts;
mod marks;
mod names;
mod places;
mod positional;
mod shortcut;
mod survey;
mod targets;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use derive::derive;
pub use error::EncodingError;
pub use evolution::{LayoutReport, Misread, SlotChange, SlotChangeKind, check};
pub use layout::{Definition, Field, Layout, Slot, Tie};
pub use layout_id::{LayoutId, LayoutRange};
pub use layouts::{Definitions, Layouts};
pub use marks::{looks_compact, may_be_compact, named_layout};
pub use names::{Names, short_id};
pub use places::{Nested, NestedDocument};
pub use survey::{Survey, Vocabulary};
pub use targets::{Target, Targets};

use crate::json::{Document, Kind, MAX_DEPTH, Text};
use crate::set::SCHEMA_FIELD;
use marks::{Envelope, Mark};

/// Compact encodings add levels, at worst doubling them, so deeper documents stay plain.
pub const MAX_COMPACT_DEPTH: usize = MAX_DEPTH / 2 - 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Form))]
#[serde(rename_all = "kebab-case")]
pub enum EncodingKind {
    Plain,
    Positional,
    Bytes,
    ShortNames,
}

impl EncodingKind {
    pub fn has_layout(self) -> bool {
        matches!(self, Self::Positional | Self::Bytes)
    }
}

impl fmt::Display for EncodingKind {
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
    /// Plain for an encoding that needs a layout and has none.
    pub fn new(kind: EncodingKind, layout: Option<&'f Layout>) -> Self {
        match (kind, layout) {
            (EncodingKind::Positional, Some(layout)) => Self::Positional(layout),
            (EncodingKind::Bytes, Some(layout)) => Self::Bytes(layout),
            (EncodingKind::ShortNames, _) => Self::ShortNames,
            _ => Self::Plain,
        }
    }

    /// Itself, or plain for a document that is nested too deeply for the compact encodings.
    #[must_use]
    pub fn possible_for(self, document: &Document<'_>) -> Self {
        if document.depth() <= MAX_COMPACT_DEPTH { self } else { Self::Plain }
    }

    pub fn kind(self) -> EncodingKind {
        match self {
            Self::Plain | Self::Wrapped => EncodingKind::Plain,
            Self::Positional(_) => EncodingKind::Positional,
            Self::Bytes(_) => EncodingKind::Bytes,
            Self::ShortNames => EncodingKind::ShortNames,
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
pub struct Encodings {
    pub layouts: Layouts,
    pub names: Names,
}

impl Encodings {
    /// Turns a stored document into the ordinary one, and tells how it was stored. After an error
    /// that [`EncodingError::may_be_stale`], load the encodings again, and if it stays call [`Encodings::settle`].
    #[inline]
    pub fn decode<'a>(
        &'a self,
        document: &mut Document<'a>,
    ) -> Result<Encoding<'a>, EncodingError> {
        self.decode_noting(document, None)
    }

    #[inline(always)]
    fn decode_noting<'a>(
        &'a self,
        document: &mut Document<'a>,
        notes: Option<&positional::Notes>,
    ) -> Result<Encoding<'a>, EncodingError> {
        let envelope = match Mark::of(document.root()) {
            None => return Ok(Encoding::Plain),
            Some(Mark::Wrapper) => return marks::unwrap(document).map(|()| Encoding::Wrapped),
            Some(Mark::ShortNames) => {
                return self.names.expand(document).map(|()| Encoding::ShortNames);
            }
            Some(Mark::Layout(envelope)) => envelope,
        };
        let layout = match self.layouts.get(envelope.datatype) {
            Ok(layout) if repeats_tag(layout, envelope) => return Ok(Encoding::Plain),
            Ok(layout) => layout,
            Err(_) if !looks_compact(document) => return Ok(Encoding::Plain),
            Err(error) => return Err(error),
        };
        let reader = positional::Reader { layouts: &self.layouts, notes };
        match envelope.data.kind() {
            Kind::Array => reader.read(layout, document).map(|()| Encoding::Positional(layout)),
            _ => reader.read_bytes(layout, document).map(|()| Encoding::Bytes(layout)),
        }
    }

    /// Decides on a document that [`Encodings::decode`] refused, for encodings that were loaded after the
    /// document was read: what they lack does not exist.
    pub fn settle(
        &self,
        stored: &Document<'_>,
        error: EncodingError,
    ) -> Result<Encoding<'_>, EncodingError> {
        self.merely_looks_compact(stored).then_some(Encoding::Plain).ok_or(error)
    }

    /// Whether a stored document has the marks of a compact encoding and yet cannot be in it: the
    /// bucket does not use that encoding, or the document names its schema where that encoding would not.
    pub fn merely_looks_compact(&self, stored: &Document<'_>) -> bool {
        match Mark::well_formed(stored.root()) {
            None | Some(Mark::Wrapper) => false,
            Some(Mark::ShortNames) => self.names.is_empty() || stored.has(SCHEMA_FIELD),
            Some(Mark::Layout(envelope)) => match self.layouts.get(envelope.datatype) {
                Ok(layout) => repeats_tag(layout, envelope),
                Err(error) => {
                    error.may_be_stale() && (self.layouts.is_empty() || envelope.is_tagged)
                }
            },
        }
    }

    /// The text to store for an ordinary document. `None` when that is the document as it is.
    pub fn encode(
        &self,
        document: &Document<'_>,
        encoding: Encoding<'_>,
        nested: &Nested<'_>,
    ) -> Result<Option<Vec<u8>>, EncodingError> {
        let root = document.root();
        if root.kind() != Kind::Object {
            return Err(EncodingError::NotAnObject);
        }
        let mut out = Text::default();
        let writer =
            || positional::Writer { layouts: &self.layouts, nested: nested.by_address(root) };
        match encoding.possible_for(document) {
            Encoding::Positional(layout) => writer().write(layout, root, &mut out),
            Encoding::Bytes(layout) => writer().write_bytes(layout, root, &mut out),
            Encoding::ShortNames if !self.names.is_empty() => self.names.shorten(root, &mut out),
            _ if !looks_compact(document) => return Ok(None),
            _ if document.depth() == MAX_DEPTH => Err(EncodingError::TooDeep),
            _ => marks::wrap(root, &mut out),
        }?;
        Ok(Some(out.0))
    }
}

/// A document in this layout would have its schema's name in a slot, and not beside them.
#[inline]
fn repeats_tag(layout: &Layout, envelope: Envelope<'_>) -> bool {
    envelope.is_tagged && layout.slot(SCHEMA_FIELD).is_some()
}
