//! The form in which a document is written.

use std::sync::Arc;

use docschema_core::compact::{self, Encoding, Form, may_be_compact};
use docschema_core::json::{self, Document};
use docschema_core::set::Release;

use super::Storage;
use crate::stored::{Admitted, minify};
use crate::{Bucket, Result, Snapshot};

/// The stored document that a new one takes the place of.
#[derive(Default)]
pub(crate) struct Replaced {
    text: Vec<u8>,
    is_typed: bool,
}

impl Storage {
    /// The text to store for an ordinary document, or `None` for its own. A document `is_typed`
    /// when its database holds values of types that JSON lacks, which a byte string would lose.
    pub fn encode(
        &self,
        document: &Document<'_>,
        encoding: Encoding<'_>,
        is_typed: bool,
    ) -> Result<Option<Vec<u8>>> {
        let encoding = match encoding {
            Encoding::Bytes(layout) if is_typed => Encoding::Positional(layout),
            other => other,
        };
        Ok(self.forms.encode(document, encoding)?)
    }

    pub fn encoding<'s>(
        &'s self,
        document: &Document<'_>,
        release: Option<&Release>,
        previous: Encoding<'s>,
    ) -> Encoding<'s> {
        self.targets.encoding(&self.forms, document, release, previous)
    }
}

impl Snapshot {
    /// The gate for every document that is written. `document` is `text`, parsed.
    pub(crate) fn admit(&self, document: &Document<'_>, text: &[u8]) -> Result<Admitted<'_>> {
        self.admit_over(document, text, &Replaced::default())
    }

    /// A writer may give the positional or byte form itself. A document that names its schema is
    /// an ordinary one whatever it looks like, unless only the other reading is valid.
    pub(crate) fn admit_over(
        &self,
        document: &Document<'_>,
        text: &[u8],
        replaced: &Replaced,
    ) -> Result<Admitted<'_>> {
        let Storage { forms, .. } = &self.storage;
        let store =
            |document: &Document<'_>, text: &dyn Fn() -> Vec<u8>, previous: Encoding<'_>| {
                let against = self.validate(document)?;
                let encoding = self.storage.encoding(document, against, previous);
                let stored = self.storage.encode(document, encoding, replaced.is_typed)?;
                Result::Ok(Admitted { stored: stored.unwrap_or_else(text), against })
            };
        let as_given = || minify(json::without_byte_order_mark(text));
        let old = (!replaced.text.is_empty()).then(|| Document::parse(&replaced.text).ok());
        let previous = old.flatten().and_then(|mut old| forms.decode(&mut old).ok());
        let ordinary = || store(document, &as_given, previous.unwrap_or(Encoding::Plain));
        if !compact::names_layout(document) || previous == Some(Encoding::Wrapped) {
            return ordinary();
        }
        let in_layout = || {
            let mut decoded = Document::parse(text)?;
            let given = forms.decode(&mut decoded)?;
            // Parsing it anew leaves one value for a name that the bytes had twice.
            let plain = decoded.to_text();
            store(&Document::parse(&plain)?, &|| plain.clone(), given)
        };
        if self.catalog.tags(document).schema_name(self.catalog.settings()).is_some() {
            return ordinary().or_else(|error| in_layout().map_err(|_| error));
        }
        match forms.layouts.is_empty() {
            // Its layout may be about to be written, as when a whole bucket is imported.
            true => Ok(Admitted { against: self.validate(document)?, stored: as_given() }),
            false => in_layout(),
        }
    }
}

impl Bucket {
    /// What writing `text` under `key` needs to know. In a bucket without compact forms that is
    /// only the snapshot.
    pub(crate) async fn before_write(
        &self,
        key: &str,
        text: &[u8],
    ) -> Result<(Arc<Snapshot>, Replaced)> {
        let snapshot = self.snapshot_for_writing(may_be_compact(text)).await?;
        let Storage { forms, targets, .. } = &snapshot.storage;
        let is_bytes = targets.schemas.values().any(|target| target.form == Form::Bytes);
        let mut replaced = Replaced::default();
        if forms.layouts.iter().any(|layout| !layout.is_derived() || may_be_compact(text)) {
            replaced.text = self.read(key).await?.map(|stored| stored.text).unwrap_or_default();
        }
        if is_bytes {
            replaced.is_typed = self.store.has_hidden_types(&self.name, &[key]).await? == [true];
        }
        Ok((snapshot, replaced))
    }
}
