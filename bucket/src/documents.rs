//! Reads and validated writes of single documents.

use std::ops::Bound;

use docschema_api::{DocumentPage, DocumentQuery, ListedDocument, Written};
use docschema_core::json::{self, Document};
use docschema_core::set::{Catalog, Finding, Release, keys};
use docschema_store::{Expect, Outcome, Scan, Stored, Write};

use crate::parallel::blocking;
use crate::snapshot::corrupt;
use crate::{Bucket, Error, Result, scan};

pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;
/// The least that any supported database allows.
const MAX_KEY_BYTES: usize = 246;
const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;
/// A page for a rare schema comes back short rather than reading the whole bucket.
const MAX_BATCHES_PER_PAGE: usize = 20;

pub struct Saved {
    pub written: Written,
    pub created: bool,
}

impl Bucket {
    /// Reserved keys can be read too, so a client can follow the stored convention itself.
    pub async fn document(&self, key: &str) -> Result<Stored> {
        self.read(key).await?.ok_or_else(|| Error::NoDocument(key.to_owned()))
    }

    /// Stores `text` if it matches the version it names.
    pub async fn put(&self, key: &str, text: Vec<u8>, expect: Expect) -> Result<Saved> {
        check_key(key)?;
        let catalog = self.snapshot().await?.catalog.clone();
        let (text, against) = blocking(move || {
            let text = json::without_byte_order_mark(&text);
            let release = admit(&catalog, &parse(text)?)?;
            Ok((minify(text), release.map(|release| (release.name.to_string(), release.version))))
        })
        .await?;
        let (revision, created) = match self.write(Write::put(key, text, expect)).await? {
            Outcome::Created(revision) => (revision, true),
            Outcome::Replaced(revision) => (revision, false),
            Outcome::Deleted | Outcome::Conflict => return Err(Error::Changed(key.to_owned())),
        };
        let (schema, version) = against.unzip();
        Ok(Saved { written: Written { key: key.to_owned(), revision, schema, version }, created })
    }

    pub async fn delete(&self, key: &str, expect: Expect) -> Result<()> {
        check_unreserved(key)?;
        match self.write(Write::delete(key, expect.clone())).await? {
            Outcome::Conflict if expect == Expect::Anything => Err(Error::NoDocument(key.into())),
            Outcome::Conflict => Err(Error::Changed(key.to_owned())),
            _ => Ok(()),
        }
    }

    pub async fn list(&self, query: DocumentQuery) -> Result<DocumentPage> {
        let catalog = self.snapshot().await?.catalog.clone();
        let limit = query.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
        let mut page = DocumentPage { documents: Vec::new(), next: query.after };
        for _ in 0..MAX_BATCHES_PER_PAGE {
            let start = page.next.take().map_or(Bound::Unbounded, Bound::Excluded);
            let read = if query.schema.is_some() { Scan::ALL.limit } else { limit + 1 };
            let range = Scan { start, limit: read, ..Scan::ALL };
            let batch = self.store.scan(&self.name, &range).await?;
            let (catalog, schema) = (catalog.clone(), query.schema.clone());
            page = blocking(move || {
                let last = batch.iter().next_back().filter(|_| batch.more);
                page.next = last.map(|entry| entry.key.to_owned());
                for entry in scan::data(&batch) {
                    let parsed = Document::parse(entry.text).map_err(corrupt(entry.key))?;
                    let tags = catalog.tags(&parsed);
                    let own = tags.schema_name(catalog.settings());
                    if tags.deleted || schema.as_deref().is_some_and(|name| own != Some(name)) {
                        continue;
                    }
                    if page.documents.len() == limit {
                        page.next = page.documents.last().map(|last| last.key.clone());
                        break;
                    }
                    let document = json::parse(entry.text).map_err(corrupt(entry.key))?;
                    let (key, revision) = (entry.key.to_owned(), entry.revision.to_owned());
                    page.documents.push(ListedDocument { key, revision, document });
                }
                Ok(page)
            })
            .await?;
            let bytes: usize = page.documents.iter().map(|each| each.document.get().len()).sum();
            if page.next.is_none() || page.documents.len() == limit || bytes > MAX_DOCUMENT_BYTES {
                break;
            }
        }
        Ok(page)
    }
}

fn check_unreserved(key: &str) -> Result<()> {
    if keys::is_reserved(key) { Err(Error::Reserved(key.to_owned())) } else { Ok(()) }
}

pub(crate) fn check_key(key: &str) -> Result<()> {
    if !(1..=MAX_KEY_BYTES).contains(&key.len()) || key.contains(char::is_control) {
        let rule = format!("a key has 1 to {MAX_KEY_BYTES} bytes and no control characters");
        return Err(Error::Unusable(rule));
    }
    check_unreserved(key)
}

/// Text that is about to be written.
pub(crate) fn parse(text: &[u8]) -> Result<Document<'_>> {
    if text.len() > MAX_DOCUMENT_BYTES {
        let size = text.len();
        let cause = format!("the document has {size} bytes; the limit is {MAX_DOCUMENT_BYTES}");
        return Err(Error::Unusable(cause));
    }
    let object = Some(Document::parse(text)?).filter(Document::is_object);
    object.ok_or_else(|| Error::Unusable("a stored document is a JSON object".to_owned()))
}

/// The gate for every document that is written. Gives the version it was validated against.
pub(crate) fn admit<'c>(
    catalog: &'c Catalog,
    document: &Document<'_>,
) -> Result<Option<&'c Release>> {
    match catalog.examine(document) {
        Finding::Deleted => Err(Error::Unusable("a deletion stub is not data".to_owned())),
        Finding::Untagged => Ok(None),
        Finding::Valid(release) => Ok(Some(release)),
        Finding::Unresolved(unresolved) => Err(Error::Unresolved(unresolved)),
        Finding::Invalid(Release { name, version, .. }, issues) => {
            Err(Error::Invalid { name: name.to_string(), version: *version, issues })
        }
    }
}

/// Valid JSON without the space between its tokens. Parsing and printing would respell numbers
/// and escapes.
pub(crate) fn minify(text: &[u8]) -> Vec<u8> {
    let (mut in_string, mut escaped) = (false, false);
    let mut minified = text.to_vec();
    minified.retain(|&byte| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        in_string || !byte.is_ascii_whitespace()
    });
    minified
}
