//! Rearranges a document's tokens into another document, without going through text.

use std::marker::PhantomData;

use super::node::{self, Kind, Name, Node, Token};
use super::{Buffers, Document, SPARE_VIEW, is_worth_keeping};

const LEAST_KEPT_BYTES: usize = 1 << 10;

/// Writes one value. Names and texts are borrowed for `'n`, which what lives for `'a` satisfies.
pub(crate) struct Builder<'n, 'a: 'n> {
    tokens: Vec<Token>,
    kept: &'n mut String,
    retired: &'n mut Vec<String>,
    /// Of the innermost open container.
    children: u32,
    depth: usize,
    deepest: usize,
    borrowed: PhantomData<(&'n mut &'n (), &'a ())>,
}

impl<'n> Builder<'n, '_> {
    #[inline]
    pub fn scalar(&mut self, name: &'n str, kind: Kind, text: &'n str) {
        self.children += 1;
        self.tokens.push(Token::new(Name::new(name), kind, text));
    }

    /// A list or an object, whose children `fill` writes.
    #[inline]
    pub fn container<E>(
        &mut self,
        name: &'n str,
        kind: Kind,
        fill: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = self.tokens.len();
        self.scalar(name, kind, "");
        let siblings = std::mem::take(&mut self.children);
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let filled = fill(self);
        self.depth -= 1;
        node::close(&mut self.tokens, start, std::mem::replace(&mut self.children, siblings));
        filled
    }

    /// `value` as it is, under another name.
    pub fn copy(&mut self, name: &'n str, value: Node<'n>) {
        if !value.is_container() {
            return self.scalar(name, value.kind(), value.text());
        }
        let Ok(()) = self.container::<std::convert::Infallible>(name, value.kind(), |out| {
            value.children().for_each(|child| out.copy(child.name(), child));
            Ok(())
        });
    }

    /// A copy of `text` that lives as long as the document.
    #[inline]
    pub fn keep(&mut self, text: &str) -> &'n str {
        if self.kept.capacity() - self.kept.len() < text.len() {
            let capacity = (2 * self.kept.capacity()).max(text.len()).max(LEAST_KEPT_BYTES);
            let full = std::mem::replace(self.kept, String::with_capacity(capacity));
            self.retired.extend(Some(full).filter(|full| !full.is_empty()));
        }
        let start = self.kept.len();
        self.kept.push_str(text);
        // SAFETY: the text fitted, so the buffer has not moved, and a full one is retired whole.
        unsafe { &*std::ptr::from_ref(&self.kept[start..]) }
    }

    /// How many containers are open.
    pub fn depth(&self) -> usize {
        self.depth
    }
}

impl<'a> Document<'a> {
    /// Replaces the root with the value that `build` writes. After an error nothing has changed.
    #[inline]
    pub(crate) fn rebuild<E>(
        &mut self,
        build: impl for<'n> FnOnce(Node<'n>, &mut Builder<'n, 'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(buffers) = self.buffers.as_deref_mut() else { return Ok(()) };
        let Buffers { tokens, decoded, retired } = buffers;
        let mut builder = Builder {
            tokens: SPARE_VIEW.take(),
            kept: decoded,
            retired,
            children: 0,
            depth: 0,
            deepest: 0,
            borrowed: PhantomData,
        };
        // SAFETY: as in `root`.
        let built = build(unsafe { Node::first_of(tokens) }, &mut builder);
        let Builder { tokens: mut spare, deepest, .. } = builder;
        if built.is_ok() && !spare.is_empty() {
            std::mem::swap(tokens, &mut spare);
            self.depth = deepest;
        }
        if is_worth_keeping(&spare) {
            spare.clear();
            SPARE_VIEW.set(spare);
        }
        built
    }
}
