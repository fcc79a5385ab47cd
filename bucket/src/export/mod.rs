//! Writes a bucket's data as JSON Lines or CSV.

mod fields;
mod table;
mod typed;

use std::sync::Arc;

use docschema_api::{ExportFormat, ExportRequest};
use docschema_core::json::Document;
use docschema_core::json::lines::write_on_one_line;
use docschema_core::json::raw::prepend_member;
use docschema_core::select::{Condition, Filter, Projection};
use docschema_store::{Batch, Entry};
use futures_util::{StreamExt, stream};
use memchr::memmem::Finder;
use serde_json::Value;

pub use fields::ChosenFields;

use crate::encodings::{Preamble, View};
use crate::input::marks;
use crate::parallel::{self, blocking};
use crate::scan::{self, Results};
use crate::snapshot::corrupt;
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result};

/// An export under way.
pub struct Exporting {
    /// Of the output, in key order.
    pub pieces: Results<Vec<u8>>,
    pub fields: Arc<ChosenFields>,
}

impl Bucket {
    pub async fn export(&self, request: ExportRequest, progress: &Progress) -> Result<Exporting> {
        if request.format == Some(ExportFormat::Csv) {
            if request.raw || request.with_encodings || request.revisions {
                let cause = "CSV cannot hold every document exactly, so it is neither raw nor with revisions";
                return Err(Error::InvalidOption(cause.into()));
            }
            let columns = request.fields.clone();
            let Exporting { pieces, fields } = self.export_documents(request, progress).await?;
            return Ok(Exporting { pieces: table::of(pieces, &columns).await?, fields });
        }
        if !request.with_encodings {
            return self.export_documents(request, progress).await;
        }
        if !request.raw {
            return Err(Error::InvalidOption("only a raw export needs the forms".into()));
        }
        let preamble = Preamble::line(&self.full_snapshot().await?.storage.encodings);
        let Exporting { pieces, fields } = self.export_documents(request, progress).await?;
        Ok(Exporting { pieces: stream::iter([Ok(preamble)]).chain(pieces).boxed(), fields })
    }

    async fn export_documents(
        &self,
        mut request: ExportRequest,
        progress: &Progress,
    ) -> Result<Exporting> {
        let (split, is_by_layout) = (request.split, request.layout.is_some());
        let is_extended = (request.format)
            .map_or(request.fields.is_empty(), |format| format == ExportFormat::ExtendedJson);
        let is_extended = is_extended && self.store.has_types();
        let finder = match request.search.take() {
            Some(search) => Some(self.finder(search, progress).await?),
            None => None,
        };
        let export = Export { is_extended, ..self.plan_export(request).await? };
        let scan = self.scan(export.view.selection(None, split), progress).await?;
        let fields = export.fields.clone();
        let is_as_stored = export.raw && export.takes_all() && !is_by_layout;
        if is_as_stored && finder.is_none() {
            // Needs no schemas, so it also rescues the data of a bucket whose set is corrupt.
            let work = move |batch| as_stored(&batch, is_extended);
            return Ok(Exporting {
                pieces: parallel::ordered(scan.batches(), work).boxed(),
                fields,
            });
        }
        let pieces = scan.map(move |reader, batch| {
            let found = finder.as_ref().map(|finder| finder.found_in(reader, batch));
            let batch = found.as_ref().unwrap_or(batch);
            if is_as_stored { as_stored(batch, is_extended) } else { export.lines(reader, batch) }
        });
        Ok(Exporting { pieces, fields })
    }

    pub(crate) async fn plan_export(&self, request: ExportRequest) -> Result<Export> {
        let ExportRequest {
            kinds,
            schemas,
            conditions,
            search: _,
            fields,
            layout,
            upgrade,
            key,
            split: _,
            raw,
            with_encodings: _,
            format: _,
            revisions,
        } = request;
        if raw && (upgrade || key.is_some() || revisions || !fields.is_empty()) {
            return Err(Error::InvalidOption(
                "a raw export can neither choose, add nor upgrade fields".into(),
            ));
        }
        if revisions && !fields.is_empty() {
            let cause = "revisions are for replacing whole documents, so no fields can be chosen";
            return Err(Error::InvalidOption(cause.into()));
        }
        let parse =
            |text: &String| text.parse().map_err(|error| Error::InvalidOption(format!("{error}")));
        Ok(Export {
            view: self.view(layout.as_deref(), upgrade).await?,
            only: self.filter(kinds, schemas).await?,
            conditions: blocking(move || conditions.iter().map(parse).collect()).await?,
            projection: (!fields.is_empty()).then(|| Projection::new(&fields)),
            fields: Arc::new(ChosenFields::new(&fields, key.as_ref())),
            key_field: key,
            revisions,
            raw,
            is_extended: false,
            stub_marker: Finder::new("_deleted"),
        })
    }
}

