//! Checks JSON text and writes its tokens, in one pass.

use alloc::string::String;
use alloc::vec::Vec;

use crate::document::{Buffers, MAX_DEPTH};
use crate::equality::Members;
use crate::node::{self, Kind, Name, Node, Token};
use crate::scan;

/// In larger objects, repeated names are looked for with a hash table.
const MAX_FILTERED_MEMBERS: u32 = 128;

/// Why a text is not read. Offsets do not count a byte-order mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// With the offset of the value or separator that is wrong.
    Malformed(usize),
    TooDeep(usize),
    TooLong,
}

/// Gives a member the name that it is read under.
pub trait Naming: Copy {
    /// `rest` is the text after the name. `None` stops the reading.
    fn name<'n>(self, written: &'n str, rest: &[u8]) -> Option<Name<'n>>
    where
        Self: 'n;
}

#[derive(Clone, Copy)]
pub(crate) struct AsWritten;

impl Naming for AsWritten {
    #[inline(always)]
    fn name<'n>(self, written: &'n str, _: &[u8]) -> Option<Name<'n>>
    where
        Self: 'n,
    {
        Some(Name::new(written))
    }
}

/// Each method reads one thing from an offset, and returns the offset after it.
pub(crate) struct Tokenizer<'a, N> {
    naming: N,
    text: &'a [u8],
    live: bool,
    tokens: Vec<Token>,
    decoded: &'a mut String,
    deepest: usize,
    is_finite: bool,
    refusal: Option<Refusal>,
}

impl<'a> Tokenizer<'a, AsWritten> {
    /// Returns the document's depth, and whether all its numbers are finite.
    pub fn run(
        text: &'a [u8],
        live: bool,
        buffers: &'a mut Buffers,
    ) -> Result<(usize, bool), Refusal> {
        Self::run_with(text, live, AsWritten, buffers, |it| it.value(text, Name::NONE, 0, 0))
    }
}

