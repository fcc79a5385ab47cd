//! Reads CSV as spreadsheets save it, a run of rows at a time.

use std::io::{self, BufWriter, Cursor, Read, Seek, Write};

use csv::ByteRecord;
use docschema_core::json::{Position, SyntaxError};
use docschema_core::schema::graph::Graph;
use docschema_core::table::{Columns, Guesses, Notation, TableError, formula};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::splitter::Splitter;
use super::{CHUNK_BYTES, Dialect, Input, Shape, decoded};
use crate::{Error, Result};

pub(super) const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
const MAX_HEADER_BYTES: u64 = 1 << 20;
const MAX_TITLE_LINES: usize = 10;

#[rustfmt::skip]
const TOTALS: [&str; 19] = [
    "total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtsumme", "totale",
    "totaal", "total général", "total general", "somme", "suma", "soma", "razem", "итого", "合計", "总计",
];
/// Rows of one cell below the totals.
const MAX_NOTES: usize = 10;

pub struct Table {
    splitter: Splitter,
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

    /// The text in a column, unless it is empty.
    pub(crate) fn cell(&self, column: usize) -> Option<&str> {
        let text = str::from_utf8(self.record.get(column)?).ok()?;
        Some(formula::unguarded(text)).filter(|text| !text.is_empty())
    }

    fn cells(&self) -> Result<Vec<&str>> {
        if self.is_footer {
            let cause = "this looks like totals, or a note below them: remove the row or, if it is data, move it up";
            return Err(self.error(cause));
        }
        let cells = self.record.iter().map(|cell| str::from_utf8(cell).map(formula::unguarded));
        (cells.collect::<std::result::Result<_, _>>())
            .map_err(|_| self.error("the text is not UTF-8; save the file as UTF-8"))
    }

    fn error(&self, cause: impl ToString) -> Error {
        SyntaxError::at(Position { line: self.line, column: 1 }, cause.to_string()).into()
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

    /// The same for the same cells.
    pub(crate) fn digest(&self) -> u64 {
        self.record.iter().fold(0, |before, cell| xxh3_64_with_seed(cell, before))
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
        schema: Option<&Graph>,
        notation: Notation,
    ) -> Result<(Self, Columns)> {
        let (mut source, mut start) = (decoded(source), Vec::new());
        source.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut start)?;
        // Excel's way to name the delimiter.
        let named = match start.get(..6) {
            Some([name @ .., delimiter, b'\r' | b'\n']) if name.eq_ignore_ascii_case(b"sep=") => {
                Some(*delimiter)
            }
            _ => None,
        };
        // Blank, what stands above the header still counts as lines.
        let blank = |text: &mut [u8]| {
            text.iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
        };
        blank(&mut start[..named.map_or(0, |_| 5)]);
        let has_lone_return = first_line(&start, b'\n').trim_ascii().contains(&b'\r');
        let end = if has_lone_return { b'\r' } else { b'\n' };
        let title = title_length(&start, end, schema);
        blank(&mut start[..title]);
        let names = first_line(&start, end);
        let delimiter = named.unwrap_or_else(|| delimiter_of(names));
        let is_padded = is_padded(names, delimiter);

        let whole = Box::new(Cursor::new(start).chain(source));
        let mut table = Self { splitter: Splitter::new(whole, delimiter, is_padded) };
        let header = table.row()?.unwrap_or_default();
        let notation = Notation { has_semicolons: delimiter == b';', ..notation };
        let columns = Columns::new(&header.cells()?, schema, notation);
        Ok((table, columns.map_err(|error| header.error(error))?))
    }

    /// The documents of a table without a schema, in which each column has the type of all its cells.
    pub fn guessed(source: impl Read, notation: Notation) -> Result<Input> {
        Self::guessed_around(source, notation, Err)
    }

    /// The same without the rows that cannot be read, unless `pass_over` fails for one.
    pub(crate) fn guessed_around(
        mut source: impl Read,
        notation: Notation,
        mut pass_over: impl FnMut(Error) -> Result<()>,
    ) -> Result<Input> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut source, &mut copy)?;
        let mut open = || {
            copy.rewind()?;
            Self::open(copy.try_clone()?, None, notation)
        };
        let ((mut table, mut columns), mut guesses) = (open()?, Guesses::default());
        while let Some(rows) = table.rows()? {
            for cells in rows.iter().filter_map(|row| row.cells().ok()) {
                columns.observe(&cells, &mut guesses);
            }
        }
        columns.adopt(&guesses);

        let (mut table, mut lines) = (open()?.0, BufWriter::new(tempfile::tempfile()?));
        while let Some(rows) = table.rows()? {
            for row in rows {
                match row.document(&columns) {
                    Ok(document) => writeln!(lines, "{document}")?,
                    Err(error) => pass_over(error)?,
                }
            }
        }
        let mut lines = lines.into_inner().map_err(|error| error.into_error())?;
        lines.rewind()?;
        Ok(Input::new(lines, Shape::Lines).in_dialect(Dialect::Extended))
    }

    pub fn rows(&mut self) -> Result<Option<Vec<Row>>> {
        let (mut rows, mut bytes) = (Vec::<Row>::new(), 0);
        // Only later rows show whether what looks like a footer is the end.
        while bytes < CHUNK_BYTES / 4 || footer_start(&rows).is_some() {
            let Some(row) = self.row()? else {
                let start = footer_start(&rows).unwrap_or(rows.len());
                rows[start..].iter_mut().for_each(|row| row.is_footer = true);
                break;
            };
            bytes += row.record.as_slice().len() + row.record.len();
            rows.push(row);
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    /// Skips rows whose cells are all blank.
    fn row(&mut self) -> Result<Option<Row>> {
        while let Some((line, record)) = self.splitter.record()? {
            if !record.as_slice().trim_ascii().is_empty() {
                return Ok(Some(Row { line, record, is_footer: false }));
            }
        }
        Ok(None)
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
fn title_length(start: &[u8], end: u8, schema: Option<&Graph>) -> usize {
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

/// Whether a space follows each delimiter between the names.
fn is_padded(header: &[u8], delimiter: u8) -> bool {
    let mut is_quoted = false;
    let is_delimiter = |pair: &&[u8]| {
        is_quoted ^= pair[0] == b'"';
        pair[0] == delimiter && !is_quoted
    };
    let mut pairs = header.trim_ascii_end().windows(2).filter(is_delimiter).peekable();
    pairs.peek().is_some() && pairs.all(|pair| pair[1] == b' ')
}
