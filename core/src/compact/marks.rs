//! The members by which a stored document tells its encoding, and the wrapper that hides them.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{EncodingError, LayoutId};
use crate::json::{Document, Kind, Node, Text};
use crate::set::SCHEMA_FIELD;

pub(super) const DATATYPE: &str = "datatype";
pub(super) const DATA: &str = "data";
/// Holds a value that is to be read as it is.
pub(super) const PLAIN: &str = "~plain";
/// With the value 1, marks short names.
pub(super) const SHORT: &str = "~";

pub(super) enum Mark<'n> {
    /// Its `datatype` may yet be no layout's name.
    Layout(Envelope<'n>),
    ShortNames,
    Wrapper,
}

/// The members of a document with a `datatype` and `data`.
#[derive(Clone, Copy)]
pub(super) struct Envelope<'n> {
    pub datatype: &'n str,
    pub data: Node<'n>,
    pub is_tagged: bool,
}

impl<'n> Mark<'n> {
    /// Every document read passes here, so it is one pass that mostly looks at lengths.
    #[inline(always)]
    pub fn of(root: Node<'n>) -> Option<Self> {
        let (mut datatype, mut data, mut has_plain, mut is_tagged) = (None, None, false, false);
        for member in root.children() {
            match member.name() {
                DATATYPE => datatype = member.as_str(),
                DATA if matches!(member.kind(), Kind::Array | Kind::String) => data = Some(member),
                SHORT if is_one(member) => return Some(Self::ShortNames),
                PLAIN => has_plain = member.kind() == Kind::Object,
                SCHEMA_FIELD => is_tagged = true,
                _ => {}
            }
        }
        if has_plain && root.children().all(|each| each.name() == PLAIN || is_own_field(each)) {
            return Some(Self::Wrapper);
        }
        Some(Self::Layout(Envelope { datatype: datatype?, data: data?, is_tagged }))
    }

    /// Like [`Mark::of`], for who is not about to look the layout up.
    pub fn well_formed(root: Node<'n>) -> Option<Self> {
        Self::of(root).filter(|mark| match mark {
            Self::Layout(envelope) => LayoutId::split(envelope.datatype).is_some(),
            Self::ShortNames | Self::Wrapper => true,
        })
    }
}

#[inline(always)]
fn is_one(value: Node<'_>) -> bool {
    value.kind() == Kind::Integer && value.text() == "1"
}

/// Top-level members such as `_id` are the database's own, and stay where they are in every encoding.
#[inline(always)]
pub(super) fn is_own_field(member: Node<'_>) -> bool {
    member.name().starts_with('_')
}

/// Whether the document, stored as it is, would be read as one of the other encodings.
#[inline]
pub fn looks_compact(document: &Document<'_>) -> bool {
    Mark::well_formed(document.root()).is_some()
}

/// The layout that it names, if it has a `datatype` and `data` as the positional and byte encodings do.
pub fn named_layout(document: &Document<'_>) -> Option<LayoutId> {
    let Mark::Layout(envelope) = Mark::of(document.root())? else { return None };
    envelope.datatype.parse().ok()
}

/// False only for text that is surely plain, which then need not be parsed to be passed on.
pub fn may_be_compact(text: &[u8]) -> bool {
    // A name may be spelt with escapes.
    static SIGNS: LazyLock<[Finder<'_>; 3]> =
        LazyLock::new(|| ["\"datatype\"", "\"~", "\\u00"].map(Finder::new));
    SIGNS.iter().any(|sign| sign.find(text).is_some())
}

pub(super) fn wrap(root: Node<'_>, out: &mut Text) -> Result<(), EncodingError> {
    out.object(|out| {
        root.children().filter(|each| is_own_field(*each)).for_each(|own| out.member(own));
        out.name(PLAIN).object(|out| {
            root.children().filter(|each| !is_own_field(*each)).for_each(|each| out.member(each));
        });
    });
    Ok(())
}

pub(super) fn unwrap(document: &mut Document<'_>) -> Result<(), EncodingError> {
    document.rebuild(|root, out| {
        out.container("", Kind::Object, |out| {
            let own = root.children().filter(|each| is_own_field(*each));
            let wrapped = root.member(PLAIN).into_iter().flat_map(Node::children);
            own.chain(wrapped).for_each(|member| out.copy(member.name(), member));
            Ok(())
        })
    })
}
