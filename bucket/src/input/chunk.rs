//! A run of whole documents from a file, and where in the file each one is.

use std::ops::Range;

use docschema_core::json::{Position, SyntaxError};

use crate::Error;

pub struct Chunk {
    pub(super) text: Vec<u8>,
    pub(super) start: Position,
    /// `None` when each line is a document, so that finding them is left to the workers.
    pub(super) spans: Option<Vec<Range<usize>>>,
}

pub struct Record<'a> {
    pub text: &'a [u8],
    chunk: &'a Chunk,
    offset: usize,
}

impl Chunk {
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let lines = self.spans.is_none().then(|| {
            let ends = memchr::memchr_iter(b'\n', &self.text).chain([self.text.len()]);
            ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
        });
        (lines.into_iter().flatten().chain(self.spans.iter().flatten().cloned()))
            .map(|span| Record { offset: span.start, text: &self.text[span], chunk: self })
            .filter(|record| !record.text.trim_ascii_start().is_empty())
    }
}

impl Record<'_> {
    /// Takes time in proportion to the chunk, so it is for reporting only.
    pub fn position(&self) -> Position {
        advance(self.chunk.start, &self.chunk.text[..self.offset])
    }

    /// Turns a place in this document into a place in the file.
    pub fn in_file(&self, error: SyntaxError) -> SyntaxError {
        shift(self.position(), error)
    }

    pub fn locate(&self, error: Error) -> Error {
        let Position { line, column } = self.position();
        match error {
            Error::Syntax(error) => Error::Syntax(self.in_file(error)),
            error => Error::Record { line, column, error: Box::new(error) },
        }
    }
}

/// The position just past `text`.
pub(super) fn advance(start: Position, text: &[u8]) -> Position {
    let characters = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count();
    match memchr::memrchr(b'\n', text) {
        None => Position { column: start.column + characters(text), ..start },
        Some(last) => Position {
            line: start.line + memchr::memchr_iter(b'\n', text).count(),
            column: characters(&text[last..]),
        },
    }
}

/// `error` as found in text that begins at `start`.
pub(super) fn shift(start: Position, error: SyntaxError) -> SyntaxError {
    let column = if error.line == 1 { start.column + error.column - 1 } else { error.column };
    SyntaxError { line: start.line + error.line - 1, column, ..error }
}
