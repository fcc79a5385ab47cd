//! Reads CSV as spreadsheets save it, a run of rows at a time.

use std::borrow::Cow;
use std::io::{self, Cursor, Read, Take};

use csv::{ByteRecord, ReaderBuilder, Terminator};
use docschema_core::json::SyntaxError;
use docschema_core::schema::Schema;
use docschema_core::table::{Columns, Notation, TableError};
use serde_json::Value;

use super::{CHUNK_BYTES, decoded};
use crate::stored::MAX_DOCUMENT_BYTES;
use crate::{Error, Result};

pub(super) const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
const MAX_HEADER_BYTES: u64 = 1 << 20;
const MAX_TITLE_LINES: usize = 10;
/// A row of our own after the file's last. A quote that is never closed swallows it.
const END: &str = "\0end";

#[rustfmt::skip]
const TOTALS: [&str; 19] = [
    "total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtsumme", "totale",
    "totaal", "total général", "total general", "somme", "suma", "soma", "razem", "итого", "合計", "总计",
];
/// Rows of one cell below the totals.
const MAX_NOTES: usize = 10;

pub struct Table {
    reader: csv::Reader<Take<Box<dyn Read + Send>>>,
    /// The least that the next row's line can be.
    line: usize,
    /// Whether a space follows each delimiter.
    padded: bool,
}

#[derive(Default)]
pub struct Row {
    pub line: usize,
    record: ByteRecord,
    is_footer: bool,
}

impl Row {
    pub fn document(&self, columns: &Columns) -> Result<Value> {
        columns.document(&self.cells()?).map_err(|error| self.error(error))
    }

    fn cells(&self) -> Result<Vec<&str>> {
        if self.is_footer {
            let cause = "this looks like totals, or a note below them: remove the row or, if it is data, move it up";
            return Err(self.error(cause));
        }
        let cells: Option<Vec<_>> =
            self.record.iter().map(|cell| str::from_utf8(cell).ok()).collect();
        let mut cells =
            cells.ok_or_else(|| self.error("the text is not UTF-8; save the file as UTF-8"))?;
        if let Some(last) = cells.last_mut() {
            *last = last.strip_suffix('\r').unwrap_or(last);
        }
        Ok(cells)
    }

    fn error(&self, cause: impl ToString) -> Error {
        SyntaxError { line: self.line, column: 1, cause: cause.to_string() }.into()
    }

    fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.record.iter().map(<[u8]>::trim_ascii).filter(|cell| !cell.is_empty())
    }

    /// A word such as "Total", and then some figure.
    fn looks_like_totals(&self) -> bool {
        let mut filled = self.filled();
        let label = String::from_utf8_lossy(filled.next().unwrap_or_default()).to_lowercase();
        TOTALS.contains(&label.trim_end_matches([':', ' ']))
            && filled.flatten().any(u8::is_ascii_digit)
    }

    /// Its cells as a JSON list.
    pub fn text(&self) -> String {
        let cells = self.record.iter().map(String::from_utf8_lossy);
        cells.collect::<Value>().to_string()
    }
}

impl Table {
    /// Reads the header, whose commonest delimiter is taken to be the file's.
    pub fn open(
        source: impl Read + Send + 'static,
        schema: Option<&Schema>,
        notation: Notation,
    ) -> Result<(Self, Columns)> {
        let (mut source, mut start) = (decoded(source), Vec::new());
        source.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut start)?;
        // The crate's own handling of CRLF counts lines late, so the CR is left to `Row::cells`.
        let has_lone_return = first_line(&start, b'\n').trim_ascii_end().contains(&b'\r');
        let end = if has_lone_return { b'\r' } else { b'\n' };
        let title = title_length(&start, end, schema);
        // Blank, it still counts as lines.
        start[..title].iter_mut().filter(|byte| **byte != end).for_each(|byte| *byte = b' ');
        let delimiter = delimiter_of(first_line(&start, end));

