//! The border between documents and their stored text. Every read and write of data crosses it here.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use docschema_core::compact::{Encoding, EncodingError, LayoutId, may_be_compact, named_layout};
use docschema_core::json::{self, Document};
use docschema_core::set::{Catalog, Finding, Release, SCHEMA_FIELD};
use docschema_store::{DocumentError, Entry, Record};

use crate::parallel::blocking;
use crate::{Bucket, Error, Result, Snapshot};

pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;

type Decoded<T> = std::result::Result<T, EncodingError>;

/// Gives stored text as ordinary documents.
pub(crate) struct Reader<'s> {
    pub catalog: &'s Catalog,
    pub snapshot: &'s Snapshot,
    is_stale: Cell<bool>,
}

impl Reader<'_> {
    #[inline]
    pub fn open<'a>(&'a self, stored: &'a [u8]) -> Decoded<Document<'a>> {
        Ok(self.decode(stored)?.0)
    }

    /// Like [`Reader::open`], with each value labelled with its BSON type where the database has
    /// those. Whoever validates a stored document needs this.
    #[inline]
    pub fn open_typed<'a>(&'a self, entry: Entry<'a>) -> Decoded<Document<'a>> {
        Ok(self.decode_typed(entry)?.0)
    }

    #[inline]
    pub fn decode_typed<'a>(&'a self, entry: Entry<'a>) -> Decoded<(Document<'a>, Encoding<'a>)> {
        let ((mut document, encoding), storage) =
            (self.decode(entry.text)?, &self.snapshot.storage);
        if storage.has_types {
            storage.ordinary_types(entry.text, entry.types)?.label(&mut document);
        }
        Ok((document, encoding))
    }

    /// Also tells how the document is stored.
    #[inline]
    pub fn decode<'a>(&'a self, stored: &'a [u8]) -> Decoded<(Document<'a>, Encoding<'a>)> {
        let encodings = &self.snapshot.storage.encodings;
        if let Some(decoded) = encodings.shortcut(stored) {
            return Ok(decoded);
        }
        let mut document = Document::parse(stored)?;
        let encoding = encodings.decode(&mut document).or_else(|error| {
            if error.may_be_stale() {
                self.mark_stale();
            }
            encodings.settle(&document, error)
        })?;
        Ok((document, encoding))
    }

    /// Like [`Reader::decode`], but `None` for a document that cannot be read and is surely of none
    /// of the schemas or layouts in `names`.
    pub fn decode_for<'a>(
        &'a self,
        names: &[impl AsRef<str>],
        stored: &'a [u8],
    ) -> Decoded<Option<(Document<'a>, Encoding<'a>)>> {
        self.decode(stored).map(Some).or_else(|error| {
            let document = Document::parse(stored)?;
            let is_other = |id: &LayoutId| {
                !names.iter().map(AsRef::as_ref).any(|name| {
                    document.text(SCHEMA_FIELD) == Some(name)
                        || self.snapshot.storage.encodings.layouts.may_hold(&id.name, name)
                })
            };
            let other = named_layout(&document).filter(|id| !names.is_empty() && is_other(id));
            other.map(|_| None).ok_or(error)
        })
    }

    /// The text of what [`Reader::open`] gives, unchecked where that is the stored text.
    pub fn plain<'a>(&self, stored: &'a [u8]) -> Decoded<Cow<'a, [u8]>> {
        let decoded = may_be_compact(stored).then(|| self.decode(stored)).transpose()?;
        Ok(match decoded {
            None | Some((_, Encoding::Plain)) => json::without_byte_order_mark(stored).into(),
            Some((document, _)) => document.to_text().into(),
        })
    }

    /// Notes that a document names something the snapshot lacks, which may be newer than it.
    pub fn mark_stale(&self) {
        self.is_stale.set(true);
    }
}

/// A document that may be written.
pub(crate) struct Admitted<'s> {
    /// In its stored encoding.
    pub record: Record,
    /// The version it was validated against.
    pub against: Option<&'s Release>,
}

impl Snapshot {
    /// Gives the version that an ordinary document is valid against, if it answers to one.
    pub(crate) fn validate(&self, document: &Document<'_>) -> Result<Option<&Release>> {
        verdict(self.catalog.examine(document))
    }

    /// Validates a document against `release`, whatever it names.
    pub(crate) fn hold(&self, release: &Release, document: &Document<'_>) -> Result<()> {
        verdict(self.catalog.hold(release, document)).map(drop)
    }
}

fn verdict(finding: Finding<'_>) -> Result<Option<&Release>> {
    match finding {
        Finding::Untagged => Ok(None),
        Finding::Valid(release) => Ok(Some(release)),
        Finding::Deleted => Err(Error::DeletionStub),
        Finding::Unresolved(unresolved) => Err(Error::Unresolved(unresolved)),
        Finding::Invalid(Release { name, version, .. }, issues) => {
            Err(Error::Invalid { name: name.to_string(), version: *version, issues })
        }
    }
}

impl Bucket {
    /// Runs `work` on text that has been read, off the async threads. If it marks that stale and the
    /// bucket has changed since `snapshot`, it runs once more.
    pub(crate) async fn with_reader<T: Send + 'static>(
        &self,
        snapshot: Arc<Snapshot>,
        work: impl Fn(&Reader<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let work = Arc::new(work);
        let run = |snapshot: Arc<Snapshot>| {
            let work = work.clone();
            blocking(move || {
                let reader = Reader {
                    catalog: &snapshot.catalog,
                    snapshot: &snapshot,
                    is_stale: false.into(),
                };
                Ok((work(&reader), reader.is_stale.get()))
            })
        };
        let (outcome, is_stale) = run(snapshot.clone()).await?;
        if !is_stale {
            return outcome;
        }
        let latest = self.full_snapshot().await?;
        if Arc::ptr_eq(&latest, &snapshot) { outcome } else { run(latest).await?.0 }
    }
}

/// Text that is about to be written.
pub(crate) fn parse(text: &[u8]) -> Result<Document<'_>> {
    if text.len() > MAX_DOCUMENT_BYTES {
        return Err(Error::TooLarge(text.len()));
    }
    let object = Some(Document::parse(text)?).filter(Document::is_object);
    object.ok_or_else(|| DocumentError::NotObject.into())
}
