//! Turns the records of a file into keys and stored text, on all cores.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_api::{ImportMode, ImportOptions, LeftOut, OnError};
use docschema_core::compact::{Layout, LayoutId, looks_compact, named_layout};
use docschema_core::json::{self, Document};
use docschema_core::set::{self, Release};
use docschema_core::table::{Columns, Notation};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use crate::documents::check_key;
use crate::forms::{Preamble, Replaced};
use crate::input::{Chunk, Row, Source, Table, is_wrapper};
use crate::parallel::{self, blocking};
use crate::scan::Results;
use crate::stored::{minify, parse};
use crate::{Error, Result, Snapshot};

/// The outcome for a run of records.
#[derive(Default)]
pub struct Checked {
    /// A line for each good document: its key, stored text and Extended JSON, with tabs between.
    /// A key to be made up is empty.
    pub lines: Vec<u8>,
    pub documents: usize,
    /// The layouts that are written, and those that documents name in a bucket without any.
    pub given_layouts: BTreeSet<LayoutId>,
    pub named_layouts: BTreeSet<LayoutId>,
    pub lacks_keys: bool,
    /// With their text.
    pub rejected: Vec<(LeftOut, String)>,
}

impl Checked {
    fn push(&mut self, key: &str, stored: &[u8], extended: &[u8]) {
        for part in [key.as_bytes(), b"\t", stored, b"\t", extended, b"\n"] {
            self.lines.extend_from_slice(part);
        }
        self.documents += 1;
        self.given_layouts.extend(LayoutId::of_key(key));
        self.lacks_keys |= key.is_empty();
    }
}

pub struct Checker {
    snapshot: Arc<Snapshot>,
    options: ImportOptions,
    stamp: Option<Release>,
    preamble: Option<Preamble>,
}

impl Checker {
    pub fn new(snapshot: Arc<Snapshot>, options: &ImportOptions) -> Result<Self> {
        let current = |name| snapshot.catalog.release(name, None).cloned();
        let stamp = options.schema.as_deref().map(current).transpose().map_err(Error::NoSchema)?;
        Ok(Self { snapshot, options: options.clone(), stamp, preamble: None })
    }

    pub async fn run(mut self, source: Source) -> Result<Results<Checked>> {
        let file = match source {
            Source::Documents(input) => {
                let input = input.extended_if(self.options.extended_json);
                let mut chunks = input.chunks().boxed();
                let first = chunks.try_next().await?;
                if let Some(record) = first.as_ref().and_then(|chunk| chunk.records().next()) {
                    self.preamble = Preamble::read(record.text).map_err(|it| record.locate(it))?;
                }
                let chunks = stream::iter(first.map(Ok)).chain(chunks);
                return Ok(parallel::ordered(chunks, move |chunk| self.chunk(&chunk)).boxed());
            }
            Source::Table(file) => file,
        };
        let schema = self.stamp.as_ref().map(Release::schema);
        let ImportOptions { decimal, dates, .. } = self.options;
        let notation = Notation { decimal, dates, ..Notation::default() };
        let (mut table, columns) =
            blocking(move || Table::open(file, schema.as_ref(), notation)).await?;
        let rows = parallel::pull(move || table.rows());
        Ok(parallel::ordered(rows, move |rows| self.rows(&rows, &columns)).boxed())
    }

    fn chunk(&self, chunk: &Chunk) -> Result<Checked> {
        let mut checked = Checked::default();
        for record in chunk.records() {
            if let Err(error) = self.add(record.text, record.extended(), &mut checked) {
                let text = String::from_utf8_lossy(record.written.trim_ascii()).into_owned();
                self.reject(record.locate(error), text, &mut checked)?;
            }
        }
        Ok(checked)
    }

    fn rows(&self, rows: &[Row], columns: &Columns) -> Result<Checked> {
        let mut checked = Checked::default();
        for row in rows {
            match row.document(columns).map(|document| document.to_string()) {
                Err(error) => self.reject(error, row.text(), &mut checked)?,
                Ok(text) => {
                    if let Err(error) = self.add(text.as_bytes(), None, &mut checked) {
                        let error =
                            Error::Record { line: row.line, column: 1, error: Box::new(error) };
                        self.reject(error, text, &mut checked)?;
                    }
                }
            }
        }
        Ok(checked)
    }

