//! What a file holds, for choosing how to import it.

use std::collections::HashSet;

use docschema_api::{FilePreview, LeftOut, PreviewOptions};
use docschema_core::infer::{Options, Survey};
use docschema_core::json::{Document, SyntaxError};
use docschema_core::set::SCHEMA_FIELD;
use docschema_core::table::Notation;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::documents::check_key;
use crate::input::{Input, Record, Source, Table, marks};
use crate::parallel::blocking;
use crate::stored::parse;
use crate::{Error, Progress, Result, ScanLimit};

const SHOWN: usize = 10;
const MAX_SHOWN_BYTES: usize = 1 << 20;
const MAX_KEY_FIELDS: usize = 20;
/// Repeats are looked for among this many values of a field. The import finds any later ones.
const MAX_COMPARED: usize = 100_000;

/// Reads the whole file and writes nothing. `open` gives it from its start.
pub async fn preview_file(
    open: impl Fn() -> Result<Source> + Send + 'static,
    options: PreviewOptions,
    limit: &ScanLimit,
    progress: &Progress,
) -> Result<FilePreview> {
    let (_permit, progress) = (limit.acquire().await?, progress.clone());
    blocking(move || {
        let (mut reading, PreviewOptions { keyed, decimal, dates }) = (Reading::new(), options);
        let is_keyed = match (keyed, open()?) {
            (_, Source::Table(_)) => false,
            (Some(keyed), _) => keyed,
            (None, Source::Documents(input)) => looks_keyed(input)?,
        };
        let mut input = match open()? {
            Source::Documents(input) if is_keyed => input.keyed()?,
            Source::Documents(input) => input,
            Source::Table(file) => {
                let notation = Notation { decimal, dates, ..Notation::default() };
                Table::guessed_around(file, notation, |error| reading.pass_over(error))?
            }
        };
        while let Some(chunk) = input.next_chunk()? {
            for record in chunk.records() {
                reading.add(&record).or_else(|error| reading.pass_over(error))?;
                progress.advance(1)?;
            }
        }
        Ok(FilePreview { keyed: is_keyed, ..reading.finish()? })
    })
    .await
}

/// Whether the file is a single object that holds nothing but objects.
fn looks_keyed(mut input: Input) -> Result<bool> {
    let Some(chunk) = input.next_chunk()? else { return Ok(false) };
    let holds_objects = |document: Document<'_>| {
        let members = document.root().children().map(|member| member.value());
        document.is_object() && members.map(|it| it.is_object()).min() == Some(true)
    };
    let is_one = chunk.records().count() == 1 && input.next_chunk()?.is_none();
    Ok(is_one && chunk.records().all(|record| record.document().is_ok_and(holds_objects)))
}

struct Reading {
    preview: FilePreview,
    shown_bytes: usize,
    survey: Survey,
    /// The fields that could still be the key, with the hashes of their values.
    keys: Vec<(String, HashSet<u64>)>,
}

impl Reading {
    fn new() -> Self {
        let survey = Survey::new(Options { kind_field: None, stored: true, ..Options::default() });
        Self { preview: FilePreview::default(), shown_bytes: 0, survey, keys: Vec::new() }
    }

    fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let unmarked;
        let mut document = record.document()?;
        if !document.is_object() || document.has(marks::KEY) || document.has(marks::REVISION) {
            parse(record.text).map_err(|error| record.locate(error))?;
            self.preview.marked += u64::from(document.has(marks::KEY));
            unmarked = marks::without(record.text, &[marks::KEY, marks::REVISION])?;
            document = parse(&unmarked)?;
        }
        self.survey.add(&document)?;
        if self.preview.documents == 0 {
            let fields =
                document.root().children().filter(|it| key_in(&document, it.name()).is_some());
            let fields = fields.take(MAX_KEY_FIELDS).map(|it| (it.name().into(), HashSet::new()));
            self.keys = fields.collect();
        }
        self.keys.retain_mut(|(field, seen)| {
            let key = key_in(&document, field);
            key.is_some_and(|key| {
                seen.len() == MAX_COMPARED || seen.insert(xxh3_64(key.as_bytes()))
            })
        });
        self.preview.documents += 1;
        self.preview.tagged += u64::from(document.has(SCHEMA_FIELD));
        if self.preview.first.len() < SHOWN && self.shown_bytes < MAX_SHOWN_BYTES {
            self.shown_bytes += record.text.len();
            self.preview.first.push(document.to_value());
        }
        Ok(())
    }

    /// Fails unless the error is one document's.
    fn pass_over(&mut self, error: Error) -> Result<()> {
        let (Error::Syntax(SyntaxError { line, .. }) | Error::Record { line, .. }) = error else {
            return Err(error);
        };
        self.preview.unreadable += 1;
        if self.preview.errors.len() < SHOWN {
            self.preview.errors.push(LeftOut {
                line: Some(line),
                key: None,
                error: error.to_string(),
            });
        }
        Ok(())
    }

    fn finish(self) -> Result<FilePreview> {
        if self.preview.documents + self.preview.unreadable == 0 {
            return Err(Error::InvalidFile("the file holds no documents".into()));
        }
        let inferred = self.survey.finish();
        let keys = self.keys.into_iter().map(|(field, _)| field).collect();
        let schema = inferred.schema();
        let fields = inferred.kinds.into_iter().flat_map(|kind| kind.fields).collect();
        Ok(FilePreview { schema, fields, keys, ..self.preview })
    }
}

fn key_in(document: &Document<'_>, field: &str) -> Option<String> {
    let key = match document.member(field)? {
        Value::String(key) => key,
        Value::Number(key) if !key.is_f64() => key.to_string(),
        _ => return None,
    };
    check_key(&key).is_ok().then_some(key)
}
