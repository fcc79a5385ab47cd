//! JSON Pointers (RFC 6901).

use std::borrow::Cow;
use std::ops::Range;

use super::{Kind, Node};

pub fn push(pointer: &mut String, segment: &str) {
    pointer.push('/');
    referencing::write_escaped_str(pointer, segment);
}

pub fn join(pointer: &str, segment: &str) -> String {
    let mut joined = pointer.to_owned();
    push(&mut joined, segment);
    joined
}

pub fn segments(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(referencing::unescape_segment)
}

/// What follows `outer` in `pointer`, if that is `outer` or lies inside it.
pub fn within<'p>(pointer: &'p str, outer: &str) -> Option<&'p str> {
    pointer.strip_prefix(outer).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// In the order of strings, all pointers to what lies inside `outer`.
pub fn inside(outer: &str) -> Range<String> {
    // `0` is the character after `/`.
    format!("{outer}/")..format!("{outer}0")
}

pub fn is_within(pointer: &str, outer: &str) -> bool {
    within(pointer, outer).is_some()
}

/// Visits `value`, which is at `place`, and then all inside it in the order of their text.
pub(crate) fn walk<'n>(
    value: Node<'n>,
    place: &mut String,
    visit: &mut impl FnMut(&str, Node<'n>),
) {
    visit(place, value);
    let length = place.len();
    for (index, child) in value.children().enumerate() {
        match value.kind() {
            Kind::Array => push(place, itoa::Buffer::new().format(index)),
            _ => push(place, child.name()),
        }
        walk(child, place, visit);
        place.truncate(length);
    }
}
