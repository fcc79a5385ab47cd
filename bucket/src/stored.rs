//! The border between documents and their stored text. Every read and write of data crosses it here.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use docschema_core::json::{self, Document, SyntaxError};
use docschema_core::set::{Catalog, Finding, Release};

use crate::parallel::blocking;
use crate::{Bucket, Error, Result, Snapshot};

pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;

/// Gives stored text as ordinary documents.
pub(crate) struct Reader<'s> {
    pub catalog: &'s Catalog,
    doubted: Cell<bool>,
}

impl Reader<'_> {
    pub fn open<'a>(&'a self, stored: &'a [u8]) -> std::result::Result<Document<'a>, SyntaxError> {
        Document::parse(stored)
    }

    /// The text of what [`Reader::open`] gives, unchecked where that is the stored text.
    pub fn plain<'a>(&self, stored: &'a [u8]) -> std::result::Result<Cow<'a, [u8]>, SyntaxError> {
        Ok(json::without_byte_order_mark(stored).into())
    }

    /// Notes that a document names something the snapshot lacks, which may be newer than it.
    pub fn doubt(&self) {
        self.doubted.set(true);
    }
}

/// A document that may be written.
pub(crate) struct Admitted<'s> {
    pub stored: Vec<u8>,
    /// The version it was validated against.
    pub against: Option<&'s Release>,
}

impl Snapshot {
    /// The gate for every document that is written. `document` is `text`, [parsed](parse).
    pub(crate) fn admit(&self, document: &Document<'_>, text: &[u8]) -> Result<Admitted<'_>> {
        let against = match self.catalog.examine(document) {
            Finding::Untagged => None,
            Finding::Valid(release) => Some(release),
            Finding::Deleted => return Err(Error::Unusable("a deletion stub is not data".into())),
            Finding::Unresolved(unresolved) => return Err(Error::Unresolved(unresolved)),
            Finding::Invalid(Release { name, version, .. }, issues) => {
                return Err(Error::Invalid { name: name.to_string(), version: *version, issues });
            }
        };
        Ok(Admitted { stored: minify(json::without_byte_order_mark(text)), against })
    }
}

impl Bucket {
    /// Runs `work` on text that has been read, off the async threads. If it has doubts and the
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
                let reader = Reader { catalog: &snapshot.catalog, doubted: false.into() };
                Ok((work(&reader), reader.doubted.get()))
            })
        };
        let (outcome, doubted) = run(snapshot.clone()).await?;
        if !doubted || self.is_current(&snapshot).await? {
            return outcome;
        }
        run(self.snapshot().await?).await?.0
    }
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
