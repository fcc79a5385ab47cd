//! Rearranges a document's tokens into another document, without going through text.

use std::marker::PhantomData;

use crate::document::{Buffers, Document, MAX_SPARE_BYTES, is_worth_keeping};
use crate::node::{self, Kind, Name, Node, Token};

const LEAST_KEPT_BYTES: usize = 1 << 10;

/// A name that many members get, hashed once.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    text: Box<str>,
    hash: u16,
}

impl Label {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), hash: Name::new(text).hash }
    }
}

impl<'n> From<&'n Label> for Name<'n> {
    #[inline(always)]
    fn from(label: &'n Label) -> Self {
        Self { text: &label.text, hash: label.hash }
    }
}

impl<'n> From<&'n str> for Name<'n> {
    #[inline(always)]
    fn from(text: &'n str) -> Self {
        Self::new(text)
    }
}

/// What rebuilding needs beside a document's tokens.
#[derive(Default)]
pub(crate) struct Scratch {
    tokens: Vec<Token>,
    /// Text that the document did not have. Tokens point into it, so it never grows.
    kept: Vec<u8>,
    used: usize,
    /// Earlier `kept` buffers, which the document has outgrown and still points into.
    retired: Vec<Vec<u8>>,
}

impl Scratch {
    /// Empties it for the next document, and tells whether it is small enough to keep.
    #[inline]
    pub fn recycle(&mut self) -> bool {
        self.used = 0;
        self.retired.clear();
        self.kept.len() <= MAX_SPARE_BYTES && is_worth_keeping(&self.tokens)
    }

    #[cold]
    fn outgrow(&mut self, wanted: usize) {
        let size = (2 * self.kept.len()).max(wanted).max(LEAST_KEPT_BYTES);
        self.retired.push(std::mem::replace(&mut self.kept, vec![0; size]));
        self.used = 0;
    }
}

/// Writes one value. Names and texts are borrowed for `'n`, which what lives for `'a` satisfies.
pub struct Builder<'n, 'a: 'n> {
    scratch: &'n mut Scratch,
    /// Of the innermost open container.
    children: u32,
    depth: usize,
    deepest: usize,
    borrowed: PhantomData<(&'n mut &'n (), &'a ())>,
}

impl<'n> Builder<'n, '_> {
    #[inline(always)]
    pub fn scalar(&mut self, name: impl Into<Name<'n>>, kind: Kind, text: &'n str) {
        self.children += 1;
        self.scratch.tokens.push(Token::new(name.into(), kind, text));
    }

    /// A list or an object, whose children `fill` writes.
    #[inline(always)]
    pub fn container<E>(
        &mut self,
        name: impl Into<Name<'n>>,
        kind: Kind,
        fill: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = self.position();
        self.scalar(name, kind, "");
        let siblings = std::mem::take(&mut self.children);
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        fill(self)?;
        self.depth -= 1;
        let children = std::mem::replace(&mut self.children, siblings);
        node::close(&mut self.scratch.tokens, start, children);
        Ok(())
    }

    /// `value` as it is, under another name.
    #[inline(always)]
    pub fn copy(&mut self, name: impl Into<Name<'n>>, value: Node<'n>) {
        if value.is_container() {
            return self.copy_container(name.into(), value);
        }
        self.children += 1;
        self.scratch.tokens.push(value.renamed(name.into()));
    }

    fn copy_container(&mut self, name: Name<'n>, value: Node<'n>) {
        let Ok(()) = self.container::<std::convert::Infallible>(name, value.kind(), |out| {
            value.children().for_each(|child| out.copy(child.name(), child));
            Ok(())
        });
    }

    /// The bytes that `write` says it has put into a buffer of `capacity`. They live as long as the
    /// document.
    #[inline(always)]
    pub fn keep_bytes<E>(
        &mut self,
        capacity: usize,
        write: impl FnOnce(&mut [u8]) -> Result<usize, E>,
    ) -> Result<&'n [u8], E> {
        let scratch = &mut *self.scratch;
        if scratch.kept.len() - scratch.used < capacity {
            scratch.outgrow(capacity);
        }
        // SAFETY: these bytes are in the buffer and have not been given out. The buffer does not
        // move, as a full one is retired whole.
        let free = unsafe {
            std::slice::from_raw_parts_mut(scratch.kept.as_mut_ptr().add(scratch.used), capacity)
        };
        let length = write(free)?;
        scratch.used += length;
        Ok(&free[..length])
    }

    /// A copy of `text` that lives as long as the document.
    #[inline(always)]
    pub fn keep(&mut self, text: &str) -> &'n str {
        let Ok(kept) = self.keep_bytes::<std::convert::Infallible>(text.len(), |free| {
            free.copy_from_slice(text.as_bytes());
            Ok(text.len())
        });
        // SAFETY: they are the bytes of `text`.
        unsafe { str::from_utf8_unchecked(kept) }
    }

    /// How many values have been begun.
    #[inline(always)]
    pub fn position(&self) -> usize {
        self.scratch.tokens.len()
    }

    /// How many containers are open.
    pub fn depth(&self) -> usize {
        self.depth
    }
}

impl<'a> Document<'a> {
    /// Replaces the root with the value that `build` writes. After an error nothing has changed.
    #[inline(always)]
    pub fn rebuild<E>(
        &mut self,
        build: impl for<'n> FnOnce(Node<'n>, &mut Builder<'n, 'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(Buffers { tokens, scratch, .. }) = self.buffers.as_deref_mut() else {
            return Ok(());
        };
        scratch.tokens.clear();
        let mut builder =
            Builder { scratch, children: 0, depth: 0, deepest: 0, borrowed: PhantomData };
        // SAFETY: as in `root`.
        build(unsafe { Node::first_of(tokens) }, &mut builder)?;
        let deepest = builder.deepest;
        if !scratch.tokens.is_empty() {
            std::mem::swap(tokens, &mut scratch.tokens);
            self.depth = deepest;
        }
        Ok(())
    }
}
