//! Finds where runs of bytes end, and reads escapes.

use wide::i8x16;

use crate::node::Kind;

/// The first quote, backslash, control character or non-ASCII byte from `at`, or the end.
#[inline(always)]
pub(crate) fn plain_end(text: &[u8], mut at: usize) -> usize {
    while let Some(block) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let stops = stops_in(block);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize;
        }
        at += 16;
    }
    plain_end_in_last_block(text, at)
}

fn plain_end_in_last_block(text: &[u8], at: usize) -> usize {
    let rest = text.get(at..).unwrap_or_default();
    let plain = match text.last_chunk() {
        Some(block) => (stops_in(block) >> (16 - rest.len())).trailing_zeros() as usize,
        None => rest
            .iter()
            .take_while(|it| it.cast_signed() >= 32 && !matches!(it, b'"' | b'\\'))
            .count(),
    };
    text.len().min(at + plain)
}

/// Read as signed, bytes outside ASCII are below the space, as control characters are.
#[inline(always)]
fn stops_in(block: &[u8; 16]) -> u32 {
    let bytes: i8x16 = wide::bytemuck::cast(*block);
    let all = |byte: u8| i8x16::splat(byte.cast_signed());
    (bytes.simd_eq(all(b'"')) | bytes.simd_eq(all(b'\\')) | bytes.simd_lt(all(b' '))).to_bitmask()
}

/// The first byte from `at` that is not white space, and its offset. The end reads as 0.
#[inline(always)]
pub(crate) fn skip_space(text: &[u8], mut at: usize) -> (u8, usize) {
    loop {
        match text.get(at) {
            Some(&byte) if byte > b' ' => return (byte, at),
            Some(b' ' | b'\n' | b'\r' | b'\t') => at += 1,
            _ => return (0, at),
        }
    }
}

/// The kind and the end of the number that starts at `start`.
#[inline(always)]
pub(crate) fn number(text: &[u8], start: usize) -> Option<(Kind, usize)> {
    let mut at = start + usize::from(text.get(start) == Some(&b'-'));
    at = if text.get(at) == Some(&b'0') { at + 1 } else { digits_end(text, at)? };
    let mut kind = Kind::Integer;
    if text.get(at) == Some(&b'.') {
        (kind, at) = (Kind::Decimal, digits_end(text, at + 1)?);
    }
    if matches!(text.get(at), Some(b'e' | b'E')) {
        let sign = usize::from(matches!(text.get(at + 1), Some(b'+' | b'-')));
        (kind, at) = (Kind::Decimal, digits_end(text, at + 1 + sign)?);
    }
    Some((kind, at))
}

#[inline(always)]
fn digits_end(text: &[u8], start: usize) -> Option<usize> {
    let mut at = start;
    while text.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    (at > start).then_some(at)
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
/// Half a surrogate pair is `None` for a character.
pub(crate) fn escape(text: &[u8]) -> Option<(Option<char>, usize)> {
    let simple = match text.get(1)? {
        byte @ (b'"' | b'\\' | b'/') => *byte,
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        _ => {
            let first = code_unit(text)?;
            let units = core::iter::once(first).chain(text.get(6..).and_then(code_unit));
            let character = char::decode_utf16(units).next()?.ok();
            return Some((character, 6 * character.map_or(1, char::len_utf16)));
        }
    };
    Some((Some(char::from(simple)), 2))
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits
        .iter()
        .try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16))
}
