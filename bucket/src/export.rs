//! Writes a bucket's data as JSON Lines.

use docschema_api::ExportRequest;
use docschema_core::json::Document;
use docschema_core::select::{Condition, Filter, Projection};
use docschema_store::{Batch, Entry};
use futures_util::{StreamExt, TryStreamExt, stream};
use memchr::memmem::Finder;
use serde_json::Value;

use crate::forms::{Preamble, View};
use crate::parallel::blocking;
use crate::scan::{self, Read, Results, Selection};
use crate::snapshot::corrupt;
use crate::stored::{Reader, minify};
use crate::{Bucket, Error, Progress, Result};

impl Bucket {
    /// Pieces of the output, in key order.
    pub async fn export(
        &self,
        request: ExportRequest,
        progress: &Progress,
    ) -> Result<Results<Vec<u8>>> {
        if !request.with_forms {
            return self.export_documents(request, progress).await;
        }
        if !request.raw {
            return Err(Error::Unusable("only a raw export needs the forms".into()));
        }
        let preamble = Preamble::line(&self.full_snapshot().await?.storage.forms);
        let documents = self.export_documents(request, progress).await?;
        Ok(stream::iter([Ok(preamble)]).chain(documents).boxed())
    }

    async fn export_documents(
        &self,
        request: ExportRequest,
        progress: &Progress,
    ) -> Result<Results<Vec<u8>>> {
        let (selection, is_by_layout) =
            (Selection::in_order(request.split), request.layout.is_some());
        let is_indexed = is_by_layout && request.split.is_none();
        let export = self.plan_export(request).await?;
        if export.raw && export.takes_all() && !is_by_layout {
            // Needs no schemas, so it also rescues the data of a bucket whose set is corrupt.
            return Ok(self.select(selection, progress).await?.map_ok(as_stored).boxed());
        }
        let indexed = is_indexed.then(|| self.viewed_batches(&export.view, None));
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let mut lines = Vec::new();
            let seen = export.view.apply(reader, batch, &export.only)?;
            scan::data(seen.as_ref().unwrap_or(batch))
                .try_for_each(|entry| export.write(reader, entry, &mut lines))?;
            Ok(lines)
        };
        let reads = match indexed {
            Some(batches) => batches.map_ok(|batch| Read { batch, step: None }).boxed(),
            None => self.select(selection, progress).await?,
        };
        Ok(self.map_reads(reads, work).await?.map_ok(|(lines, _)| lines).boxed())
    }

    pub(crate) async fn plan_export(&self, request: ExportRequest) -> Result<Export> {
        let ExportRequest {
            kinds,
            schemas,
            conditions,
            fields,
            layout,
            upgrade,
            key,
            split: _,
            raw,
            with_forms: _,
        } = request;
        if raw && (upgrade || key.is_some() || !fields.is_empty()) {
            return Err(Error::Unusable(
                "a raw export can neither choose, add nor upgrade fields".into(),
            ));
        }
        let parse =
            |text: &String| text.parse().map_err(|error| Error::Unusable(format!("{error}")));
        Ok(Export {
            view: self.view(layout.as_deref(), upgrade).await?,
            only: self.filter(kinds, schemas).await?,
            conditions: blocking(move || conditions.iter().map(parse).collect()).await?,
            projection: (!fields.is_empty()).then(|| Projection::new(&fields)),
            key_field: key,
            raw,
            stub_marker: Finder::new("_deleted"),
        })
    }
}

pub(crate) struct Export {
    pub view: View,
    pub only: Filter,
    conditions: Vec<Condition>,
    projection: Option<Projection>,
    key_field: Option<String>,
    raw: bool,
    stub_marker: Finder<'static>,
}

impl Export {
    fn takes_all(&self) -> bool {
        self.only.is_empty() && self.conditions.is_empty()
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
            self.projection.iter().for_each(|projection| projection.write(&document, lines));
        }
        if self.raw {
            write_on_one_line(entry.text, lines);
        } else if is_copied {
            write_on_one_line(&reader.plain(entry.text).map_err(corrupt(entry.key))?, lines);
        }
        if let Some(field) = &self.key_field {
            add_key(field, entry.key, lines, start)?;
        }
        lines.push(b'\n');
        Ok(())
    }
}

fn as_stored(Read { batch, .. }: Read) -> Vec<u8> {
    let mut lines = Vec::new();
    for entry in scan::data(&batch) {
        write_on_one_line(entry.text, &mut lines);
        lines.push(b'\n');
    }
    lines
}

fn write_on_one_line(text: &[u8], lines: &mut Vec<u8>) {
    match memchr::memchr2(b'\n', b'\r', text) {
        Some(_) => lines.extend(minify(text)),
        None => lines.extend_from_slice(text),
    }
}

/// Makes the key the first member of the object that `lines` ends with, from `start`.
fn add_key(field: &str, key: &str, lines: &mut Vec<u8>, start: usize) -> Result<()> {
    let present = Document::parse(&lines[start..]).map_err(corrupt(key))?.member(field);
    match (present, memchr::memchr(b'{', &lines[start..])) {
        (Some(Value::String(own)), _) if own == key => {}
        (Some(Value::Number(own)), _) if own.as_str() == key => {}
        (None, Some(brace)) => {
            let at = start + brace + 1;
            let comma = if lines[at..].trim_ascii_start().starts_with(b"}") { "" } else { "," };
            lines.splice(
                at..at,
                format!("{}:{}{comma}", Value::from(field), Value::from(key)).into_bytes(),
            );
        }
        _ => {
            let cause = format!(
                "the document {key:?} has another value in {field:?}; choose a free field for the key"
            );
            return Err(Error::Unusable(cause));
        }
    }
    Ok(())
}
