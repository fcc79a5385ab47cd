//! Tokens, and a pointer-sized handle for walking them.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::same_text;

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
pub(crate) struct Token {
    name: *const u8,
    text: *const u8,
    name_length: u32,
    /// A scalar's bytes, or a container's children.
    length: u32,
    /// This token and its descendants.
    span: u32,
    name_hash: u16,
    kind: Kind,
    /// What a database knows of the value's type, or 0. It takes a byte that would be padding.
    #[cfg(feature = "std")]
    pub label: u8,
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
    #[inline(always)]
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
    #[inline(always)]
    pub fn new(name: Name<'_>, kind: Kind, text: &str) -> Self {
        Self {
            name: name.text.as_ptr(),
            text: text.as_ptr(),
            name_length: name.text.len() as u32,
            length: text.len() as u32,
            span: 1,
            name_hash: name.hash,
            kind,
            #[cfg(feature = "std")]
            label: 0,
        }
    }
}

/// Makes the container at `start` own the rest of `tokens`, which are `children` whole values.
#[inline(always)]
pub(crate) fn close(tokens: &mut [Token], start: usize, children: u32) {
    let span = (tokens.len() - start) as u32;
    let container = &mut tokens[start];
    (container.length, container.span) = (children, span);
}

/// Appends a copy of `object`, in which each member is replaced with what `choose` gives for it.
pub(crate) fn write_object<'a>(
    tokens: &mut Vec<Token>,
    object: Node<'a>,
    choose: &mut dyn FnMut(Node<'a>) -> Option<Node<'a>>,
) {
    let start = tokens.len();
    tokens.push(*object.token());
    let mut children = 0;
    for member in object.children().filter_map(choose) {
        // SAFETY: a node's `span` tokens lie in one buffer.
        tokens.extend_from_slice(unsafe {
            core::slice::from_raw_parts(member.0.as_ptr(), member.token().span as usize)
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
    #[inline(always)]
    pub(crate) unsafe fn first_of(tokens: &'a [Token]) -> Self {
        Self(NonNull::from(tokens).cast(), PhantomData)
    }

    #[inline(always)]
    fn token(self) -> &'a Token {
        // SAFETY: nodes come from `first_of` or are the children of one that did.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    fn string(pointer: *const u8, length: u32) -> &'a str {
        // SAFETY: both are the parts of a `&str` that lives for `'a`, as `first_of` demands.
        unsafe { str::from_utf8_unchecked(core::slice::from_raw_parts(pointer, length as usize)) }
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        self.token().kind
    }

    /// What [`Document::set_labels`](crate::Document::set_labels) gave it, or else 0.
    #[cfg(feature = "std")]
    #[inline(always)]
    pub fn label(self) -> u8 {
        self.token().label
    }

    #[inline(always)]
    pub fn is_container(self) -> bool {
        matches!(self.kind(), Kind::Array | Kind::Object)
    }

    /// Empty unless it is a member of an object.
    #[inline(always)]
    pub fn name(self) -> &'a str {
        Self::string(self.token().name, self.token().name_length)
    }

    /// The [`Name::hash`] of its name.
    #[inline(always)]
    pub fn name_hash(self) -> u16 {
        self.token().name_hash
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        matches!(self.kind(), Kind::Integer | Kind::Decimal)
    }

    /// A string's content, or another scalar as it was written. Empty for a container.
    #[inline(always)]
    pub fn text(self) -> &'a str {
        Self::string(self.token().text, if self.is_container() { 0 } else { self.token().length })
    }

    /// `NaN` and the infinities read as their names.
    #[inline(always)]
    pub fn as_str(self) -> Option<&'a str> {
        matches!(self.kind(), Kind::String | Kind::NotFinite).then(|| self.text())
    }

    #[inline(always)]
    pub fn children(self) -> Children<'a> {
        let remaining = if self.is_container() { self.token().length } else { 0 };
        // SAFETY: at most one past the end of the buffer, and then never read.
        Children { next: Self(unsafe { self.0.add(1) }, PhantomData), remaining }
    }

    #[cfg_attr(feature = "std", inline)]
    pub fn member(self, name: &str) -> Option<Self> {
        let name = Name::new(name);
        (self.kind() == Kind::Object).then(|| self.children().find(|child| child.is_named(name)))?
    }

    #[inline(always)]
    pub(crate) fn is_named(self, name: Name<'_>) -> bool {
        self.token().name_hash == name.hash && same_text(self.name(), name.text)
    }

    /// A scalar's token, under another name.
    #[cfg(feature = "std")]
    #[inline(always)]
    pub(crate) fn renamed(self, name: Name<'_>) -> Token {
        let (name_length, name_hash) = (name.text.len() as u32, name.hash);
        Token { name: name.text.as_ptr(), name_length, name_hash, ..*self.token() }
    }

    /// How many values it is made of, itself included.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.token().span
    }

    /// How many values begin between `ancestor`'s start and its own.
    #[inline(always)]
    pub fn distance_from(self, ancestor: Self) -> u32 {
        (self.address().wrapping_sub(ancestor.address()) / size_of::<Token>()) as u32
    }

    /// The value at that [distance](Self::distance_from), if it lies within this one.
    pub fn descendant(self, distance: u32) -> Option<Self> {
        // SAFETY: a node's `span` tokens lie in one buffer, and each starts a whole value.
        (distance < self.size())
            .then(|| Self(unsafe { self.0.add(distance as usize) }, PhantomData))
    }

    /// Lends a member's name as a string value.
    pub fn with_name_as_value<T>(self, read: impl FnOnce(Node<'_>) -> T) -> T {
        let tokens = [Token::new(Name::NONE, Kind::String, self.name())];
        // SAFETY: one scalar, whose text outlives the call.
        read(unsafe { Node::first_of(&tokens) })
    }

    /// Tells it from the other values of its document.
    #[inline(always)]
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

    #[inline(always)]
    fn next(&mut self) -> Option<Node<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        let child = self.next;
        // SAFETY: a child's span ends at its next sibling, or at the end of its parent's.
        self.next.0 = unsafe { child.0.add(child.token().span as usize) };
        Some(child)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining as usize, Some(self.remaining as usize))
    }
}

impl ExactSizeIterator for Children<'_> {}
