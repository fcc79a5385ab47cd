//! Turns the records of a file into keys and stored text, on all cores.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_api::{ImportMode, ImportOptions};
use docschema_core::compact::{Layout, LayoutId, looks_compact, named_layout};
use docschema_core::json::{self, Document, Position};
use docschema_core::set::{self, Release};
use docschema_core::table::{Columns, Notation};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::admission::{Admission, Rejected};
use super::item::Item;
use super::repeats::Holder;
use super::rows::RowReader;
use super::{Database, Importer};
use crate::documents::check_key;
use crate::encodings::Preamble;
use crate::input::extended::{self, Plain, is_wrapper};
use crate::input::{Chunk, Dialect, Record, Row, Source, Table, marks};
use crate::parallel::{self, blocking};
use crate::scan::Results;
use crate::stored::parse;
use crate::{Error, Result};

/// The outcome for a run of records.
#[derive(Default)]
pub struct Checked {
    /// An [`Item`] for each document, good or not.
    pub items: Vec<u8>,
    pub count: usize,
    /// Of each record as the file has it.
    pub digests: Vec<u8>,
    pub keys: Vec<Holder>,
    /// The layouts that are written, and those that documents name in a bucket without any.
    pub given_layouts: BTreeSet<LayoutId>,
    pub named_layouts: BTreeSet<LayoutId>,
    pub lacks_keys: bool,
    pub is_extended: bool,
    pub rejected: Rejected,
    /// The keys of what a dump holds beside its data and layouts.
    pub passed_over: Vec<String>,
}

pub struct Checker {
    pub admission: Arc<Admission>,
    pub options: ImportOptions,
    pub importer: Importer,
    pub database: Database,
    pub preamble: Option<Preamble>,
}

impl Checker {
    pub async fn run(mut self, source: Source) -> Result<Results<Checked>> {
        let ImportOptions { decimal, dates, extended_json, plain_json, keyed, .. } = self.options;
        let file = match source {
            Source::Documents(input) => {
                let is_extended = extended_json || (self.database.has_types && !plain_json);
                let input = input.in_dialect(Dialect::asked(is_extended, plain_json));
                let input = if keyed { blocking(|| input.keyed()).await? } else { input };
                let mut chunks = input.chunks().boxed();
                let first = chunks.try_next().await?;
                if let Some(record) = first.as_ref().and_then(|chunk| chunk.records().next()) {
                    self.preamble = Preamble::read(record.text).map_err(|it| record.locate(it))?;
                }
                let chunks = stream::iter(first.map(Ok)).chain(chunks);
                return Ok(parallel::ordered(chunks, move |chunk| self.chunk(&chunk)).boxed());
            }
            Source::Table(_) if keyed => {
                return Err(Error::InvalidOption(
                    "a table has no keyed documents; name the key's column".into(),
                ));
            }
            Source::Table(file) => file,
        };
        let graph = |it: &Release| it.graph().cloned().map_err(|error| it.broken(error));
        let catalog = &self.admission.snapshot.catalog;
        let default = || catalog.history().current(catalog.settings().default_schema()?);
        let schema = self.admission.stamp.as_ref().or_else(default).map(graph);
        let schema = schema.transpose().map_err(Error::Unresolved)?;
        let notation = Notation { decimal, dates, ..Notation::default() };
        let (mut table, columns) =
            blocking(move || Table::open(file, schema.as_deref(), notation)).await?;
        let rows = parallel::pull(move || table.rows());
        Ok(parallel::ordered(rows, move |rows| self.rows(&rows, &columns)).boxed())
    }

    fn chunk(&self, chunk: &Chunk) -> Result<Checked> {
        let mut checked = Checked::default();
        for (key, record) in chunk.reserved() {
            match LayoutId::of_key(key) {
                Some(_) => self.record(record.position(), &record, &mut checked)?,
                None => checked.passed_over.push(key.to_owned()),
            }
        }
        for (position, record) in chunk.placed_records() {
            self.record(position, &record, &mut checked)?;
        }
        Ok(checked)
    }

    fn record(&self, position: Position, record: &Record<'_>, checked: &mut Checked) -> Result<()> {
        let written = record.written.trim_ascii();
        checked.digests.extend(xxh3_64(written).to_le_bytes());
        checked.is_extended |= matches!(record.plain, Some(Ok(plain)) if plain.differs);
        self.add(position, record.written, record.plain, checked).or_else(|error| {
            let text = String::from_utf8_lossy(written).into_owned();
            self.reject(position, record.locate(error), text, checked)
        })
    }

    fn rows(&self, rows: &[Row], columns: &Columns) -> Result<Checked> {
        let mut checked = Checked::default();
        let mut reader = RowReader::new(&self.admission, columns);
        for row in rows {
            checked.digests.extend(row.digest().to_le_bytes());
            let position = Position { line: row.line, column: 1 };
            match reader.document(row).map(|document| document.to_string()) {
                Err(error) => self.reject(position, error, row.text(), &mut checked)?,
                Ok(text) => {
                    let plain = Dialect::Extended.plain(text.as_bytes());
                    if let Err(error) =
                        self.add(position, text.as_bytes(), plain.as_ref(), &mut checked)
                    {
                        let error =
                            Error::Record { line: row.line, column: 1, error: Box::new(error) };
                        self.reject(position, error, text, &mut checked)?;
                    }
                }
            }
        }
        Ok(checked)
    }

    fn reject(&self, at: Position, error: Error, text: String, all: &mut Checked) -> Result<()> {
        all.rejected.push((self.admission.skip(error)?, text));
        Item::at(at).write(&mut all.items);
        all.count += 1;
        Ok(())
    }

