//! Cuts a file of documents into chunks that can be checked in parallel, in bounded memory.

mod chunk;
mod envelope;
pub(crate) mod extended;
mod keyed;
pub(crate) mod marks;
mod splitter;
mod table;

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::OnceLock;

use docschema_core::json::lines::feed_lone_returns;
use docschema_core::json::raw::first_value;
use docschema_core::json::{Position, SyntaxError};
use encoding_rs_io::DecodeReaderBytesBuilder;
use futures_util::Stream;

pub use chunk::{Chunk, Record};
use envelope::Envelope;
pub use extended::Dialect;
pub use table::{Row, Table};

use crate::stored::MAX_DOCUMENT_BYTES;
use crate::{Error, Result, parallel};

const CHUNK_BYTES: usize = 512 << 10;
pub const MAX_RECORD_BYTES: usize = 256 << 20;

/// What a file's top level is taken to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// JSON Lines, unless the first line is a lone bracket.
    Lines,
    /// One or more JSON values, each a document.
    Values,
    /// The same, except that an array at the start is a list of documents, and so is the list in
    /// one of CouchDB's envelopes.
    ValuesOrList,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    Start(Shape),
    Lines,
    Values,
    FirstItem,
    AfterItem,
    AfterComma,
    AfterList,
    /// After the list, and before the end of the object that holds it.
    InEnvelope,
}

/// UTF-8 from UTF-8 or, when a byte-order mark says so, UTF-16.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// A file to import.
pub enum Source {
    Documents(Input),
    /// CSV, with a header.
    Table(Box<dyn Read + Send>),
}

pub struct Input {
    source: Box<dyn BufRead + Send>,
    exhausted: bool,
    buffer: Vec<u8>,
    /// Where the buffer begins.
    position: Position,
    state: State,
    dialect: Dialect,
    opens_envelopes: bool,
    envelope: Option<Envelope>,
    is_first: bool,
    chunk_bytes: usize,
}

impl Input {
    pub fn new(source: impl Read + Send + 'static, shape: Shape) -> Self {
        Self {
            source: Box::new(BufReader::new(decoded(source))),
            exhausted: false,
            buffer: Vec::new(),
            position: Position::START,
            state: State::Start(shape),
            dialect: Dialect::default(),
            opens_envelopes: true,
            envelope: None,
            is_first: true,
            chunk_bytes: CHUNK_BYTES,
        }
    }

    #[must_use]
    pub fn in_dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Takes `{"docs": […]}` and the like for one document.
    #[must_use]
    pub fn without_envelopes(self) -> Self {
        Self { opens_envelopes: false, ..self }
    }

