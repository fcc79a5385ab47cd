//! The members by which a stored document tells its form, and the wrapper that hides them.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{FormError, LayoutId};
use crate::json::{Document, Kind, Node, Text};

pub(super) const DATATYPE: &str = "datatype";
pub(super) const DATA: &str = "data";
/// Holds a value that is to be read as it is.
pub(super) const PLAIN: &str = "~plain";
/// With the value 1, marks short names.
pub(super) const SHORT: &str = "~";

pub(super) enum Mark<'n> {
    Layout(&'n str),
    ShortNames,
    Wrapper,
}

impl<'n> Mark<'n> {
    /// Every document read passes here, so it is one pass that mostly looks at lengths.
    #[inline]
    pub fn of(root: Node<'n>) -> Option<Self> {
        let (mut id, mut has_values, mut has_plain) = (None, false, false);
        for member in root.children() {
            match member.name() {
                DATATYPE => id = member.as_str(),
                DATA => has_values = matches!(member.kind(), Kind::Array | Kind::String),
                SHORT if is_one(member) => return Some(Self::ShortNames),
                PLAIN => has_plain = member.kind() == Kind::Object,
                _ => {}
            }
        }
        if has_plain && root.children().all(|each| each.name() == PLAIN || is_own_field(each)) {
            return Some(Self::Wrapper);
        }
        id.filter(|id| has_values && LayoutId::split(id).is_some()).map(Self::Layout)
    }
}

fn is_one(value: Node<'_>) -> bool {
    value.kind() == Kind::Integer && value.text() == "1"
}

/// Top-level members such as `_id` are the database's own, and stay where they are in every form.
pub(super) fn is_own_field(member: Node<'_>) -> bool {
    member.name().starts_with('_')
}

/// False only for text that is surely plain, which then need not be parsed to be passed on.
pub fn may_be_compact(text: &[u8]) -> bool {
    // A name may be spelt with escapes.
    static SIGNS: LazyLock<[Finder<'_>; 3]> =
        LazyLock::new(|| ["\"datatype\"", "\"~", "\\u00"].map(Finder::new));
    SIGNS.iter().any(|sign| sign.find(text).is_some())
}

pub(super) fn wrap(root: Node<'_>, out: &mut Text) -> Result<(), FormError> {
    out.object(|out| {
        root.children().filter(|each| is_own_field(*each)).for_each(|own| out.member(own));
        out.name(PLAIN).object(|out| {
            root.children().filter(|each| !is_own_field(*each)).for_each(|each| out.member(each));
        });
    });
    Ok(())
}

pub(super) fn unwrap(document: &mut Document<'_>) -> Result<(), FormError> {
    document.rebuild(|root, out| {
        out.container("", Kind::Object, |out| {
            let own = root.children().filter(|each| is_own_field(*each));
            let wrapped = root.member(PLAIN).into_iter().flat_map(Node::children);
            own.chain(wrapped).for_each(|member| out.copy(member.name(), member));
            Ok(())
        })
    })
}
