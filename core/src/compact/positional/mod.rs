//! Documents as lists of values, in JSON or in one byte string, whose names a layout holds.

mod read;
mod write;

pub(super) use read::{Notes, Reader, absent_among, unpack};
pub(super) use write::Writer;

use super::LayoutId;
use super::marks::{DATA, DATATYPE, PLAIN};
use crate::json::{Kind, Node};

/// Lists the slots whose `null` stands for no value at all.
const ABSENT: &str = "~absent";
/// Holds the annotations whose names would be read as part of the encoding.
const REST: &str = "~rest";

/// What an object among the values is, other than itself.
enum Special<'n> {
    Positional(&'n str),
    Wrapper(Node<'n>),
}

impl<'n> Special<'n> {
    fn of(value: Node<'n>) -> Option<Self> {
        if let Some(wrapped) = value.member(PLAIN).filter(|_| value.children().len() == 1) {
            return Some(Self::Wrapper(wrapped));
        }
        let id = value.member(DATATYPE)?.as_str().filter(|id| LayoutId::split(id).is_some())?;
        has_values(value).then_some(Self::Positional(id))
    }
}

fn has_values(object: Node<'_>) -> bool {
    object.member(DATA).is_some_and(|data| data.kind() == Kind::Array)
}

/// Whether `value` is or holds anything that is read as other than itself.
pub(super) fn has_special(value: Node<'_>) -> bool {
    value.is_container() && (Special::of(value).is_some() || value.children().any(has_special))
}
