//! JSON Lines in chunks.

use docschema_core::validate::{Failure, Lines, MAX_LINE_BYTES, Messages};
use serde_json::json;

use crate::validator;

fn run<'a>(chunks: impl Iterator<Item = &'a [u8]>) -> (Lines, Vec<Failure>) {
    let (validator, messages) = (validator(json!({"required": ["é"]})), Messages::default());
    let mut lines = Lines::default();
    let mut failures: Vec<_> =
        chunks.flat_map(|chunk| lines.push(&validator, &messages, chunk)).collect();
    failures.extend(lines.finish(&validator, &messages));
    (lines, failures)
}

#[test]
fn chunks_may_end_anywhere() {
    let text = "\u{feff}{\"é\":1}\r\n\r  \n{}\r{\"é\":}\r\n{\"é\":2}".as_bytes();
    for size in 1..=text.len() {
        let (lines, failures) = run(text.chunks(size));
        let found: Vec<_> =
            failures.iter().map(|f| (f.line, f.column, f.issues[0].keyword.as_str())).collect();
        assert_eq!(found, [(4, None, "required"), (5, Some(6), "syntax")]);
        assert_eq!((lines.valid, lines.invalid), (2, 2));
    }
}

#[test]
fn an_endless_line_is_refused_and_the_next_is_read() {
    let chunk = vec![b'1'; MAX_LINE_BYTES / 2];
    let (lines, failures) = run([&chunk[..], &chunk, &chunk, b"\n1\n"].into_iter());
    assert_eq!(failures[0].issues[0].message, "the line is longer than 64 MiB");
    assert_eq!((lines.valid, lines.invalid), (1, 1));
}