    pub fn chunks(mut self) -> impl Stream<Item = Result<Chunk>> + Send {
        parallel::pull(move || self.next_chunk())
    }

    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        if self.opens_envelopes && self.state == State::Start(Shape::ValuesOrList) {
            self.enter_envelope()?;
        }
        let mut wanted = self.chunk_bytes;
        loop {
            self.fill(wanted)?;
            let mut spans = Vec::new();
            let (end, obstacle) = self.cut(&mut spans);
            if end > 0 {
                let (text, start) = self.take(end);
                let spans = (self.state != State::Lines).then_some(spans);
                let (dialect, plain) = (self.dialect, OnceLock::new());
                let mut chunk = Chunk { text, start, spans, reserved: Vec::new(), dialect, plain };
                self.envelope.iter().try_for_each(|envelope| envelope.open(&mut chunk))?;
                if self.is_first
                    && let Some(first) = chunk.spans().next()
                {
                    (self.is_first, self.dialect) = (false, dialect.after(&chunk.text[first]));
                }
                return Ok(Some(Chunk { dialect: self.dialect, ..chunk }));
            }
            // What stops the first document may only be the end of the buffer.
            let whole = self.exhausted || self.buffer.len() > MAX_RECORD_BYTES;
            match obstacle {
                Some(error) if self.exhausted => {
                    return Err(error.counted_from(self.position).into());
                }
                None if self.exhausted => return Ok(None),
                _ if whole => return Err(self.too_large(obstacle)),
                _ => wanted = (self.buffer.len() * 2).min(MAX_RECORD_BYTES + 1),
            }
        }
    }

    /// The start of the buffer, and where it was.
    fn take(&mut self, length: usize) -> (Vec<u8>, Position) {
        let rest = self.buffer.split_off(length);
        let (text, start) = (std::mem::replace(&mut self.buffer, rest), self.position);
        self.position = start.after(&text);
        (text, start)
    }

    fn enter_envelope(&mut self) -> Result<()> {
        self.fill(self.chunk_bytes)?;
        let Some((envelope, head)) = Envelope::starting(&self.buffer) else { return Ok(()) };
        // A document may start in the same way, but cannot be longer than this.
        self.fill(MAX_DOCUMENT_BYTES + 1)?;
        if envelope.is_all_of(&self.buffer) {
            self.take(head);
            (self.state, self.envelope) = (State::FirstItem, Some(envelope));
        }
        Ok(())
    }

    fn too_large(&self, obstacle: Option<SyntaxError>) -> Error {
        let cause = format!("the document is larger than {} MiB", MAX_RECORD_BYTES >> 20);
        let real = obstacle.filter(|error| !error.is_truncated);
        real.unwrap_or(SyntaxError::at(Position::START, cause)).counted_from(self.position).into()
    }

    fn fill(&mut self, wanted: usize) -> Result<()> {
        let missing = wanted.saturating_sub(self.buffer.len());
        if !self.exhausted {
            self.buffer.reserve(missing);
            let read = self.source.by_ref().take(missing as u64).read_to_end(&mut self.buffer)?;
            self.exhausted = read < missing;
            let fresh = self.buffer.len() - read;
            feed_lone_returns(&mut self.buffer[fresh..]);
            // Whether a last CR is alone depends on what has not been read yet.
            if let Some(last @ b'\r') = self.buffer.last_mut()
                && self.source.fill_buf()?.first().is_some_and(|next| *next != b'\n')
            {
                *last = b'\n';
            }
        }
        Ok(())
    }

    /// How much of the buffer holds whole documents, and what stands in the way of more.
    fn cut(&mut self, spans: &mut Vec<Range<usize>>) -> (usize, Option<SyntaxError>) {
        let mut end = 0;
        loop {
            if self.state == State::Lines {
                let whole_lines = memchr::memrchr(b'\n', &self.buffer).map_or(0, |last| last + 1);
                return (if self.exhausted { self.buffer.len() } else { whole_lines }, None);
            }
            let rest = self.buffer[end..].trim_ascii_start();
            let start = self.buffer.len() - rest.len();
            let position = || Position::START.after(&self.buffer[..start]);
            let here = |cause: &str| SyntaxError::at(position(), cause);
            (self.state, end) = match (self.state, rest.first()) {
                (State::Start(Shape::Lines), Some(b'[' | b'{')) if ends_line(&rest[1..]) => {
                    (State::Start(Shape::ValuesOrList), 0)
                }
                (State::Start(Shape::Lines), _) => (State::Lines, 0),
                (State::FirstItem | State::AfterItem | State::AfterComma, None) if start == 0 => {
                    return (0, Some(here("the file ends inside the list")));
                }
                (State::InEnvelope, _) => match Envelope::end(rest) {
                    Some(length) => (State::AfterList, start + length),
                    None => return (end, Some(here(envelope::BAD_END))),
                },
                (_, None) => return (start, None),
                (State::Start(Shape::ValuesOrList), Some(b'[')) => (State::FirstItem, start + 1),
                (State::FirstItem | State::AfterItem, Some(b']')) => {
                    (self.envelope.map_or(State::AfterList, |_| State::InEnvelope), start + 1)
                }
                (State::AfterItem, Some(b',')) => (State::AfterComma, start + 1),
                (State::AfterItem, _) => return (end, Some(here("expected `,` or `]`"))),
                (State::AfterComma, Some(b']')) => return (end, Some(here("trailing comma"))),
                (State::AfterList, _) => {
                    return (end, Some(here("more follows the list of documents")));
                }
                (state, _) => {
                    let length = match first_value(rest) {
                        Ok(length) if length < rest.len() || self.exhausted => length,
                        Ok(_) => return (end, None),
                        Err(error) => {
                            let error = extended::name_shell(SyntaxError::new(&error, rest), rest);
                            let mut error = error.counted_from(position());
                            if matches!(state, State::Start(_)) && looks_like_csv(rest) {
                                error.cause +=
                                    "; import and infer read CSV with --csv, or as text/csv";
                            }
                            return (end, Some(error));
                        }
                    };
                    let (value, after) = rest.split_at(length);
                    let next = match state {
                        State::Start(_) if !value.contains(&b'\n') && ends_line(after) => {
                            self.state = State::Lines;
                            continue;
                        }
                        State::Start(_) | State::Values => State::Values,
                        _ => State::AfterItem,
                    };
                    spans.push(start..start + length);
                    (next, start + length)
                }
            };
        }
    }
}

fn looks_like_csv(text: &[u8]) -> bool {
    let mut line = text.iter().take_while(|byte| **byte != b'\n');
    line.next().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
        && line.any(|byte| table::DELIMITERS.contains(byte))
}

fn ends_line(text: &[u8]) -> bool {
    text.iter().find(|byte| !b" \t\r".contains(byte)) == Some(&b'\n')
}

#[cfg(test)]
mod tests;
