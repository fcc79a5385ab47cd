//! Reads text under other names than it has, in the same one pass.

use crate::document::{Buffers, Document};
use crate::node::{Kind, Name, Token};
use crate::tokenizer::{AsWritten, Naming, Refusal, Tokenizer};
use crate::{scan, spare};

impl<'a> Document<'a> {
    /// An object of the members from `at` on, named by `naming` at every depth.
    #[inline(always)]
    pub fn renamed(text: &'a [u8], at: usize, naming: impl Naming + 'a) -> Option<Self> {
        Self::attempt(|buffers| {
            Tokenizer::run_with(text, false, naming, buffers, |it| it.last_members(at))
        })
    }

    /// An object from the text after a list's opening bracket, with one name for each item. An
    /// item whose name is `None` must be `null`, and is left out.
    #[inline(always)]
    pub fn of_items(text: &'a [u8], names: impl Iterator<Item = Option<Name<'a>>>) -> Option<Self> {
        Self::attempt(|buffers| {
            let names = names.map(|name| name.map(|Name { text, hash }| Name { text, hash }));
            Tokenizer::run_with(text, false, AsWritten, buffers, |it| it.named_items(names))
        })
    }

    /// `null`, to be rebuilt.
    #[inline(always)]
    pub fn blank() -> Self {
        let mut buffers = spare::take();
        buffers.tokens.clear();
        buffers.tokens.push(Token::new(Name::NONE, Kind::Null, "null"));
        Self::holding(buffers)
    }

    #[inline(always)]
    fn attempt(read: impl FnOnce(&mut Buffers) -> Result<(usize, bool), Refusal>) -> Option<Self> {
        // After a refusal it is dropped unread, which keeps the buffers for the next attempt.
        let mut document = Self::holding(spare::take());
        (document.depth, _) = read(document.buffers.as_mut()?).ok()?;
        Some(document)
    }
}

/// The printable ASCII that `text` starts with, up to a quote or an escape, and what follows it.
#[inline(always)]
pub fn plain_start(text: &[u8]) -> (&str, &[u8]) {
    let (plain, rest) = text.split_at(scan::plain_end(text, 0));
    // SAFETY: the scan stops at the first byte outside ASCII.
    (unsafe { str::from_utf8_unchecked(plain) }, rest)
}

/// Quicker than checking for UTF-8, on short text.
#[inline(always)]
pub fn as_ascii(bytes: &[u8]) -> Option<&str> {
    // SAFETY: ASCII is UTF-8.
    bytes.is_ascii().then(|| unsafe { str::from_utf8_unchecked(bytes) })
}