impl<'a, N: Naming + 'a> Tokenizer<'a, N> {
    /// `root` writes one value, and returns the offset after it.
    #[inline(always)]
    pub fn run_with(
        text: &'a [u8],
        live: bool,
        naming: N,
        buffers: &'a mut Buffers,
        root: impl FnOnce(&mut Self) -> Option<usize>,
    ) -> Result<(usize, bool), Refusal> {
        u32::try_from(text.len()).map_err(|_| Refusal::TooLong)?;
        buffers.tokens.clear();
        buffers.decoded.clear();
        let mut tokenizer = Tokenizer {
            naming,
            text,
            live,
            tokens: core::mem::take(&mut buffers.tokens),
            decoded: &mut buffers.decoded,
            deepest: 0,
            is_finite: true,
            refusal: None,
        };
        let end = root(&mut tokenizer).map(|end| scan::skip_space(text, end).1);
        buffers.tokens = tokenizer.tokens;
        if end != Some(text.len()) {
            return Err(tokenizer.refusal.unwrap_or(Refusal::Malformed(end.unwrap_or(0))));
        }
        Ok((tokenizer.deepest, tokenizer.is_finite))
    }

    /// The root, an object of the members from `at` on.
    #[cfg(feature = "std")]
    pub fn last_members(&mut self, at: usize) -> Option<usize> {
        self.open(Name::NONE, Kind::Object, at, 0)?;
        self.members(at, 1)
    }

    /// The root, an object of the items of a list whose bracket is behind. An item without a name
    /// is a `null` to leave out.
    #[cfg(feature = "std")]
    #[inline(always)]
    pub fn named_items(&mut self, names: impl Iterator<Item = Option<Name<'a>>>) -> Option<usize> {
        let (text, mut at, mut separator, mut count) = (self.text, 0, b',', 0);
        self.open(Name::NONE, Kind::Object, at, 0)?;
        for name in names {
            let end = match name.filter(|_| separator == b',') {
                Some(name) => self.value(text, name, at, 1).inspect(|_| count += 1)?,
                None if separator == b',' && text[at..].starts_with(b"null") => at + 4,
                None => return None,
            };
            (separator, at) = (*text.get(end)?, end + 1);
        }
        node::close(&mut self.tokens, 0, count);
        (separator == b']').then_some(at)
    }

    /// `text` is `self.text`, passed along so that it stays in registers.
    #[inline(always)]
    fn value(&mut self, text: &'a [u8], name: Name<'a>, at: usize, depth: usize) -> Option<usize> {
        let (first, at) = scan::skip_space(text, at);
        let is_word =
            |from, word: &[u8; 4]| text.get(from..).and_then(<[u8]>::first_chunk) == Some(word);
        let (kind, content, end) = if first == b'"' {
            let (content, end) = self.string(text, at + 1)?;
            (Kind::String, content, end)
        } else {
            match first {
                b'{' => {
                    self.open(name, Kind::Object, at, depth)?;
                    return self.members(at + 1, depth + 1);
                }
                b'[' => {
                    self.open(name, Kind::Array, at, depth)?;
                    return self.items(at + 1, depth + 1);
                }
                b't' if is_word(at, b"true") => (Kind::True, "true", at + 4),
                b'f' if is_word(at + 1, b"alse") => (Kind::False, "false", at + 5),
                b'n' if is_word(at, b"null") => (Kind::Null, "null", at + 4),
                _ => match scan::number(text, at) {
                    // SAFETY: a number is ASCII, and ends within the text.
                    Some((kind, end)) => (kind, unsafe { ascii(text, at, end) }, end),
                    None => {
                        let word = self.not_finite(at)?;
                        (Kind::NotFinite, word, at + word.len())
                    }
                },
            }
        };
        self.tokens.push(Token::new(name, kind, content));
        Some(end)
    }

    #[inline(always)]
    fn open(&mut self, name: Name<'a>, kind: Kind, at: usize, depth: usize) -> Option<()> {
        if depth >= self.deepest {
            if depth == MAX_DEPTH {
                self.refusal = Some(Refusal::TooDeep(at));
                return None;
            }
            self.deepest = depth + 1;
        }
        self.tokens.push(Token::new(name, kind, ""));
        Some(())
    }

    fn items(&mut self, mut at: usize, depth: usize) -> Option<usize> {
        let (text, start) = (self.text, self.tokens.len() - 1);
        if let (b']', end) = scan::skip_space(text, at) {
            return Some(end + 1);
        }
        let mut count = 0;
        loop {
            let (separator, end) = scan::skip_space(text, self.value(text, Name::NONE, at, depth)?);
            (at, count) = (end + 1, count + 1);
            if separator != b',' {
                node::close(&mut self.tokens, start, count);
                return if separator == b']' { Some(at) } else { self.malformed(end) };
            }
        }
    }

    fn members(&mut self, at: usize, depth: usize) -> Option<usize> {
        let (text, start) = (self.text, self.tokens.len() - 1);
        let (mut next, mut at) = scan::skip_space(text, at);
        if next == b'}' {
            return Some(at + 1);
        }
        // One bit for each name so far: only a name whose bit is set can be a repeat.
        let mut filter = [0_u32; 32];
        let mut may_repeat = false;
        let mut count = 0;
        while next == b'"' {
            let (name, end) = self.string(text, at + 1)?;
            let name = self.naming.name(name, text.get(end..).unwrap_or_default())?;
            let (word, bit) = (usize::from(name.hash >> 11), 1 << (name.hash >> 6 & 31));
            if filter[word] & bit != 0 && !may_repeat {
                may_repeat = count > MAX_FILTERED_MEMBERS || self.has_member(start, count, name);
            }
            filter[word] |= bit;
            let (b':', colon) = scan::skip_space(text, end) else { return self.malformed(end) };
            let (separator, end) =
                scan::skip_space(text, self.value(text, name, colon + 1, depth)?);
            count += 1;
            if separator != b',' {
                node::close(&mut self.tokens, start, count);
                if may_repeat {
                    self.drop_repeats(start);
                }
                return if separator == b'}' { Some(end + 1) } else { self.malformed(end) };
            }
            (next, at) = scan::skip_space(text, end + 1);
        }
        self.malformed(at)
    }

    #[cold]
    fn malformed<T>(&mut self, at: usize) -> Option<T> {
        self.refusal = Some(Refusal::Malformed(at));
        None
    }

    #[inline(never)]
    fn has_member(&mut self, object: usize, count: u32, name: Name<'_>) -> bool {
        node::close(&mut self.tokens, object, count);
        self.node(object).children().any(|member| member.is_named(name))
    }

    /// A repeated name keeps its first place and its last value, as in JavaScript.
    #[cold]
    fn drop_repeats(&mut self, start: usize) {
        let object = self.node(start);
        let (mut last, mut kept) = (Members::of(object), Vec::new());
        node::write_object(&mut kept, object, &mut |member| last.take(member.name()));
        self.tokens.truncate(start);
        self.tokens.extend_from_slice(&kept);
    }

    fn node(&self, closed: usize) -> Node<'_> {
        // SAFETY: a closed container is a whole value, made of `text` and `decoded`.
        unsafe { Node::first_of(&self.tokens[closed..]) }
    }

    #[inline(always)]
    fn string(&mut self, text: &'a [u8], start: usize) -> Option<(&'a str, usize)> {
        let end = scan::plain_end(text, start);
        if text.get(end) == Some(&b'"') {
            // SAFETY: the scan stops at the first byte outside ASCII.
            return Some((unsafe { ascii(text, start, end) }, end + 1));
        }
        self.unusual_string(start, end).or_else(|| self.malformed(start - 1))
    }

    /// A string that has an escape or a character outside ASCII at `at`.
    #[inline(never)]
    fn unusual_string(&mut self, start: usize, mut at: usize) -> Option<(&'a str, usize)> {
        let (text, first_decoded) = (self.text, self.decoded.len());
        let mut run_start = start;
        loop {
            let stop = *text.get(at)?;
            if !stop.is_ascii() {
                at += text[at..].iter().take_while(|byte| !byte.is_ascii()).count();
                at = scan::plain_end(text, at);
                continue;
            }
            let run = str::from_utf8(&text[run_start..at]).ok()?;
            if stop == b'"' && run_start == start {
                return Some((run, at + 1));
            }
            if self.decoded.is_empty() {
                // Decoding never lengthens text, so the buffer will not move after this.
                self.decoded.reserve(text.len() - start);
            }
            self.decoded.push_str(run);
            if stop != b'\\' {
                // SAFETY: the buffer neither moves nor is overwritten while the document lives.
                let content = unsafe { &*core::ptr::from_ref(self.decoded.get(first_decoded..)?) };
                return (stop == b'"').then_some((content, at + 1));
            }
            let (character, length) = scan::escape(&text[at..])?;
            self.decoded.push(character.or(self.live.then_some(char::REPLACEMENT_CHARACTER))?);
            run_start = at + length;
            at = scan::plain_end(text, run_start);
        }
    }

    #[cold]
    fn not_finite(&mut self, at: usize) -> Option<&'static str> {
        self.is_finite = false;
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
        let rest = self.text.get(at..).filter(|_| self.live).unwrap_or_default();
        words.find(|word| rest.starts_with(word.as_bytes())).or_else(|| self.malformed(at))
    }
}

/// # Safety
///
/// `text[start..end]` exists and is ASCII.
#[inline(always)]
unsafe fn ascii(text: &[u8], start: usize, end: usize) -> &str {
    // SAFETY: the caller's promise.
    unsafe { str::from_utf8_unchecked(text.get_unchecked(start..end)) }
}
