//! The form in which a document is written.

use std::sync::Arc;

use docschema_core::compact::{Encoding, may_be_compact, named_layout};
use docschema_core::json::{self, Document};
use docschema_store::Types;

use super::{Encoded, Storage, Unseen};
use crate::stored::{Admitted, minify};
use crate::{Bucket, Result, Snapshot};

/// The stored document that a new one takes the place of.
#[derive(Default)]
pub(crate) struct Replaced {
    text: Vec<u8>,
    types: Option<Types>,
}

impl Replaced {
    /// A document that is given in Extended JSON gets its types as if it were stored already.
    pub fn typed_as(plain: &[u8], extended: &[u8]) -> Result<Self> {
        Ok(Self { text: plain.to_vec(), types: Some(Types::of_extended(&json::parse(extended)?)) })
    }
}

impl Snapshot {
    /// The gate for every document that is written. `document` is `text`, parsed.
    ///
    /// A writer may give the positional or byte form itself. A document that names its schema is
    /// an ordinary one whatever it looks like, unless only the other reading is valid.
    pub(crate) fn admit(
        &self,
        document: &Document<'_>,
        text: &[u8],
        replaced: &Replaced,
    ) -> Result<Admitted<'_>> {
        let Storage { forms, .. } = &self.storage;
        let old = (!replaced.text.is_empty()).then(|| Document::parse(&replaced.text).ok());
        let previous = old.flatten().and_then(|mut old| forms.decode(&mut old).ok());
        let unseen = match previous {
            Some(_) => self.storage.unseen(&replaced.text, replaced.types.as_ref())?,
            None => Unseen::default(),
        };
        let store = |document: &Document<'_>,
                     plain: &dyn Fn() -> Vec<u8>,
                     given: Encoding<'_>,
                     unseen: &Unseen<'_>| {
            let against = self.validate(document)?;
            let encoding = self.storage.encoding(document, against, given);
            let Encoded { text, extended, form } =
                self.storage.encode(document, plain, encoding, unseen)?;
            // The database keeps by itself the types of values that stay in their places.
            let stays = previous == Some(Encoding::new(form, encoding.layout()));
            Result::Ok(Admitted { stored: text, extended: extended.filter(|_| !stays), against })
        };
        let as_given = || minify(json::without_byte_order_mark(text));
        let ordinary = || store(document, &as_given, previous.unwrap_or(Encoding::Plain), &unseen);
        if named_layout(document).is_none() || previous == Some(Encoding::Wrapped) {
            return ordinary();
        }
        let in_layout = || {
            let mut decoded = Document::parse(text)?;
            let given = forms.decode(&mut decoded)?;
            let unseen = Unseen { nested: forms.nested(text), types: unseen.types.clone() };
            // Parsing it anew leaves one value for a name that the bytes had twice.
            let plain = decoded.to_text();
            store(&Document::parse(&plain)?, &|| plain.clone(), given, &unseen)
        };
        if self.catalog.tags(document).schema_name(self.catalog.settings()).is_some() {
            return ordinary().or_else(|error| in_layout().map_err(|_| error));
        }
        match forms.layouts.is_empty() {
            // Its layout may be about to be written, as when a whole bucket is imported.
            true => Ok(Admitted {
                against: self.validate(document)?,
                stored: as_given(),
                extended: None,
            }),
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
        let (layouts, mut replaced) = (&snapshot.storage.forms.layouts, Replaced::default());
        if snapshot.may_hold_compact() {
            let types = self.store.types(&self.name, &[key]).await?;
            replaced.types = types.and_then(|mut each| each.pop());
        }
        let may_name_layout = !layouts.is_empty() && may_be_compact(text);
        if replaced.types.is_some() || layouts.has_own() || may_name_layout {
            replaced.text = self.read(key).await?.map(|stored| stored.text).unwrap_or_default();
        }
        Ok((snapshot, replaced))
    }
}
