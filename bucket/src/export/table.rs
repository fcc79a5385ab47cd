//! Turns exported lines into CSV. The header needs them all, so they wait in a temporary file.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};

use docschema_core::json;
use docschema_core::table::formula;
use futures_util::{StreamExt, TryStreamExt, stream};
use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::parallel;
use crate::scan::Results;
use crate::{Error, Result};

/// The most that spreadsheets open.
const MAX_COLUMNS: usize = 16_384;
const PIECE_BYTES: usize = 256 << 10;

/// Columns come in the order of `fields`, and otherwise as they are met.
pub async fn of(pieces: Results<Vec<u8>>, fields: &[String]) -> Result<Results<Vec<u8>>> {
    let (mut file, mut columns) = (tempfile::tempfile()?, IndexSet::new());
    let mut named = parallel::ordered(pieces, |lines| Ok((names(&lines)?, lines))).boxed();
    while let Some((names, lines)) = named.try_next().await? {
        columns.extend(names);
        if columns.len() > MAX_COLUMNS {
            return Err(Error::Inconvertible(format!(
                "the documents have more than {MAX_COLUMNS} fields; choose some with --fields"
            )));
        }
        file = parallel::blocking(move || Ok(file.write_all(&lines).map(|()| file)?)).await?;
    }
    columns.sort_by_cached_key(|name| {
        let holds = |field: &String| {
            name.strip_prefix(field.as_str()).is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        fields.iter().position(holds)
    });
    let names: Vec<_> = columns.iter().map(|name| quoted(name)).collect();
    let header = (!names.is_empty()).then(|| Ok(line(&names).into_bytes()));
    let rows =
        parallel::ordered(parallel::pull(reread(file)?), move |lines| rows(&lines, &columns));
    Ok(stream::iter(header).chain(rows).boxed())
}

fn reread(mut file: File) -> Result<impl FnMut() -> Result<Option<Vec<u8>>>> {
    file.rewind()?;
    let mut reader = BufReader::new(file);
    Ok(move || {
        let mut lines = Vec::new();
        while lines.len() < PIECE_BYTES && reader.read_until(b'\n', &mut lines)? > 0 {}
        Ok(Some(lines).filter(|lines| !lines.is_empty()))
    })
}

/// The cells of each line, by column.
fn documents(lines: &[u8]) -> impl Iterator<Item = Result<Vec<(String, Value)>>> {
    json::lines::split(lines).map(|line| {
        let mut cells = Vec::new();
        for (name, value) in json::parse::<Map<String, Value>>(line)? {
            flatten(name, value, &mut cells);
        }
        Ok(cells)
    })
}

/// An object stays in one cell if a column's name would not say which member it is.
fn flatten(name: String, value: Value, cells: &mut Vec<(String, Value)>) {
    let is_plain = |name: &String| {
        name.starts_with(|it: char| it.is_alphabetic() || it == '_')
            && !name.contains(['.', '['])
            && name.trim() == name
    };
    match value {
        Value::Object(members) if !members.is_empty() && members.keys().all(is_plain) => {
            members.into_iter().for_each(|(own, it)| flatten(format!("{name}.{own}"), it, cells));
        }
        value => cells.push((name, value)),
    }
}

fn names(lines: &[u8]) -> Result<IndexSet<String>> {
    let mut all = IndexSet::new();
    for cells in documents(lines) {
        let cells = cells?;
        let mut own = IndexSet::with_capacity(cells.len());
        if let Some(name) = cells.into_iter().find_map(|(name, _)| own.replace(name)) {
            let cause = format!("two fields of a document would share the column {name:?}");
            return Err(Error::Inconvertible(cause));
        }
        all.extend(own);
    }
    Ok(all)
}

fn rows(lines: &[u8], columns: &IndexSet<String>) -> Result<Vec<u8>> {
    let mut rows = String::new();
    for cells in documents(lines) {
        let mut row = vec![String::new(); columns.len()];
        for (name, value) in cells? {
            let Some(column) = columns.get_index_of(&name) else { continue };
            row[column] = match value {
                Value::Null => continue,
                Value::String(text) => quoted(&text),
                Value::Bool(_) | Value::Number(_) => value.to_string(),
                Value::Array(_) | Value::Object(_) => quoted(&value.to_string()),
            };
        }
        rows += &line(&row);
    }
    Ok(rows.into_bytes())
}

fn line(cells: &[String]) -> String {
    cells.join(",") + "\r\n"
}

/// All text is quoted, and nothing else is, so that a reader can tell `"7"` from `7`.
fn quoted(text: &str) -> String {
    format!("\"{}\"", formula::guarded(text).replace('"', "\"\""))
}
