//! Tokens, and a pointer-sized handle for walking them.

use std::marker::PhantomData;
use std::ptr::NonNull;

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    False,
    True,
    /// A number written with neither fraction nor exponent.
    Integer,
    Decimal,
    /// `NaN` or an infinity.
    NotFinite,
    String,
    Array,
    Object,
}

/// One value, with its name if it is a member. A container's descendants follow it directly.
#[derive(Clone, Copy)]
pub(super) struct Token {
    name: *const u8,
    text: *const u8,
    name_length: u32,
    /// A scalar's bytes, or a container's children.
    length: u32,
    /// This token and its descendants.
    span: u32,
    name_hash: u16,
    kind: Kind,
}

/// A member's name.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub hash: u16,
}

impl<'a> Name<'a> {
    pub const NONE: Self = Self { text: "", hash: 0 };

    /// Samples four bytes: names are short, and a loop over them would be mispredicted.
    #[inline]
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let Some(last) = bytes.len().checked_sub(1) else { return Self::NONE };
        let sample = [bytes[0], bytes[last / 2], bytes[last.saturating_sub(1)], bytes[last]];
        let mixed = u32::from_le_bytes(sample).wrapping_add((last as u32) << 5);
        Self { text, hash: (mixed.wrapping_mul(0x9e37_79b1) >> 16) as u16 }
    }
}

impl Token {
    /// A scalar, or with no `text` an empty container. Both strings are shorter than 4 GiB.
    #[inline]
    pub fn new(name: Name<'_>, kind: Kind, text: &str) -> Self {
        Self {
            name: name.text.as_ptr(),
            text: text.as_ptr(),
            name_length: name.text.len() as u32,
            length: text.len() as u32,
            span: 1,
            name_hash: name.hash,
            kind,
        }
    }
}

/// Makes the container at `start` own the rest of `tokens`, which are `children` whole values.
#[inline]
pub(super) fn close(tokens: &mut [Token], start: usize, children: u32) {
    let span = (tokens.len() - start) as u32;
    let container = &mut tokens[start];
    (container.length, container.span) = (children, span);
}

/// Appends a copy of `object` that has only `members`.
pub(super) fn write_object<'a>(
    tokens: &mut Vec<Token>,
    object: Node<'a>,
    members: impl Iterator<Item = Node<'a>>,
) {
    let start = tokens.len();
    tokens.push(*object.token());
    let mut children = 0;
    for member in members {
        // SAFETY: a node's `span` tokens lie in one buffer.
        tokens.extend_from_slice(unsafe {
            std::slice::from_raw_parts(member.0.as_ptr(), member.token().span as usize)
        });
        children += 1;
    }
    close(tokens, start, children);
}

/// One value of a document.
#[derive(Clone, Copy)]
pub struct Node<'a>(NonNull<Token>, PhantomData<&'a [Token]>);

impl<'a> Node<'a> {
    /// # Safety
    ///
    /// `tokens` starts with one whole value, and the strings its tokens were made of live for `'a`.
    #[inline]
    pub(super) unsafe fn first_of(tokens: &'a [Token]) -> Self {
        Self(NonNull::from(tokens).cast(), PhantomData)
    }

    #[inline]
    fn token(self) -> &'a Token {
        // SAFETY: nodes come from `first_of` or are the children of one that did.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn string(pointer: *const u8, length: u32) -> &'a str {
        // SAFETY: both are the parts of a `&str` that lives for `'a`, as `first_of` demands.
        unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(pointer, length as usize)) }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.token().kind
    }

    #[inline]
    pub fn is_container(self) -> bool {
        matches!(self.kind(), Kind::Array | Kind::Object)
    }

    /// Empty unless it is a member of an object.
    #[inline]
    pub fn name(self) -> &'a str {
        Self::string(self.token().name, self.token().name_length)
    }

    /// A string's content, or another scalar as it was written. Empty for a container.
    #[inline]
    pub fn text(self) -> &'a str {
        Self::string(self.token().text, if self.is_container() { 0 } else { self.token().length })
    }

    /// `NaN` and the infinities read as their names.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        matches!(self.kind(), Kind::String | Kind::NotFinite).then(|| self.text())
    }

    #[inline]
    pub fn children(self) -> Children<'a> {
        let remaining = if self.is_container() { self.token().length } else { 0 };
        // SAFETY: at most one past the end of the buffer, and then never read.
        Children { next: Self(unsafe { self.0.add(1) }, PhantomData), remaining }
    }

    #[inline]
    pub fn member(self, name: &str) -> Option<Self> {
        let name = Name::new(name);
        (self.kind() == Kind::Object).then(|| self.children().find(|child| child.is_named(name)))?
    }

    #[inline]
    pub(super) fn is_named(self, name: Name<'_>) -> bool {
        self.token().name_hash == name.hash && self.name() == name.text
    }

    /// A scalar's token, under another name.
    #[inline(always)]
    pub(super) fn renamed(self, name: Name<'_>) -> Token {
        let (name_length, name_hash) = (name.text.len() as u32, name.hash);
        Token { name: name.text.as_ptr(), name_length, name_hash, ..*self.token() }
    }

    pub fn value(self) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::False => Value::Bool(false),
            Kind::True => Value::Bool(true),
            Kind::Integer | Kind::Decimal => self.text().parse().map_or(Value::Null, Value::Number),
            Kind::String | Kind::NotFinite => self.text().into(),
            Kind::Array => self.children().map(Self::value).collect(),
            Kind::Object => self.children().map(|child| (child.name(), child.value())).collect(),
        }
    }

    /// Tells it from the other values of its document.
    #[inline]
    pub fn address(self) -> usize {
        self.0.addr().get()
    }
}

#[derive(Clone)]
pub struct Children<'a> {
    next: Node<'a>,
    remaining: u32,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        let child = self.next;
        // SAFETY: a child's span ends at its next sibling, or at the end of its parent's.
        self.next.0 = unsafe { child.0.add(child.token().span as usize) };
        Some(child)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining as usize, Some(self.remaining as usize))
    }
}

impl ExactSizeIterator for Children<'_> {}
