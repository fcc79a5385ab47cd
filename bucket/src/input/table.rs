//! Reads CSV as spreadsheets save it, a run of rows at a time.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};
use docschema_core::json::SyntaxError;

use super::{CHUNK_BYTES, decoded};
use crate::{Error, Result};

const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// A row of our own after the file's last. A quote that is never closed swallows it.
const END: &str = "\0end";

pub struct Table {
    reader: csv::Reader<Box<dyn Read + Send>>,
    /// The least that the next row's line can be.
    line: usize,
    /// Whether a space follows each delimiter.
    padded: bool,
    pub header: Row,
}

#[derive(Default)]
pub struct Row {
    pub line: usize,
    record: ByteRecord,
}

impl Row {
    pub fn cells(&self) -> Result<Vec<&str>> {
        let cells: Option<Vec<_>> =
            self.record.iter().map(|cell| str::from_utf8(cell).ok()).collect();
        let mut cells =
            cells.ok_or_else(|| self.error("the text is not UTF-8; save the file as UTF-8"))?;
        if let Some(last) = cells.last_mut() {
            *last = last.strip_suffix('\r').unwrap_or(last);
        }
        Ok(cells)
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        SyntaxError { line: self.line, column: 1, cause: cause.to_string() }.into()
    }

    /// Its cells as a JSON list.
    pub fn text(&self) -> String {
        let cells = self.record.iter().map(String::from_utf8_lossy);
        cells.collect::<serde_json::Value>().to_string()
    }
}

impl Table {
    /// Reads the header, whose commonest delimiter is taken to be the file's.
    pub fn open(source: impl Read + Send + 'static) -> Result<Self> {
        let (mut source, mut start) = (BufReader::new(decoded(source)), Vec::new());
        while start.trim_ascii().is_empty()
            && source.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut start)? > 0
        {}
        let first = start.trim_ascii_start();
        // The crate's own handling of CRLF counts lines late, so the CR is left to `Row::cells`.
        let end = if first.trim_ascii_end().contains(&b'\r') { b'\r' } else { b'\n' };
        let header = first.split(|byte| *byte == end).next().unwrap_or_default();
        let unquoted = || header.split(|byte| *byte == b'"').step_by(2).flatten();
        let delimiter =
            DELIMITERS.into_iter().max_by_key(|own| unquoted().filter(|it| *it == own).count());

        let last = Cursor::new([&[end], END.as_bytes(), &[end]].concat());
        let whole: Box<dyn Read + Send> = Box::new(Cursor::new(start).chain(source).chain(last));
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter.unwrap_or(b','))
            .terminator(Terminator::Any(end))
            .from_reader(whole);
        let mut table = Self { reader, line: 1, padded: false, header: Row::default() };
        table.header = table.row()?.unwrap_or_default();
        // Excel's way to name the delimiter, which was the commonest in that line too.
        if table.header.record.as_slice().trim_ascii().eq_ignore_ascii_case(b"sep=") {
            table.header = table.row()?.unwrap_or_default();
        }
        let mut later_names = table.header.record.iter().skip(1).peekable();
        table.padded = later_names.peek().is_some() && later_names.all(|it| it.starts_with(b" "));
        Ok(table)
    }

    pub fn rows(&mut self) -> Result<Option<Vec<Row>>> {
        let (mut rows, start) = (Vec::new(), self.reader.position().byte());
        while self.reader.position().byte() - start < (CHUNK_BYTES / 4) as u64
            && let Some(row) = self.row()?
        {
            rows.push(row);
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    /// Skips rows whose cells are all blank.
    fn row(&mut self) -> Result<Option<Row>> {
        let mut record = ByteRecord::new();
        while self.reader.read_byte_record(&mut record).map_err(io::Error::from)? {
            let text = record.as_slice();
            let breaks = memchr::memchr_iter(b'\n', text).count();
            let line = (self.reader.position().line() as usize).saturating_sub(breaks + 1);
            let is_cut_short = text.trim_ascii_end().ends_with(END.as_bytes());
            if text == END.as_bytes() || text.trim_ascii().is_empty() {
                continue;
            }
            if self.padded {
                record = record.iter().map(unpadded).collect();
            }
            let row = Row { line: (line + usize::from(is_cut_short)).max(self.line), record };
            self.line = row.line + 1;
            return match is_cut_short {
                true => Err(row.error("a quote in this row is never closed")),
                false => Ok(Some(row)),
            };
        }
        Ok(None)
    }
}

/// The reader takes a quote after a space for text.
fn unpadded(cell: &[u8]) -> Cow<'_, [u8]> {
    let Some(rest) = cell.strip_prefix(b" ") else { return cell.into() };
    let quoted =
        str::from_utf8(rest).ok().and_then(|it| it.trim_end().strip_prefix('"')?.strip_suffix('"'));
    quoted.map_or(rest.into(), |inner| inner.replace("\"\"", "\"").into_bytes().into())
}
