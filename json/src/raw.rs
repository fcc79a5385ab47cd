//! Looks into JSON text and changes it without parsing it, which would respell numbers and escapes.

use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use serde_json::Value;

/// Valid JSON without the space between its tokens.
pub fn minify(text: &[u8]) -> Vec<u8> {
    let (mut in_string, mut escaped) = (false, false);
    let mut minified = text.to_vec();
    minified.retain(|&byte| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        in_string || !byte.is_ascii_whitespace()
    });
    minified
}

/// The length of the JSON value that `text` starts with.
pub fn first_value(text: &[u8]) -> serde_json::Result<usize> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next().transpose().map(|_| values.byte_offset())
}

/// The name that `text` starts with, as it is written, and the text from its value on.
pub fn first_member(text: &[u8]) -> Option<(&str, &[u8])> {
    let text = text.trim_ascii_start().strip_prefix(b"\"")?;
    let (name, rest) = text.split_at(memchr::memchr(b'"', text)?);
    Some((str::from_utf8(name).ok()?, value_after_name(&rest[1..])?))
}

fn value_after_name(text: &[u8]) -> Option<&[u8]> {
    Some(text.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start())
}

/// Gives a first member to the object that is at `start` in `text`.
pub fn prepend_member(text: &mut Vec<u8>, start: usize, name: &str, value: &str) {
    let at = start + memchr::memchr(b'{', &text[start..]).map_or(0, |brace| brace + 1);
    let comma = if text[at..].trim_ascii_start().starts_with(b"}") { "" } else { "," };
    let member = format!("{}:{}{comma}", Value::from(name), Value::from(value));
    text.splice(at..at, member.into_bytes());
}

/// Finds the members that have one name, at any depth, unless the name is written with escapes.
pub struct MemberFinder(Finder<'static>);

impl MemberFinder {
    pub fn new(name: &str) -> Self {
        Self(Finder::new(&Value::from(name).to_string()).into_owned())
    }

    /// False if each of them surely is the string `expected`.
    pub fn may_differ(&self, text: &[u8], expected: &str) -> bool {
        let is_expected = |at: usize| {
            let value = value_after_name(&text[at + self.0.needle().len()..])?;
            let rest = value.strip_prefix(b"\"")?.strip_prefix(expected.as_bytes())?;
            (rest.starts_with(b"\"") && !expected.contains(['"', '\\'])).then_some(())
        };
        self.0.find_iter(text).any(|at| is_expected(at).is_none())
    }
}
