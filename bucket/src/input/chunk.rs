//! A run of whole documents from a file, and where in the file each one is.

use std::ops::Range;
use std::sync::OnceLock;

use docschema_core::json::{Position, SyntaxError};

use crate::Error;

type Plain = std::result::Result<String, String>;

pub struct Chunk {
    pub(super) text: Vec<u8>,
    pub(super) start: Position,
    /// `None` when each line is a document, so that finding them is left to the workers.
    pub(super) spans: Option<Vec<Range<usize>>>,
    /// For Extended JSON, the plain text of each document. That too is left to the workers.
    pub(super) plain: Option<OnceLock<Vec<Plain>>>,
}

pub struct Record<'a> {
    /// Extended JSON is plain here, unless it is faulty.
    pub text: &'a [u8],
    /// As the file has it.
    pub written: &'a [u8],
    plain: Option<&'a Plain>,
    chunk: &'a Chunk,
    offset: usize,
}

impl Chunk {
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let convert =
            || self.spans().map(|it| docschema_store::plain_json(&self.text[it])).collect();
        let converted = self.plain.as_ref().map(|plain| plain.get_or_init(convert));
        self.spans().enumerate().map(move |(index, span)| {
            let (offset, written) = (span.start, &self.text[span]);
            let plain = converted.and_then(|all| all.get(index));
            let text = plain.and_then(|it| it.as_ref().ok()).map_or(written, String::as_bytes);
            Record { text, written, plain, chunk: self, offset }
        })
    }

    fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        let lines = self.spans.is_none().then(|| {
            let ends = memchr::memchr_iter(b'\n', &self.text).chain([self.text.len()]);
            ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
        });
        (lines.into_iter().flatten().chain(self.spans.iter().flatten().cloned()))
            .filter(|span| !self.text[span.clone()].trim_ascii_start().is_empty())
    }
}

impl<'a> Record<'a> {
    /// The Extended JSON that `text` was made from, or why it could not be.
    pub(crate) fn extended(&self) -> Option<crate::Result<&'a [u8]>> {
        Some(
            self.plain?
                .as_ref()
                .map(|_| self.written)
                .map_err(|cause| Error::Unusable(cause.clone())),
        )
    }

    /// Takes time in proportion to the chunk, so it is for reporting only.
    pub fn position(&self) -> Position {
        self.chunk.start.after(&self.chunk.text[..self.offset])
    }

    /// Turns a place in this document into a place in the file.
    pub fn in_file(&self, error: SyntaxError) -> SyntaxError {
        error.counted_from(self.position())
    }

    pub fn locate(&self, error: Error) -> Error {
        let Position { line, column } = self.position();
        match error {
            Error::Syntax(error) => Error::Syntax(self.in_file(error)),
            error => Error::Record { line, column, error: Box::new(error) },
        }
    }
}
