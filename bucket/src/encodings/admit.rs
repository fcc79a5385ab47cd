//! The encoding and the types in which a document is written.

use std::sync::Arc;

use docschema_core::compact::{Encoding, may_be_compact, named_layout};
use docschema_core::json::raw::minify;
use docschema_core::json::{self, Document};
use docschema_core::schema::bson::Types;
use docschema_store::Record;

use super::{Storage, StoredDetails};
use crate::stored::Admitted;
use crate::{Bucket, Error, Result, Snapshot};

impl Snapshot {
    /// Checks every document that is written. `document` is `text`, parsed, and `stated` are
    /// the types that its writer gives it. `replaced` is empty unless it takes another's place.
    ///
    /// A writer may give the positional or byte encoding itself. A document that names its schema is
    /// an ordinary one whatever it looks like, unless only the other reading is valid.
    pub(crate) fn admit(
        &self,
        mut document: Document<'_>,
        text: &[u8],
        stated: &Types,
        replaced: &Record,
    ) -> Result<Admitted<'_>> {
        let Storage { encodings, has_types, .. } = &self.storage;
        let mut old =
            (!replaced.text.is_empty()).then(|| Document::parse(&replaced.text).ok()).flatten();
        let previous = old.as_mut().and_then(|old| encodings.decode(old).ok());
        let old_types = match previous {
            Some(_) => self.storage.ordinary_types(&replaced.text, &replaced.types)?,
            None => replaced.types.clone(),
        };
        let settle = |document: &mut Document<'_>, stated: &Types| {
            let carried = old.as_ref().filter(|_| *has_types);
            let mut types =
                carried.map(|old| old_types.after_edit(old, document)).unwrap_or_default();
            types.0.extend(stated.0.clone());
            if *has_types {
                if !types.is_empty() {
                    types.label_listed(document);
                }
                let release = self.catalog.release_for(&self.catalog.tags(document), document);
                if let Some(release) = release.ok().flatten() {
                    let validator = self.catalog.validator(release).map_err(Error::Unresolved)?;
                    let is_settled =
                        |place: &str| Types::is_of_key(place) || stated.at(place).is_some();
                    validator.choose_types(document, &mut types, is_settled);
                }
            }
            Result::Ok((self.validate(document)?, has_types.then_some(types)))
        };
        let as_given = || minify(json::without_byte_order_mark(text));
        let ordinary = |document: &mut Document<'_>| {
            let (against, types) = settle(document, stated)?;
            let details = StoredDetails { nested: encodings.nested(&replaced.text), types };
            let given = previous.unwrap_or(Encoding::Plain);
            let encoding = self.storage.encoding(document, against, given);
            let record = self.storage.encode(document, as_given, encoding, &details)?.record;
            Result::Ok(Admitted { record, against })
        };
        if named_layout(&document).is_none() || previous == Some(Encoding::Wrapped) {
            return ordinary(&mut document);
        }
        let in_layout = || {
            let mut decoded = Document::parse(text)?;
            let given = encodings.decode(&mut decoded)?;
            // Parsing it anew leaves one value for a name that the bytes had twice.
            let plain = decoded.to_text();
            let mut document = Document::parse(&plain)?;
            let (against, types) =
                settle(&mut document, &self.storage.ordinary_types(text, stated)?)?;
            let details = StoredDetails { nested: encodings.nested(text), types };
            let encoding = self.storage.encoding(&document, against, given);
            let record =
                self.storage.encode(&document, || plain.clone(), encoding, &details)?.record;
            Result::Ok(Admitted { record, against })
        };
        if self.catalog.tags(&document).schema_name(self.catalog.settings()).is_some() {
            return ordinary(&mut document).or_else(|error| in_layout().map_err(|_| error));
        }
        if !encodings.layouts.is_empty() {
            return in_layout();
        }
        // Its layout may be about to be written, as when a whole bucket is imported.
        let (against, types) = settle(&mut document, stated)?;
        let types = types.unwrap_or_default().needed(&document);
        Ok(Admitted { record: Record { text: as_given(), types }, against })
    }
}

impl Bucket {
    /// What writing `text` under `key` needs to know: the snapshot and, where its encoding or its types
    /// matter, the document that is replaced.
    pub(crate) async fn before_write(
        &self,
        key: &str,
        text: &[u8],
    ) -> Result<(Arc<Snapshot>, Record)> {
        let snapshot = self.snapshot_for_writing(may_be_compact(text)).await?;
        let layouts = &snapshot.storage.encodings.layouts;
        let may_name_layout = !layouts.is_empty() && may_be_compact(text);
        let matters = self.store.has_types() || layouts.has_own() || may_name_layout;
        let replaced = if matters { self.read(key).await? } else { None };
        Ok((snapshot, replaced.map(Record::from).unwrap_or_default()))
    }
}
