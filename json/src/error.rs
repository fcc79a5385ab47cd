//! Text that is not the JSON that was expected, and what it likely is instead.

use serde::{Deserialize, Serialize};

use crate::discarded::Discarded;
use crate::{Document, MAX_DEPTH, Position, Refusal, without_byte_order_mark};

/// By what stands at the place of the error.
const HINTS: [(&[&str], &str); 5] = [
    (&["//", "/*", "#"], "JSON has no comments"),
    (&["NaN", "Infinity"], "JSON has no NaN or Infinity"),
    (&["True", "False", "None"], "JSON has true, false and null"),
    (&["'", "“", "”", "„", "‘"], "JSON takes only straight double quotes"),
    (&["```"], "remove the Markdown fence"),
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct SyntaxError {
    pub line: usize,
    /// Counts characters, from 1.
    pub column: usize,
    pub cause: String,
    /// Whether the text ends too early, so that more of it might mend it.
    #[serde(skip)]
    pub is_truncated: bool,
}

impl SyntaxError {
    /// Describes `error`, which reading `text` gave.
    pub fn new(error: &serde_json::Error, text: &[u8]) -> Self {
        let line = error.line().max(1);
        let bytes = text.split(|byte| *byte == b'\n').nth(line - 1).unwrap_or_default();
        let before = bytes.get(..error.column()).unwrap_or(bytes);
        let found = &bytes[before.len().saturating_sub(1)..];
        let hint = HINTS.iter().find(|(starts, _)| {
            error.is_syntax() && starts.iter().any(|start| found.starts_with(start.as_bytes()))
        });
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let cause = match (cause, hint) {
            ("recursion limit exceeded", _) => too_deep(),
            ("invalid unicode code point", _) => "the text is not UTF-8".to_owned(),
            _ if text.starts_with(b"\x1f\x8b") || text.starts_with(b"PK\x03\x04") => {
                "this is a compressed file, not JSON".to_owned()
            }
            _ if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") => {
                "the text is UTF-16, not UTF-8".to_owned()
            }
            _ if text.trim_ascii().is_empty() => "the text is empty".to_owned(),
            _ if text.ends_with(b".json") && !text.contains(&b'{') => {
                "this is the name of a file, not its text".to_owned()
            }
            (_, Some((_, hint))) => format!("{cause}: {hint}"),
            (_, None) => cause.to_owned(),
        };
        let column = (Position::START.after(before).column - 1).max(1);
        Self { line, column, cause, is_truncated: error.is_eof() }
    }

    pub fn at(Position { line, column }: Position, cause: impl Into<String>) -> Self {
        Self { line, column, cause: cause.into(), is_truncated: false }
    }

    /// The same error in a file where the text that has it begins at `start`.
    #[must_use]
    pub fn counted_from(self, start: Position) -> Self {
        let column = if self.line == 1 { start.column + self.column - 1 } else { self.column };
        Self { line: start.line + self.line - 1, column, ..self }
    }
}

impl<'a> Document<'a> {
    #[inline]
    pub fn parse(text: &'a [u8]) -> Result<Self, SyntaxError> {
        Self::read(text, false).map_err(|refusal| describe(refusal, text))
    }

    /// Reads a serialized JavaScript value: see [`Document::read`].
    pub fn parse_live(text: &'a [u8]) -> Result<Self, SyntaxError> {
        Self::read(text, true).map_err(|refusal| describe(refusal, text))
    }
}

/// `serde_json` words what is malformed, so that every reader of JSON here says the same.
#[cold]
fn describe(refusal: Refusal, text: &[u8]) -> SyntaxError {
    let text = without_byte_order_mark(text);
    let (offset, cause) = match refusal {
        Refusal::TooLong => (0, "the document is larger than 4 GiB".to_owned()),
        Refusal::TooDeep(offset) => (offset, too_deep()),
        Refusal::Malformed(offset) => match serde_json::from_slice::<Discarded>(text) {
            Err(error) => return SyntaxError::new(&error, text),
            Ok(_) => (offset, "not well-formed JSON".to_owned()),
        },
    };
    SyntaxError::at(Position::START.after(&text[..offset]), cause)
}

fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep")
}
