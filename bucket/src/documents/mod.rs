//! Reads and validated writes of single documents.

pub(crate) mod search;

use std::ops::Bound;

use docschema_api::{DocumentPage, DocumentQuery, ListedDocument, Written};
use docschema_core::compact::LayoutId;
use docschema_core::json;
use docschema_core::select::Filter;
use docschema_core::set::keys;
use docschema_store::{Batch, Entry, Expect, Outcome, Scan, Stored, Types, Write};
use serde_json::Value;

use crate::parallel::blocking;
use crate::snapshot::corrupt;
use crate::stored::{Admitted, MAX_DOCUMENT_BYTES, Reader, parse};
use crate::{Bucket, Error, Result, scan};

/// The least that any supported database allows.
pub(crate) const MAX_KEY_BYTES: usize = 246;
const DEFAULT_PAGE: usize = 100;
pub(crate) const MAX_PAGE: usize = 1000;
/// A page for a rare schema comes back short rather than reading the whole bucket.
const MAX_BATCHES_PER_PAGE: usize = 20;

pub struct Saved {
    pub written: Written,
    pub created: bool,
}

impl Bucket {
    /// Reserved keys can be read too, so a client can follow the stored convention itself.
    pub async fn document(&self, key: &str) -> Result<Stored> {
        let stored = self.read(key).await?.ok_or_else(|| Error::NoDocument(key.to_owned()))?;
        if keys::is_reserved(key) {
            return Ok(stored);
        }
        let key = key.to_owned();
        let plain = move |reader: &Reader<'_>| {
            let text = reader.plain(&stored.text).map_err(corrupt(&key))?.into_owned();
            let types = reader.snapshot.storage.ordinary_types(&stored.text, &stored.types);
            Ok(Stored {
                revision: stored.revision.clone(),
                text,
                types: types.map_err(corrupt(&key))?,
            })
        };
        self.with_reader(self.snapshot().await?, plain).await
    }

    /// Stores `text` if it matches the version it names, and its references hold.
    pub async fn put(&self, key: &str, text: Vec<u8>, expect: Expect) -> Result<Saved> {
        if let Some(id) = LayoutId::of_key(key) {
            return self.put_layout(&id, &text).await;
        }
        check_key(key)?;
        let field = self.store.revision_field();
        let (snapshot, replaced) = self.before_write(key, &text).await?;
        let shared = snapshot.clone();
        let (record, against, expect) = blocking(move || {
            // Their first use works them out.
            shared.relations();
            let document = parse(&text)?;
            let expect = expectation(expect, field.and_then(|field| document.member(field)));
            let Admitted { record, against } =
                shared.admit(document, &text, Types::NONE, &replaced)?;
            Ok((record, against.map(|release| (release.name.to_string(), release.version)), expect))
        })
        .await?;
        let _targets = self.require_targets(&snapshot, &[(key, &record.text)]).await?;
        let conflict = if expect == Expect::Absent { Error::Taken } else { Error::Changed };
        let (revision, created) = match self.write(Write::of(key, record, expect)).await? {
            Outcome::Created(revision) => (revision, true),
            Outcome::Replaced(revision) => (revision, false),
            _ => return Err(conflict(key.to_owned())),
        };
        let (schema, version) = against.unzip();
        Ok(Saved { written: Written { key: key.to_owned(), revision, schema, version }, created })
    }

    /// Like [`Bucket::delete`], even if other documents refer to this one.
    pub async fn force_delete(&self, key: &str, expect: Expect) -> Result<()> {
        check_unreserved(key)?;
        let outcome = self.write(Write::delete(key, expect.clone())).await?;
        if outcome != Outcome::Conflict || expect == Expect::Anything {
            self.delete_originals_of(key).await?;
        }
        match outcome {
            Outcome::Conflict if expect == Expect::Anything => Err(Error::NoDocument(key.into())),
            Outcome::Conflict => Err(Error::Changed(key.to_owned())),
            _ => Ok(()),
        }
    }

    pub async fn list(&self, query: DocumentQuery) -> Result<DocumentPage> {
        let snapshot = self.snapshot().await?;
        let limit = page_size(query.limit);
        let only = Filter { schemas: query.schema.into_iter().collect(), ..Filter::default() };
        let mut page = DocumentPage { documents: Vec::new(), next: query.after };
        for _ in 0..MAX_BATCHES_PER_PAGE {
            let start = page.next.take().map_or(Bound::Unbounded, Bound::Excluded);
            let read = if only.is_empty() { limit + 1 } else { Scan::ALL.limit };
            let batch = self.page(&Scan { start, limit: read, ..Scan::ALL }).await?;
            let (only, remaining) = (only.clone(), limit - page.documents.len());
            let work = move |reader: &Reader<'_>| page_of(reader, &batch, &only, remaining);
            let DocumentPage { documents, next } = self.with_reader(snapshot.clone(), work).await?;
            page.documents.extend(documents);
            page.next = next;
            let bytes: usize = page.documents.iter().map(|each| each.document.get().len()).sum();
            if page.next.is_none() || page.documents.len() == limit || bytes > MAX_DOCUMENT_BYTES {
                break;
            }
        }
        Ok(page)
    }
}

/// A document that names the revision it was read at replaces no other, unless the writer names one.
fn expectation(asked: Expect, own: Option<Value>) -> Expect {
    match (asked, own) {
        (Expect::Anything | Expect::Present, Some(own)) if !own.is_null() => {
            Expect::Revision(own.as_str().map_or_else(|| own.to_string(), str::to_owned))
        }
        (asked, _) => asked,
    }
}

pub(crate) fn page_size(asked: Option<usize>) -> usize {
    asked.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE)
}

fn page_of(
    reader: &Reader<'_>,
    batch: &Batch,
    only: &Filter,
    remaining: usize,
) -> Result<DocumentPage> {
    let last = batch.iter().next_back().filter(|_| batch.more);
    let mut page = DocumentPage { documents: Vec::new(), next: last.map(|it| it.key.to_owned()) };
    for Entry { key, revision, text, .. } in scan::data(batch) {
        let document = reader.open(text).map_err(corrupt(key))?;
        if !only.passes(&reader.catalog.tags(&document), reader.catalog.settings()) {
            continue;
        }
        if page.documents.len() == remaining {
            page.next = page.documents.last().map(|last| last.key.clone());
            break;
        }
        let document =
            reader.plain(text).and_then(|text| Ok(json::parse(&text)?)).map_err(corrupt(key))?;
        page.documents.push(ListedDocument {
            key: key.into(),
            revision: revision.into(),
            document,
        });
    }
    Ok(page)
}

fn check_unreserved(key: &str) -> Result<()> {
    if keys::is_reserved(key) { Err(Error::Reserved(key.to_owned())) } else { Ok(()) }
}

pub(crate) fn check_key(key: &str) -> Result<()> {
    if !(1..=MAX_KEY_BYTES).contains(&key.len()) || key.contains(char::is_control) {
        let rule = format!("a key has 1 to {MAX_KEY_BYTES} bytes and no control characters");
        return Err(Error::InvalidKey(rule));
    }
    check_unreserved(key)
}
