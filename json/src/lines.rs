//! JSON Lines: a value on each line.

use std::ops::Range;

use crate::raw::minify;

/// Where the lines are that are not blank, without their line feeds.
pub fn spans(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
    let lines = ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end));
    lines.filter(|line| !text[line.clone()].trim_ascii_start().is_empty())
}

/// The lines at those [`spans`].
pub fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    spans(text).map(|line| &text[line])
}

/// Appends valid JSON without any line break.
pub fn write_on_one_line(text: &[u8], lines: &mut Vec<u8>) {
    match memchr::memchr2(b'\n', b'\r', text) {
        Some(_) => lines.extend(minify(text)),
        None => lines.extend_from_slice(text),
    }
}

/// Ends with LF the lines that end with CR alone. JSON has no raw CR but as white space.
pub fn feed_lone_returns(mut text: &mut [u8]) {
    while let Some(at) = memchr::memchr(b'\r', text) {
        if text.get(at + 1).is_some_and(|next| *next != b'\n') {
            text[at] = b'\n';
        }
        text = &mut text[at + 1..];
    }
}
