//! Failing documents as CSV, a row for each issue.

use std::borrow::Cow;

use docschema_core::audit::Failing;

use crate::Result;

pub const HEADER: &[u8] = b"key,schema,version,field,keyword,message\r\n";

pub fn rows(documents: &[Failing]) -> Result<Vec<u8>> {
    // Every cell is quoted, as some spreadsheets also cut cells at semicolons.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for Failing { key, schema, version, issues } in documents {
        let [schema, version] = [schema, version].map(|tag| tag.as_deref().unwrap_or_default());
        for issue in issues {
            let field = issue.pointer();
            let cells = [key, schema, version, &field, &issue.keyword, &issue.message].map(as_text);
            writer
                .write_record(cells.iter().map(|cell| cell.as_bytes()))
                .map_err(std::io::Error::from)?;
        }
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}
