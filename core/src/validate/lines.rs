//! Validation of JSON Lines that arrive in chunks.

use serde::Serialize;

use super::{Issue, Messages, Validator};
use crate::json::{self, Document};

/// A longer line is refused unread, so that input without line breaks cannot fill the memory.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// A line that is malformed (one issue, whose keyword is `syntax`) or invalid.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// Counts from 1, blank lines included.
    pub line: u64,
    /// Where a malformed line goes wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    pub issues: Vec<Issue>,
}

/// The state between chunks, which may end anywhere. A line ends in LF, CRLF or CR, and blank
/// ones are skipped.
#[derive(Debug, Default)]
pub struct Lines {
    pub valid: u64,
    /// Includes malformed lines.
    pub invalid: u64,
    line: u64,
    unfinished: Vec<u8>,
    ended_in_return: bool,
}

impl Lines {
    /// Validates the lines that end in `chunk`.
    pub fn push(
        &mut self,
        validator: &Validator,
        messages: &Messages,
        chunk: &[u8],
    ) -> Vec<Failure> {
        let mut failures = Vec::new();
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', chunk) {
            let follows_return =
                chunk[..end].last().map_or(self.ended_in_return, |it| *it == b'\r');
            if follows_return && chunk[end] == b'\n' {
                // The line was checked at its CR.
            } else if self.unfinished.is_empty() {
                failures.extend(self.check(validator, messages, &chunk[start..end]));
            } else {
                self.hold(&chunk[start..end]);
                failures.extend(self.finish(validator, messages));
            }
            start = end + 1;
        }
        self.hold(&chunk[start..]);
        self.ended_in_return = chunk.last().map_or(self.ended_in_return, |it| *it == b'\r');
        failures
    }

    /// Validates a last line that has no line break.
    pub fn finish(&mut self, validator: &Validator, messages: &Messages) -> Vec<Failure> {
        let line = std::mem::take(&mut self.unfinished);
        self.check(validator, messages, &line).into_iter().collect()
    }

    fn hold(&mut self, part: &[u8]) {
        let room = MAX_LINE_BYTES + 1 - self.unfinished.len();
        self.unfinished.extend_from_slice(&part[..part.len().min(room)]);
    }

    fn check(
        &mut self,
        validator: &Validator,
        messages: &Messages,
        text: &[u8],
    ) -> Option<Failure> {
        self.line += 1;
        let malformed = |column, message| {
            (Some(column), vec![Issue { path: Vec::new(), keyword: "syntax".to_owned(), message }])
        };
        let (column, issues) = if text.len() > MAX_LINE_BYTES {
            malformed(1, format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20))
        } else if json::without_byte_order_mark(text).trim_ascii_start().is_empty() {
            return None;
        } else {
            match Document::parse(text) {
                Ok(document) => (None, validator.explain(&document, messages)),
                Err(error) => malformed(error.column, error.cause),
            }
        };
        *(if issues.is_empty() { &mut self.valid } else { &mut self.invalid }) += 1;
        (!issues.is_empty()).then_some(Failure { line: self.line, column, issues })
    }
}
