//! A run of whole documents from a file, and where in the file each one is.

use std::ops::Range;
use std::sync::OnceLock;

use docschema_core::json::{Document, Position, SyntaxError, lines};
use docschema_core::schema::bson::{Types, wrapper};

use super::extended::{self, Dialect, Plain};
use crate::Error;

pub struct Chunk {
    pub(super) text: Vec<u8>,
    pub(super) start: Position,
    /// `None` when each line is a document, so that finding them is left to the workers.
    pub(super) spans: Option<Vec<Range<usize>>>,
    /// The keys and places of what a dump of a whole database holds beside its data.
    pub(super) reserved: Vec<(String, Range<usize>)>,
    pub(super) dialect: Dialect,
    /// For each document, unless none is in Extended JSON. That too is left to the workers.
    pub(super) plain: OnceLock<Vec<Option<Plain>>>,
}

pub struct Record<'a> {
    /// Extended JSON is plain here, unless it is faulty.
    pub text: &'a [u8],
    /// As the file has it.
    pub written: &'a [u8],
    pub(crate) plain: Option<&'a Plain>,
    chunk: &'a Chunk,
    offset: usize,
}

impl Chunk {
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let converted = self.plain.get_or_init(|| {
            let any = self.dialect != Dialect::Plain && wrapper::may_be_in(&self.text);
            let spans = any.then(|| self.spans()).into_iter().flatten();
            spans.map(|span| self.dialect.plain(&self.text[span])).collect()
        });
        (self.spans().enumerate())
            .map(|(index, span)| self.record(span, converted.get(index).and_then(Option::as_ref)))
    }

    /// Each record with its place, in one pass.
    pub(crate) fn placed_records(&self) -> impl Iterator<Item = (Position, Record<'_>)> {
        self.records().scan((self.start, 0), |(position, offset), record| {
            *position = position.after(&self.text[*offset..record.offset]);
            *offset = record.offset;
            Some((*position, record))
        })
    }

    /// What a dump holds beside its data, by key.
    pub(crate) fn reserved(&self) -> impl Iterator<Item = (&str, Record<'_>)> {
        self.reserved.iter().map(|(key, span)| (key.as_str(), self.record(span.clone(), None)))
    }

    fn record<'a>(&'a self, span: Range<usize>, plain: Option<&'a Plain>) -> Record<'a> {
        let (offset, written) = (span.start, &self.text[span]);
        let text = plain.and_then(|it| it.as_ref().ok()).map_or(written, |it| it.text.as_bytes());
        Record { text, written, plain, chunk: self, offset }
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = Range<usize>> + use<'_> {
        let lines = self.spans.is_none().then(|| lines::spans(&self.text));
        lines.into_iter().flatten().chain(self.spans.iter().flatten().cloned())
    }
}

impl Record<'_> {
    /// The BSON types that it states, if it is in Extended JSON.
    pub fn types(&self) -> Option<&Types> {
        match self.plain {
            Some(plain) => plain.as_ref().ok().map(|converted| &converted.types),
            None => (self.chunk.dialect == Dialect::Extended).then_some(Types::NONE),
        }
    }

    /// Its text as a document, whose values are labelled with the types that the file gives them.
    pub fn parse(&self) -> Result<Document<'_>, SyntaxError> {
        let mut document = Document::parse(self.text).map_err(|error| self.in_file(error))?;
        if let Some(types) = self.types() {
            types.label_as_exported(&mut document);
        }
        Ok(document)
    }

    /// The document, or why it cannot be read.
    pub(crate) fn document(&self) -> crate::Result<Document<'_>> {
        match self.plain {
            Some(Err(cause)) => Err(self.locate(Error::ExtendedJson(cause.clone()))),
            _ => Ok(self.parse()?),
        }
    }

    /// Takes time in proportion to the chunk, so it is for reporting only.
    pub fn position(&self) -> Position {
        self.chunk.start.after(&self.chunk.text[..self.offset])
    }

    /// Turns a place in this document into a place in the file.
    pub fn in_file(&self, error: SyntaxError) -> SyntaxError {
        extended::name_shell(error, self.written).counted_from(self.position())
    }

    pub fn locate(&self, error: Error) -> Error {
        let Position { line, column } = self.position();
        match error {
            Error::Syntax(error) => Error::Syntax(self.in_file(error)),
            error => Error::Record { line, column, error: Box::new(error) },
        }
    }
}