pub(crate) struct Export {
    pub view: View,
    pub only: Filter,
    conditions: Vec<Condition>,
    projection: Option<Projection>,
    fields: Arc<ChosenFields>,
    key_field: Option<String>,
    revisions: bool,
    raw: bool,
    is_extended: bool,
    stub_marker: Finder<'static>,
}

impl Export {
    fn takes_all(&self) -> bool {
        self.only.is_empty() && self.conditions.is_empty()
    }

    fn lines(&self, reader: &Reader<'_>, batch: &Batch) -> Result<Vec<u8>> {
        let (mut lines, seen) = (Vec::new(), self.view.apply(reader, batch, &self.only)?);
        for entry in scan::data(seen.as_ref().unwrap_or(batch)) {
            self.write(reader, entry, &mut lines)?;
        }
        Ok(lines)
    }

    pub fn write(&self, reader: &Reader<'_>, entry: Entry<'_>, lines: &mut Vec<u8>) -> Result<()> {
        let start = lines.len();
        let is_copied = self.projection.is_none();
        if !(is_copied && self.takes_all() && self.stub_marker.find(entry.text).is_none()) {
            let decoded = reader.decode_for(&self.only.schemas, entry.text);
            let Some((document, _)) = decoded.map_err(corrupt(entry.key))? else { return Ok(()) };
            if !self.only.passes(&reader.catalog.tags(&document), reader.catalog.settings())
                || !self.conditions.iter().all(|condition| condition.holds(&document))
            {
                return Ok(());
            }
            self.fields.observe(&document);
            self.projection.iter().for_each(|projection| projection.write(&document, lines));
        }
        if self.raw {
            write_on_one_line(entry.text, lines);
        } else if is_copied {
            write_on_one_line(&reader.plain(entry.text).map_err(corrupt(entry.key))?, lines);
        }
        let marks = [(marks::REVISION, entry.revision), (marks::KEY, entry.key)];
        let marks = marks.into_iter().filter(|_| self.revisions);
        let mut added = Vec::new();
        for (field, value) in self.key_field.iter().map(|it| (it.as_str(), entry.key)).chain(marks)
        {
            added
                .extend(lacks(&lines[start..], entry.key, field, value)?.then_some((field, value)));
        }
        if self.is_extended {
            let named = |error| Error::Document { key: entry.key.into(), error: Box::new(error) };
            let extended = typed::as_exported(reader, entry, &lines[start..]).map_err(named)?;
            lines.splice(start.., extended);
        }
        added.into_iter().for_each(|(field, value)| prepend_member(lines, start, field, value));
        lines.push(b'\n');
        Ok(())
    }
}

fn as_stored(batch: &Batch, is_extended: bool) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for entry in scan::data(batch) {
        match is_extended {
            true => lines.extend(typed::as_stored(entry)?),
            false => write_on_one_line(entry.text, &mut lines),
        }
        lines.push(b'\n');
    }
    Ok(lines)
}

/// Whether `value` has yet to be put into the field of the document under `key`.
fn lacks(text: &[u8], key: &str, field: &str, value: &str) -> Result<bool> {
    let document = Document::parse(text).map_err(corrupt(key))?;
    match document.member(field) {
        Some(Value::String(own)) if own == value => Ok(false),
        Some(Value::Number(own)) if own.as_str() == value => Ok(false),
        None if document.is_object() => Ok(true),
        _ => Err(Error::Inconvertible(format!(
            "the document {key:?} has another value in {field:?}; choose a free field for the key"
        ))),
    }
}