    fn add(
        &self,
        position: Position,
        written: &[u8],
        plain: Option<&Plain>,
        checked: &mut Checked,
    ) -> Result<()> {
        if let Some(layouts) = self.preamble.as_ref().and_then(|it| it.layouts_in(written)) {
            for Layout { id, definition, .. } in layouts {
                let (key, text) = (&id.key(), serde_json::json!(definition).to_string());
                let item = Item { key, text: text.as_bytes().into(), ..Item::at(position) };
                self.admit(&item, parse(text.as_bytes())?, checked)?;
            }
            return Ok(());
        }
        let (unmarked, unpacked, moved);
        let (mut text, mut extended) = match plain {
            Some(Ok(plain)) => (plain.text.as_bytes(), written),
            Some(Err(cause)) => return Err(Error::ExtendedJson(cause.clone())),
            None => (json::without_byte_order_mark(written), &[][..]),
        };
        let mut document = parse(text)?;
        let typed_id = match extended.is_empty() || !self.database.has_types {
            true => None,
            false => Document::parse(extended)?.member("_id").filter(Value::is_object),
        };
        let revision = self.revision(&document).unwrap_or_default();
        let marked_key = document.text(marks::KEY).map(str::to_owned);

        if marked_key.is_some() || document.has(marks::REVISION) {
            unmarked = marks::without(text, &[marks::KEY, marks::REVISION])?;
            (text, document) = (&unmarked, parse(&unmarked)?);
        }
        unpacked = self.preamble.as_ref().map_or(Ok(None), |it| it.unpack(text))?;
        if let Some((preamble, ordinary)) = self.preamble.as_ref().zip(unpacked.as_ref()) {
            if !extended.is_empty() {
                moved = extended::for_ordinary(&preamble.storage, text, extended, ordinary)?;
                extended = &moved;
            }
            (text, document) = (ordinary, parse(ordinary)?);
        }

        let key = &self.key(&document, typed_id.as_ref(), marked_key)?.unwrap_or_default();
        if unpacked.is_none() && looks_compact(&document) && !document.has(set::SCHEMA_FIELD) {
            let (id, encodings) =
                (named_layout(&document), &self.admission.snapshot.storage.encodings);
            if id.is_none() && self.admission.stamp.is_none() {
                let advice = "export it with --raw --with-forms, or without --raw";
                return Err(Error::InvalidFile(format!(
                    "it is in a bucket's stored form: {advice}"
                )));
            }
            checked.named_layouts.extend(id.filter(|_| encodings.layouts.is_empty()));
        }
        let has_types = self.database.has_types;
        let item = Item {
            key,
            has_text_id: has_types && typed_id.is_none() && document.text("_id") == Some(key),
            revision: &revision,
            text: text.into(),
            extended: if has_types { extended } else { &[] },
            ..Item::at(position)
        };
        self.admit(&item, document, checked)
    }

    fn admit(&self, item: &Item<'_>, document: Document<'_>, checked: &mut Checked) -> Result<()> {
        let layout = LayoutId::of_key(item.key);
        let known = &self.admission.snapshot.storage.encodings.layouts;
        if self.importer == Importer::Writer
            && layout.as_ref().is_some_and(|id| known.get(&id.to_string()).is_err())
        {
            return Err(Error::Reserved(item.key.to_owned()));
        }
        self.admission.admit(item, document, &mut checked.items)?;
        checked.count += 1;
        checked.given_layouts.extend(layout);
        match item.key {
            "" => checked.lacks_keys = true,
            key => {
                let line = item.position.line;
                checked.keys.push(Holder::new(key, item.has_text_id, checked.count, line));
            }
        }
        Ok(())
    }

    fn revision(&self, document: &Document<'_>) -> Option<String> {
        (self.options.mode == ImportMode::Replace).then_some(())?;
        let own = || document.text(self.database.revision_field?);
        document.text(marks::REVISION).or_else(own).map(str::to_owned)
    }

    /// `None` for one that is to be made up. `typed_id` is the `_id` in Extended JSON.
    fn key(
        &self,
        document: &Document<'_>,
        typed_id: Option<&Value>,
        marked: Option<String>,
    ) -> Result<Option<String>> {
        let ImportOptions { key, mode, .. } = &self.options;
        let field = key.as_deref().unwrap_or("_id");
        let is_named = self.options.keyed && key.is_none();
        let (value, is_id) =
            (document.member(field).filter(|_| !is_named), field == "_id" && !is_named);
        if is_id
            && self.database.has_types
            && let Some(id) = typed_id.or(value.as_ref().filter(|id| !id.is_string()))
        {
            let key = docschema_store::key_of_id(id.to_string().as_bytes());
            return key.map(Some).map_err(Error::Unstorable);
        }
        let checked = |key: String| match LayoutId::of_key(&key) {
            Some(id) => Ok(Some(id.key())),
            None => check_key(&key).map(|()| Some(key)),
        };
        let problem = match value {
            Some(Value::String(key)) => return checked(key),
            Some(Value::Number(key)) => return checked(key.to_string()),
            _ if let Some(marked) = marked.filter(|_| key.is_none()) => return checked(marked),
            // As on MongoDB.
            Some(id) if is_id && id.is_object() => return checked(format!("id({id})")),
            Some(id) if is_wrapper(&id) => "is in Extended JSON; see --extended-json",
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
        Err(Error::InvalidKey(format!("the key field {field:?} {problem}")))
    }
}
