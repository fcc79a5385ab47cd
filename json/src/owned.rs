//! A document that holds its own text.

use alloc::vec::Vec;

use crate::document::Buffers;
use crate::node::Node;
use crate::tokenizer::{Refusal, Tokenizer};

pub struct OwnedDocument {
    /// Points into `text`, whose bytes neither move nor change.
    buffers: Buffers,
    text: Vec<u8>,
    /// The root's children, each as its distance in tokens from the root.
    children: Vec<u32>,
}

impl OwnedDocument {
    pub fn new(text: Vec<u8>) -> Result<Self, Refusal> {
        let mut buffers = Buffers::default();
        Tokenizer::run(&text, false, &mut buffers)?;
        let mut document = Self { buffers, text, children: Vec::new() };
        let mut children = Vec::new();
        for child in document.root().children() {
            children.push(child.distance_from(document.root()));
        }
        document.children = children;
        Ok(document)
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    #[inline]
    pub fn root(&self) -> Node<'_> {
        // SAFETY: the tokenizer wrote these, and the text they point to is ours.
        unsafe { Node::first_of(&self.buffers.tokens) }
    }

    /// One of the root's items, in constant time. Past the last one, it is the root.
    #[inline(always)]
    pub fn item(&self, index: u32) -> Node<'_> {
        let distance = self.children.get(index as usize).copied().unwrap_or(0);
        // SAFETY: as in `root`, and a whole value starts at each child's distance.
        unsafe { Node::first_of(self.buffers.tokens.get_unchecked(distance as usize..)) }
    }
}