    fn reject(&self, error: Error, text: String, checked: &mut Checked) -> Result<()> {
        let line = match (&error, self.options.on_error) {
            (
                Error::Syntax(json::SyntaxError { line, .. }) | Error::Record { line, .. },
                OnError::Skip,
            ) => *line,
            _ => return Err(error),
        };
        checked
            .rejected
            .push((LeftOut { line: Some(line), key: None, error: error.to_string() }, text));
        Ok(())
    }

    fn add(
        &self,
        text: &[u8],
        extended: Option<Result<&[u8]>>,
        checked: &mut Checked,
    ) -> Result<()> {
        if let Some(layouts) = self.preamble.as_ref().and_then(|it| it.layouts_in(text)) {
            for Layout { id, definition, .. } in layouts {
                let text = serde_json::json!(definition).to_string();
                checked.push(&id.key(), &self.snapshot.admit_layout(id, text.as_bytes())?, &[]);
            }
            return Ok(());
        }
        let unpacked = self.preamble.as_ref().map_or(Ok(None), |it| it.unpack(text))?;
        let text = json::without_byte_order_mark(unpacked.as_deref().unwrap_or(text));
        let document = parse(text)?;
        let extended = extended.transpose()?;
        let key = self.key(&document)?;
        if let Some(id) = key.as_deref().and_then(LayoutId::of_key) {
            checked.push(&id.key(), &self.snapshot.admit_layout(&id, text)?, &[]);
            return Ok(());
        }
        key.as_deref().map(check_key).transpose()?;
        if unpacked.is_none() && looks_compact(&document) && !document.has(set::SCHEMA_FIELD) {
            let (id, forms) = (named_layout(&document), &self.snapshot.storage.forms);
            if id.is_none() && self.stamp.is_none() {
                let advice = "export it with --raw --with-forms, or without --raw";
                return Err(Error::Unusable(format!("it is in a bucket's stored form: {advice}")));
            }
            checked.named_layouts.extend(id.filter(|_| forms.layouts.is_empty()));
        }
        let stamped = self.stamp.as_ref().and_then(|Release { name, version, .. }| {
            let tags = self.snapshot.catalog.tags(&document);
            tags.schema.is_none().then(|| set::stamp(text, &tags, name, *version))
        });
        let mut replaced = Replaced::default();
        if let Some(extended) = extended.filter(|_| self.snapshot.may_hold_compact()) {
            replaced = Replaced::typed_as(text, extended)?;
        }
        let admitted = match &stamped {
            Some(stamped) => {
                // Frees the buffers that the next parse reuses.
                drop(document);
                self.snapshot.admit(&parse(stamped)?, stamped, &replaced)?
            }
            None => self.snapshot.admit(&document, text, &replaced)?,
        };
        let extended = admitted.extended.or_else(|| extended.map(minify)).unwrap_or_default();
        checked.push(&key.unwrap_or_default(), &admitted.stored, &extended);
        Ok(())
    }

    fn key(&self, document: &Document<'_>) -> Result<Option<String>> {
        let ImportOptions { key, mode, .. } = &self.options;
        let field = key.as_deref().unwrap_or("_id");
        let problem = match document.member(field) {
            Some(Value::String(key)) => return Ok(Some(key)),
            Some(Value::Number(key)) => return Ok(Some(key.to_string())),
            Some(id) if is_wrapper(&id) => {
                "is in Extended JSON, but the file's first _id is not; see --extended-json"
            }
            _ if key.is_none() && *mode == ImportMode::Insert => return Ok(None),
            Some(_) => "is not a string or number",
            None if key.is_none() => {
                "is missing: this mode needs the field that holds each key (--key)"
            }
            None => {
                let members = document.to_value();
                let mut names = members.as_object().into_iter().flat_map(|all| all.keys());
                let alike = names.find(|name| name.to_lowercase() == field.to_lowercase());
                &format!(
                    "is missing{}",
                    alike.map(|it| format!("; did you mean {it:?}?")).unwrap_or_default()
                )
            }
        };
        Err(Error::Unusable(format!("the key field {field:?} {problem}")))
    }
}
