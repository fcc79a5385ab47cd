//! Reads text under other names than it has, in the same one pass.

use std::marker::PhantomData;

use super::node::{Kind, Name, Token};
use super::tokenizer::{AsWritten, Naming, Refusal, Tokenizer};
use super::{Buffers, Document, SPARE, scan};

impl<'a> Document<'a> {
    /// An object of the members from `at` on, named by `naming` at every depth.
    #[inline(always)]
    pub(crate) fn renamed(text: &'a [u8], at: usize, naming: impl Naming + 'a) -> Option<Self> {
        Self::attempt(|buffers| {
            Tokenizer::run_with(text, false, naming, buffers, |it| it.last_members(at))
        })
    }

    /// An object from the text after a list's opening bracket, with one name for each item. An
    /// item whose name is `None` must be `null`, and is left out.
    #[inline(always)]
    pub(crate) fn of_items(
        text: &'a [u8],
        names: impl Iterator<Item = Option<Name<'a>>>,
    ) -> Option<Self> {
        Self::attempt(|buffers| {
            let names = names.map(|name| name.map(|Name { text, hash }| Name { text, hash }));
            Tokenizer::run_with(text, false, AsWritten, buffers, |it| it.named_items(names))
        })
    }

    /// `null`, to be rebuilt.
    #[inline(always)]
    pub(crate) fn blank() -> Self {
        let mut buffers = SPARE.take().unwrap_or_default();
        buffers.tokens.clear();
        buffers.tokens.push(Token::new(Name::NONE, Kind::Null, "null"));
        Self { buffers: Some(buffers), depth: 0, is_finite: true, text: PhantomData }
    }

    #[inline(always)]
    fn attempt(read: impl FnOnce(&mut Buffers) -> Result<(usize, bool), Refusal>) -> Option<Self> {
        let buffers = Some(SPARE.take().unwrap_or_default());
        // After a refusal it is dropped unread, which keeps the buffers for the next attempt.
        let mut document = Self { buffers, depth: 0, is_finite: true, text: PhantomData };
        (document.depth, _) = read(document.buffers.as_mut()?).ok()?;
        Some(document)
    }
}

/// The printable ASCII that `text` starts with, up to a quote or an escape, and what follows it.
#[inline(always)]
pub(crate) fn plain_start(text: &[u8]) -> (&str, &[u8]) {
    let (plain, rest) = text.split_at(scan::plain_end(text, 0));
    // SAFETY: the scan stops at the first byte outside ASCII.
    (unsafe { str::from_utf8_unchecked(plain) }, rest)
}
