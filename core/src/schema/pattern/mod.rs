//! Respells the patterns that `jsonschema` would refuse, or read otherwise than JavaScript does.
//!
//! Most are what JavaScript tolerates without the `u` flag: `[\w-.]`, a bare `{`, a needless escape.
//! `\A`, `\Z` and `\z` are the anchors that Python, Go and Rust mean by them, not letters.

mod all;
mod cost;

use std::borrow::Cow;

pub(crate) use all::respell_all;

pub(crate) const MAX_PATTERN_BYTES: usize = 100_000;

/// The engine's own word boundaries know all letters, where JavaScript's know only ASCII.
const BOUNDARY: &str = r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))";
const NOT_BOUNDARY: &str = r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))";

/// A pattern that `jsonschema` reads as JavaScript reads `pattern`.
pub fn respell(pattern: &str) -> String {
    let mut groups = 0;
    // A backreference may come before its group, so the first pass only counts them.
    let counted = rewrite(pattern, usize::MAX, &mut groups);
    if pattern.contains('\\') { rewrite(pattern, groups, &mut 0) } else { counted }
}

fn rewrite(pattern: &str, groups: usize, seen_groups: &mut usize) -> String {
    let mut written = String::with_capacity(pattern.len());
    let mut rest = pattern;
    while let Some(atom) = next_atom(&mut rest, Some(groups)) {
        match &*atom {
            "[" => class(&mut rest, &mut written),
            "{" if is_quantifier(rest) => {
                let counts;
                (counts, rest) = rest.split_once('}').unwrap_or_default();
                written.extend(["{", counts, "}"]);
            }
            "{" | "}" | "]" => written.extend(["\\", &atom]),
            r"\A" => written.push('^'),
            r"\Z" | r"\z" => written.push('$'),
            r"\b" => written.push_str(BOUNDARY),
            r"\B" => written.push_str(NOT_BOUNDARY),
            _ => written.push_str(&atom),
        }
        let is_named = rest.starts_with("?<") && !rest[2..].starts_with(['=', '!']);
        *seen_groups += usize::from(atom == "(" && (is_named || !rest.starts_with('?')));
    }
    written
}

/// A construct of other languages in `pattern`, which JavaScript reads as plain characters.
pub(crate) fn foreign(pattern: &str) -> Option<&str> {
    let mut rest = pattern;
    loop {
        let text = rest;
        next_atom(&mut rest, None)?;
        let atom = &text[..text.len() - rest.len()];
        if matches!(atom.as_bytes(), [b'\\', letter] if b"aehGHKNQRX".contains(letter)) {
            return Some(atom);
        }
        let name = text.strip_prefix("[:").and_then(|after| after.split_once(":]"));
        let is_class =
            |name: &str| name.len() >= 4 && name.bytes().all(|it| it.is_ascii_lowercase());
        if let Some((name, _)) = name.filter(|(name, _)| is_class(name)) {
            return Some(&text[..name.len() + 4]);
        }
    }
}

fn is_quantifier(after_brace: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let rest = after_brace.trim_start_matches(is_digit);
    let rest = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit);
    after_brace.starts_with(is_digit) && rest.starts_with('}')
}

/// Beside a set such as `\w`, a hyphen makes no range.
fn class(rest: &mut &str, written: &mut String) {
    let is_set = |atom: &str| {
        atom.strip_prefix('\\')
            .is_some_and(|name| name.starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P']))
    };
    written.push('[');
    if let Some(after) = rest.strip_prefix('^') {
        written.push('^');
        *rest = after;
    }
    let mut follows_false_range = false;
    while let Some(mut first) = next_atom(rest, None) {
        if std::mem::take(&mut follows_false_range) && first == "-" {
            first = r"\-".into();
        }
        if first == "]" {
            return written.push(']');
        }
        let mut after =
            rest.strip_prefix('-').filter(|after| !after.starts_with(']')).unwrap_or_default();
        let Some(last) = next_atom(&mut after, None) else {
            written.push_str(&first);
            continue;
        };
        *rest = after;
        follows_false_range = is_set(&first) || is_set(&last);
        for part in [&*first, "-", &last] {
            written.push_str(if part == "-" && follows_false_range { r"\-" } else { part });
        }
    }
}

/// Takes one character or escape off `rest`. Within a class there are no `groups` to refer to.
fn next_atom<'a>(rest: &mut &'a str, groups: Option<usize>) -> Option<Cow<'a, str>> {
    let text = *rest;
    let mut characters = text.chars();
    let first = characters.next()?;
    let (length, respelt) = match characters.next().filter(|_| first == '\\') {
        Some(escaped) => escape(escaped, &text[1..], groups),
        None => (first.len_utf8(), None),
    };
    *rest = &text[length..];
    Some(respelt.map_or(Cow::Borrowed(&text[..length]), Cow::Owned))
}

/// The length of the escape whose `text` follows a backslash, and any new spelling for it.
fn escape(escaped: char, text: &str, groups: Option<usize>) -> (usize, Option<String>) {
    let after = &text[escaped.len_utf8()..];
    let digits = |text: &str, radix| text.chars().take_while(|digit| digit.is_digit(radix)).count();
    let closed_by = |close| before(after, close).map_or(2, |inside| inside.len() + 3);
    let is_group =
        |number: &str| number.parse().is_ok_and(|n| (1..=groups.unwrap_or(0)).contains(&n));
    let length = match escaped {
        'b' | 'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'f' | 'n' | 'r' | 't' | 'v' => 2,
        'A' | 'B' | 'Z' | 'z' if groups.is_some() => 2,
        'p' | 'P' if is_foreign_property(after) => return (closed_by('}'), Some(r"\p{}".into())),
        'p' | 'P' | 'u' if after.starts_with('{') => closed_by('}'),
        'k' if after.starts_with('<') => closed_by('>'),
        'u' if digits(after, 16) >= 4 => 6,
        'x' if digits(after, 16) >= 2 => 4,
        'c' if after.starts_with(|letter: char| letter.is_ascii_alphabetic()) => 3,
        'c' => return (1, Some(r"\\".to_owned())),
        '1'..='9' if is_group(&text[..digits(text, 10)]) => 1 + digits(text, 10),
        '0'..='7' => {
            let length = digits(text, 8).min(if escaped < '4' { 3 } else { 2 });
            let code = u8::from_str_radix(&text[..length], 8).unwrap_or_default();
            return (1 + length, Some(format!(r"\x{code:02x}")));
        }
        _ if escaped.is_ascii_alphanumeric() || matches!(escaped, '<' | '>') => {
            return (2, Some(format!(r"\x{:02x}", u32::from(escaped))));
        }
        _ if escaped.is_ascii() => 2,
        _ => return (1 + escaped.len_utf8(), Some(escaped.to_string())),
    };
    (length, None)
}

/// The text up to `close`, unless another escape comes first.
fn before(text: &str, close: char) -> Option<&str> {
    let end = text.find([close, '\\'])?;
    text[end..].starts_with(close).then(|| &text[..end])
}

/// Whether `{Age=3.0}` or the like follows. JavaScript refuses these, and so does every build here:
/// the small one has no tables for them.
fn is_foreign_property(after: &str) -> bool {
    const KNOWN: [&str; 6] = ["gc", "General_Category", "sc", "Script", "scx", "Script_Extensions"];
    let inside = after.strip_prefix('{').and_then(|rest| before(rest, '}'));
    let property = inside.and_then(|inside| inside.split_once(['=', ':']));
    property.is_some_and(|(name, _)| !KNOWN.contains(&name))
}
