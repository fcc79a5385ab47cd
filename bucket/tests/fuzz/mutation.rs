//! Damages samples at random, and damages further those that are still read.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

const MAX_BYTES: usize = 4096;
const MAX_KEPT: usize = 500;

#[rustfmt::skip]
const PIECES: &[&[u8]] = &[
    b"0", b"-1", b"-0.0", b"1e400", b"1e-400", b"2147483648", b"4294967296", b"9223372036854775807",
    b"-9223372036854775808", b"18446744073709551616", b"1e9223372036854775807", b"null", b"true",
    b"[]", b"{}", b"\"\"", b"\"", b"\\", b"\\u0000", b"\\ud800", b",", b".", b"/", b"*", b"~", b"[",
    b"]", b"(", b")", b"{", b"}", b" ", b"\r", b"\n", b"\0", b"\xef\xbb\xbf", b"\xc3\xa9", b"\xc4\xb0",
    b"\xf0\x9f\x98\x80",
    // The heads of CBOR's longest and open-ended items, and of its tags.
    b"\x1b\xff\xff\xff\xff\xff\xff\xff\xff", b"\x3b\xff\xff\xff\xff\xff\xff\xff\xff", b"\x9a\xff\xff\xff\xff",
    b"\x5a\x7f\xff\xff\xff", b"\x9f", b"\xbf", b"\x7f", b"\xff", b"\xc2", b"\xc4\x82", b"\xf9\x7e\x00",
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// `read` gives `None` for input that it refuses.
pub fn fuzz(samples: &[impl AsRef<[u8]>], read: impl Fn(&[u8]) -> Option<()>) {
    let is_read = |input: &[u8]| {
        let outcome = catch_unwind(AssertUnwindSafe(|| read(input)));
        outcome.unwrap_or_else(|_| panic!("on b\"{}\"", input.escape_ascii())).is_some()
    };
    let samples: Vec<_> = samples.iter().map(|sample| sample.as_ref().to_vec()).collect();
    let mut kept: Vec<_> = samples.iter().filter(|sample| is_read(sample)).cloned().collect();
    let (mut random, mut accepted) = (Rng::with_seed(setting("FUZZ_SEED", 1)), 0);
    for _ in 0..setting("FUZZ_CASES", 2000) {
        let pool = if random.bool() { &samples } else { &kept };
        let mut input = random.choice(pool).unwrap().clone();
        for _ in 0..[1, 1, 2, 4][random.usize(..4)] {
            let other = random.choice(&samples).unwrap();
            mutate(&mut input, other, &mut random);
        }
        if is_read(&input) {
            accepted += 1;
            kept.push(input);
        }
        if kept.len() > MAX_KEPT {
            kept.swap_remove(random.usize(..MAX_KEPT));
        }
    }
    assert!(accepted > 0, "no damaged input got past the first check");
}

pub fn fuzz_text(samples: &[&str], read: impl Fn(&str) -> Option<()>) {
    fuzz(samples, |input| read(&String::from_utf8_lossy(input)));
}

fn mutate(input: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let place = stretch(input, random);
    let old = &input[place.clone()];
    let new = match random.u8(..8) {
        0 => Vec::new(),
        1 => old.repeat([2, 3, 130][random.usize(..3)]),
        2 => old.iter().map(|byte| byte ^ (1 << random.u8(..8))).collect(),
        3 => old.iter().map(|_| random.u8(..)).collect(),
        4 => [old, random.choice(PIECES).unwrap()].concat(),
        5 => random.choice(PIECES).unwrap().to_vec(),
        _ => other[stretch(other, random)].to_vec(),
    };
    input.splice(place, new);
    input.truncate(MAX_BYTES);
}

/// A byte, a few, all the rest or a word. Changing a word tends to leave the syntax whole.
fn stretch(text: &[u8], random: &mut Rng) -> std::ops::Range<usize> {
    let at = random.usize(..=text.len());
    let length = match random.u8(..16) {
        0 => text.len(),
        1..=4 => 1,
        5..=8 => random.usize(..16),
        _ => {
            let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"~$".contains(byte);
            let before = text[..at].iter().rev().take_while(in_word).count();
            return at - before..at + text[at..].iter().take_while(in_word).count();
        }
    };
    at..text.len().min(at + length)
}