        let last = Cursor::new([&[end], END.as_bytes(), &[end]].concat());
        let whole: Box<dyn Read + Send> = Box::new(Cursor::new(start).chain(source).chain(last));
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .terminator(Terminator::Any(end))
            .from_reader(whole.take(0));
        let mut table = Self { reader, line: 1, padded: false };
        let mut header = table.row()?.unwrap_or_default();
        // Excel's way to name the delimiter, which was the commonest in that line too.
        if header.record.as_slice().trim_ascii().eq_ignore_ascii_case(b"sep=") {
            header = table.row()?.unwrap_or_default();
        }
        let mut later_names = header.record.iter().skip(1).peekable();
        table.padded = later_names.peek().is_some() && later_names.all(|it| it.starts_with(b" "));
        let notation = Notation { has_semicolons: delimiter == b';', ..notation };
        let columns = Columns::new(&header.cells()?, schema, notation);
        Ok((table, columns.map_err(|error| header.error(error))?))
    }

    pub fn rows(&mut self) -> Result<Option<Vec<Row>>> {
        let (mut rows, start) = (Vec::<Row>::new(), self.reader.position().byte());
        // Only later rows show whether what looks like a footer is the end.
        while self.reader.position().byte() - start < (CHUNK_BYTES / 4) as u64
            || footer_start(&rows).is_some()
        {
            let Some(row) = self.row()? else {
                let start = footer_start(&rows).unwrap_or(rows.len());
                rows[start..].iter_mut().for_each(|row| row.is_footer = true);
                break;
            };
            rows.push(row);
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    /// Skips rows whose cells are all blank.
    fn row(&mut self) -> Result<Option<Row>> {
        let mut record = ByteRecord::new();
        while self.read(&mut record)? {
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
            let row = Row {
                line: (line + usize::from(is_cut_short)).max(self.line),
                record,
                is_footer: false,
            };
            self.line = row.line + 1;
            return match is_cut_short {
                true => Err(row.error("a quote in this row is never closed")),
                false => Ok(Some(row)),
            };
        }
        Ok(None)
    }

    fn read(&mut self, record: &mut ByteRecord) -> Result<bool> {
        self.reader.get_mut().set_limit(MAX_DOCUMENT_BYTES as u64);
        let is_read = self.reader.read_byte_record(record).map_err(io::Error::from)?;
        if self.reader.get_ref().limit() > 0 {
            return Ok(is_read);
        }
        let most = MAX_DOCUMENT_BYTES >> 20;
        let cause = format!("the row is longer than {most} MiB, or a quote in it is never closed");
        Err(SyntaxError { line: self.line, column: 1, cause }.into())
    }
}

/// Where the totals are, if nothing but notes follows them.
fn footer_start(rows: &[Row]) -> Option<usize> {
    let is_wide = |row: &Row| row.filled().nth(1).is_some();
    let notes = rows.iter().rev().take(MAX_NOTES + 1).position(is_wide)?;
    Some(rows.len() - 1 - notes).filter(|last| rows[*last].looks_like_totals())
}

fn first_line(text: &[u8], end: u8) -> &[u8] {
    let mut lines = text.split(move |byte| *byte == end);
    lines.find(|line| !line.trim_ascii().is_empty()).unwrap_or_default()
}

fn delimiter_of(line: &[u8]) -> u8 {
    let unquoted = || line.split(|byte| *byte == b'"').step_by(2).flatten();
    let count = |own: &u8| unquoted().filter(|it| *it == own).count();
    DELIMITERS.into_iter().max_by_key(count).unwrap_or(b',')
}

/// How many bytes stand above the header: the first line that names a field of the schema, if it
/// has more cells than each line before it.
fn title_length(start: &[u8], end: u8, schema: Option<&Schema>) -> usize {
    let (mut length, mut widest) = (0, 0);
    for line in start.split(|byte| *byte == end).take(MAX_TITLE_LINES + 1) {
        let text = String::from_utf8_lossy(line);
        let cells =
            text.split(char::from(delimiter_of(line))).map(|it| it.trim().trim_matches('"'));
        let cells: Vec<_> = cells.filter(|cell| !cell.is_empty()).collect();
        let columns = Columns::new(&cells, schema, Notation::default());
        if !cells.is_empty() && !matches!(columns, Err(TableError::Foreign)) {
            return if cells.len() > widest { length } else { 0 };
        }
        (length, widest) = (length + line.len() + 1, widest.max(cells.len()));
    }
    0
}

/// The reader takes a quote after a space for text.
fn unpadded(cell: &[u8]) -> Cow<'_, [u8]> {
    let Some(rest) = cell.strip_prefix(b" ") else { return cell.into() };
    let quoted =
        str::from_utf8(rest).ok().and_then(|it| it.trim_end().strip_prefix('"')?.strip_suffix('"'));
    quoted.map_or(rest.into(), |inner| inner.replace("\"\"", "\"").into_bytes().into())
}
