//! The few string operations that the evaluator needs. The standard ones link kilobytes each.

use alloc::string::String;

/// The text on either side of the first `separator`, which is ASCII.
pub fn split_once(text: &str, separator: u8) -> Option<(&str, &str)> {
    let (before, rest) = text.split_at_checked(text.bytes().position(|byte| byte == separator)?)?;
    Some((before, rest.get(1..)?))
}

/// One of the words in a list that spaces separate.
pub fn word(mut words: &str, index: usize) -> &str {
    for _ in 0..index {
        words = split_once(words, b' ').unwrap_or_default().1;
    }
    split_once(words, b' ').map_or(words, |(first, _)| first)
}

#[inline(never)]
pub fn append(text: &mut String, parts: &[&str]) {
    for part in parts {
        text.push_str(part);
    }
}

pub fn joined(parts: &[&str]) -> String {
    let mut text = String::new();
    append(&mut text, parts);
    text
}

pub fn decimal_digits(number: u32) -> String {
    let mut digits = if number > 9 { decimal_digits(number / 10) } else { String::new() };
    append(&mut digits, &[word("0 1 2 3 4 5 6 7 8 9", number as usize % 10)]);
    digits
}

/// The number that `digits` spell, if they are nothing else.
pub fn whole_number(digits: &[u8]) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0_u32, |number, digit| {
        let digit = digit.checked_sub(b'0').filter(|digit| *digit < 10)?;
        number.checked_mul(10)?.checked_add(digit.into())
    })
}

#[inline(never)]
pub fn trimmed(text: &str) -> &str {
    text.trim()
}

pub fn character_count(text: &str) -> usize {
    text.bytes().filter(|byte| byte.cast_signed() >= -0x40).count()
}
