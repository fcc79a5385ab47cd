//! Cuts CSV into cells.
//!
//! The `csv` crate reads on after a closing quote, so that a stray quote merges rows in silence.

use std::io::{BufReader, Bytes, Read};

use csv::ByteRecord;
use docschema_core::json::{Position, SyntaxError};

use crate::Result;
use crate::stored::MAX_DOCUMENT_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Where a quote would open the cell.
    Start,
    Bare,
    Quoted,
    /// Just after a quote that either closes the cell or is the first of two.
    AtQuote,
    Closed,
}

pub struct Splitter {
    bytes: Bytes<BufReader<Box<dyn Read + Send>>>,
    delimiter: u8,
    /// Whether the space after a delimiter is no part of the cell.
    is_padded: bool,
    next: Position,
    is_after_return: bool,
}

impl Splitter {
    pub fn new(source: Box<dyn Read + Send>, delimiter: u8, is_padded: bool) -> Self {
        let bytes = BufReader::new(source).bytes();
        Self { bytes, delimiter, is_padded, next: Position::START, is_after_return: false }
    }

    /// The cells of the next row, and the line that it starts on.
    pub fn record(&mut self) -> Result<Option<(usize, ByteRecord)>> {
        let (start, mut opened) = (self.next, self.next);
        let (mut record, mut cell, mut state) = (ByteRecord::new(), Vec::new(), State::Start);
        for _ in 0..MAX_DOCUMENT_BYTES {
            let (at, byte) = (self.next, self.bytes.next().transpose()?);
            let ends_crlf = byte.is_some_and(|byte| self.advance(byte));
            state = match (state, byte) {
                (State::Quoted, None) => {
                    return Err(error(opened, "a quote in this row is never closed".into()));
                }
                (State::Start, None) if record.is_empty() => return Ok(None),
                (State::Quoted, Some(b'"')) => State::AtQuote,
                (State::Quoted, Some(byte)) | (State::AtQuote, Some(byte @ b'"')) => {
                    cell.push(byte);
                    State::Quoted
                }
                _ if ends_crlf => state,
                (_, None | Some(b'\r' | b'\n')) => {
                    self.finish(&mut cell, state, &mut record);
                    return Ok(Some((start.line, record)));
                }
                (_, Some(byte)) if byte == self.delimiter => {
                    self.finish(&mut cell, state, &mut record);
                    State::Start
                }
                (State::AtQuote | State::Closed, Some(b' ' | b'\t')) => State::Closed,
                (State::AtQuote | State::Closed, _) => {
                    let Position { line, column } = opened;
                    let cause = format!(
                        "text follows the quote that closes the cell from line {line}, column \
                         {column}; a quote within a quoted cell is written twice"
                    );
                    return Err(error(at, cause));
                }
                (State::Start, Some(b'"')) => {
                    cell.clear();
                    opened = at;
                    State::Quoted
                }
                (_, Some(byte)) => {
                    cell.push(byte);
                    if byte == b' ' && self.is_padded { state } else { State::Bare }
                }
            };
        }
        let most = MAX_DOCUMENT_BYTES >> 20;
        let cause = format!("the row is longer than {most} MiB, or a quote in it is never closed");
        Err(error(start, cause))
    }

    /// Whether `byte` is the LF of a CRLF, whose line has been counted.
    fn advance(&mut self, byte: u8) -> bool {
        let ends_crlf =
            std::mem::replace(&mut self.is_after_return, byte == b'\r') && byte == b'\n';
        match byte {
            _ if ends_crlf => {}
            b'\r' | b'\n' => self.next = Position { line: self.next.line + 1, column: 1 },
            _ => self.next.column += usize::from(byte & 0xc0 != 0x80),
        }
        ends_crlf
    }

    fn finish(&self, cell: &mut Vec<u8>, state: State, record: &mut ByteRecord) {
        let is_padded =
            self.is_padded && !record.is_empty() && matches!(state, State::Start | State::Bare);
        record.push_field(cell.strip_prefix(b" ").filter(|_| is_padded).unwrap_or(cell));
        cell.clear();
    }
}

fn error(position: Position, cause: String) -> crate::Error {
    SyntaxError::at(position, cause).into()
}
