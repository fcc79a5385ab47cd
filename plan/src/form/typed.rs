//! What the text in an input spells.

use alloc::string::String;

use docschema_json::{Document, Kind, Node, Text};

use crate::calendar;
use crate::text::{append, decimal_digits, joined, trimmed, word};

/// Whether `text` is how a form gives `value`.
pub fn means(text: &str, value: Node<'_>) -> bool {
    match value.kind() {
        Kind::True | Kind::False => checkbox(text) == Some(value.kind() == Kind::True),
        Kind::Array | Kind::Object => {
            let mut written = Text::default();
            written.value(value);
            written.0 == text.as_bytes()
        }
        _ => value.text() == text,
    }
}

pub fn checkbox(text: &str) -> Option<bool> {
    let is_it = |index: &usize| {
        word("off on false true no yes 0 1", *index).eq_ignore_ascii_case(trimmed(text))
    };
    (0..8).find(is_it).map(|index| index % 2 == 1)
}

/// As JSON, what a number input sends or a person types: also `+7`, `007`, `.5` and `5.`.
pub fn number(text: &str) -> Option<String> {
    let (sign, digits) = match trimmed(text).as_bytes() {
        [b'-', digits @ ..] => ("-", digits),
        [b'+', digits @ ..] | digits => ("", digits),
    };
    let ([b'.', b'0'..=b'9', ..] | [b'0'..=b'9', ..]) = digits else { return None };
    let mut digits = match digits {
        [whole @ .., b'.'] if whole.iter().all(u8::is_ascii_digit) => whole,
        _ => digits,
    };
    while let [b'0', rest @ ..] = digits {
        digits = rest;
    }
    let zero = if let [b'0'..=b'9', ..] = digits { "" } else { "0" };
    let number = joined(&[sign, zero, str::from_utf8(digits).ok()?]);
    let is_number = Document::read(number.as_bytes(), false).is_ok();
    is_number.then_some(number)
}

/// What a `datetime-local` or `time` input sends, with the seconds and the zone that it lacks.
pub fn zoned(text: &str, has_date: bool, zone_offset: fn(&str) -> i32) -> Option<String> {
    let lacks_seconds =
        text.len() == if has_date { "2030-12-31T14:30".len() } else { "14:30".len() };
    let mut local = joined(&[text, if lacks_seconds { ":00" } else { "" }]);
    let check = if has_date { calendar::date_time } else { calendar::time };
    check(joined(&[&local, "Z"]).as_bytes())?;
    let offset = zone_offset(&local);
    let minutes = offset.unsigned_abs() % (24 * 60);
    for (mark, number) in [(if offset < 0 { "-" } else { "+" }, minutes / 60), (":", minutes % 60)]
    {
        append(&mut local, &[mark, &decimal_digits(number / 10), &decimal_digits(number % 10)]);
    }
    Some(local)
}
