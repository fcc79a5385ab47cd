//! One document, and the buffers that hold its tokens.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;

use crate::node::{self, Kind, Node, Token};
use crate::spare;
use crate::tokenizer::{Refusal, Tokenizer};

/// How deeply lists and objects may nest. It is `serde_json`'s limit, so both read the same texts.
pub const MAX_DEPTH: usize = 127;

/// Larger buffers are freed, so that one huge document does not hold memory for good.
pub(crate) const MAX_SPARE_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Buffers {
    pub tokens: Vec<Token>,
    /// The strings that held escapes. Tokens point into it, so it never grows once written to.
    pub decoded: String,
    #[cfg(feature = "std")]
    pub scratch: crate::rebuild::Scratch,
}

// SAFETY: the pointers in tokens stand for shared references to text that does not change.
unsafe impl Send for Buffers {}
// SAFETY: as above.
unsafe impl Sync for Buffers {}

/// One well-formed JSON document. Of repeated names in an object, the last counts.
pub struct Document<'a> {
    /// Holds at least the root's token. Only `drop` takes it.
    pub(crate) buffers: Option<Box<Buffers>>,
    pub(crate) depth: usize,
    pub(crate) is_finite: bool,
    pub(crate) text: PhantomData<&'a [u8]>,
}

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    if let [0xef, 0xbb, 0xbf, rest @ ..] = text { rest } else { text }
}

impl<'a> Document<'a> {
    /// With `live`, the text is a serialized JavaScript value. It may then hold `NaN`, `Infinity`
    /// and `-Infinity`, which no schema accepts, and half a surrogate pair, which reads as U+FFFD.
    #[inline]
    pub fn read(text: &'a [u8], live: bool) -> Result<Self, Refusal> {
        let mut buffers = spare::take();
        let outcome = Tokenizer::run(without_byte_order_mark(text), live, &mut buffers);
        // After a refusal it is dropped unread, which keeps the buffers for the next document.
        let mut document = Self::holding(buffers);
        (document.depth, document.is_finite) = outcome?;
        Ok(document)
    }

    #[inline]
    pub(crate) fn holding(buffers: Box<Buffers>) -> Self {
        Self { buffers: Some(buffers), depth: 0, is_finite: true, text: PhantomData }
    }

    /// The top-level member `name`, if it is a string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.root().member(name)?.as_str()
    }

    /// Whether there is a top-level member `name`.
    pub fn has(&self, name: &str) -> bool {
        self.root().member(name).is_some()
    }

    #[inline]
    pub fn is_object(&self) -> bool {
        self.root().kind() == Kind::Object
    }

    /// How many lists and objects enclose the deepest value.
    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether it is free of `NaN` and infinities.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.is_finite
    }

    #[inline]
    pub fn root(&self) -> Node<'_> {
        // SAFETY: the tokenizer wrote these, and the text they point to outlives `self`.
        unsafe { Node::first_of(self.buffers.as_ref().map_or(&[], |buffers| &buffers.tokens)) }
    }

    /// Gives each value a label, in the order of their text.
    #[cfg(feature = "std")]
    pub fn set_labels(&mut self, labels: &[u8]) {
        let tokens = self.buffers.iter_mut().flat_map(|buffers| &mut buffers.tokens);
        tokens.zip(labels).for_each(|(token, label)| token.label = *label);
    }

    /// A copy without the top-level members that `is_hidden` picks, if there are any.
    pub fn without(&self, is_hidden: &dyn Fn(Node<'_>) -> bool) -> Option<Document<'_>> {
        let root = self.root();
        if !self.is_object() || !root.children().any(is_hidden) {
            return None;
        }
        let mut buffers = spare::take();
        buffers.tokens.clear();
        node::write_object(&mut buffers.tokens, root, &mut |it| (!is_hidden(it)).then_some(it));
        let mut copy = Document::holding(buffers);
        (copy.depth, copy.is_finite) = (self.depth, self.is_finite);
        Some(copy)
    }
}

impl Drop for Document<'_> {
    #[inline]
    fn drop(&mut self) {
        let reusable = self.buffers.take_if(|buffers| {
            #[cfg(feature = "std")]
            if !buffers.scratch.recycle() {
                return false;
            }
            is_worth_keeping(&buffers.tokens) && buffers.decoded.capacity() <= MAX_SPARE_BYTES
        });
        if let Some(buffers) = reusable {
            spare::give(buffers);
        }
    }
}

#[inline]
pub(crate) fn is_worth_keeping(tokens: &Vec<Token>) -> bool {
    tokens.capacity() * size_of::<Token>() <= MAX_SPARE_BYTES
}
