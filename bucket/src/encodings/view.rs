//! Reads the documents of some layouts, and reads older versions as the newest.

use docschema_api::ReadOptions;
use docschema_core::compact::{Encoding, EncodingError, LayoutRange, named_layout};
use docschema_core::json::Document;
use docschema_core::select::{Filter, Split};
use docschema_core::set::keys;
use docschema_store::{Batch, Entry, Record, Stored};

use super::StoredDetails;
use crate::migrations::{UpgradeState, Upgrader};
use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Error, Result};

/// What to make of stored documents before they are read as usual.
pub(crate) struct View {
    /// With the versions of it that exist.
    layout: Option<(LayoutRange, Vec<u32>)>,
    upgrader: Option<Upgrader>,
}

impl View {
    /// The documents that may be in it, in key order.
    pub fn selection(&self, after: Option<String>, split: Option<Split>) -> Selection {
        match self.layout.clone().filter(|_| split.is_none()) {
            Some((range, versions)) => Selection::Layout { name: range.name, versions, after },
            None => Selection::After(after, split),
        }
    }

    /// `None` when that is `batch` as it is. Upgraded documents are in the plain encoding. Those that
    /// could not pass `only` may be left out.
    pub fn apply(
        &self,
        reader: &Reader<'_>,
        batch: &Batch,
        only: &Filter,
    ) -> Result<Option<Batch>> {
        if self.layout.is_none() && self.upgrader.is_none() {
            return Ok(None);
        }
        let mut seen = Batch::default();
        for entry in scan::data(batch) {
            self.add(reader, entry, only, &mut seen).map_err(|error| {
                Error::Inconvertible(format!(
                    "the document {:?} cannot be read: {error}",
                    entry.key
                ))
            })?;
        }
        Ok(Some(seen))
    }

    fn add(
        &self,
        reader: &Reader<'_>,
        entry: Entry<'_>,
        only: &Filter,
        seen: &mut Batch,
    ) -> Result<()> {
        if let Some((range, _)) = &self.layout
            && !named_layout(&Document::parse(entry.text)?).is_some_and(|id| range.holds(&id))
        {
            return Ok(());
        }
        let Some((mut document, encoding)) = reader.decode_for(&only.schemas, entry.text)? else {
            return Ok(());
        };
        if self.layout.is_some() && encoding.layout().is_none() {
            return Ok(());
        }
        // A later version of its layout may be tied to another schema.
        let layouts = &reader.snapshot.storage.encodings.layouts;
        let upgraded = self.upgraded(reader, entry, &mut document, encoding);
        let may_pass = || {
            only.is_empty()
                || only.passes(&reader.catalog.tags(&document), reader.catalog.settings())
                || encoding.layout().is_some_and(|own| {
                    only.schemas.iter().any(|schema| layouts.may_hold(&own.id.name, schema))
                })
        };
        match upgraded {
            Err(_) if !may_pass() => {}
            upgraded => match upgraded? {
                Some(Record { text, types }) => {
                    seen.push_typed(entry.key, entry.revision, &text, types)
                }
                None => seen.add(entry),
            },
        }
        Ok(())
    }

    /// `None` for a document that is read as it is.
    fn upgraded(
        &self,
        reader: &Reader<'_>,
        entry: Entry<'_>,
        document: &mut Document<'_>,
        encoding: Encoding<'_>,
    ) -> Result<Option<Record>> {
        let (snapshot, storage) = (reader.snapshot, &reader.snapshot.storage);
        let Some(upgrader) = &self.upgrader else { return Ok(None) };
        let mut details = storage.details(entry, document)?;
        details.label(document);
        let state = upgrader.upgrade_state(snapshot, document, encoding, &details.nested)?;
        let UpgradeState::Outdated(change) = state else { return Ok(None) };
        let plain = upgrader.upgrade(snapshot, document, change.as_ref(), &mut details)?;
        let upgraded = Document::parse(&plain)?;
        let details = StoredDetails { types: details.types, ..StoredDetails::default() };
        Ok(Some(storage.encode(&upgraded, || plain.clone(), Encoding::Plain, &details)?.record))
    }
}

impl Bucket {
    pub(crate) async fn view(&self, layout: Option<&str>, upgrade: bool) -> Result<View> {
        let mut view = View { layout: None, upgrader: None };
        if let Some(text) = layout {
            let (range, snapshot) = (LayoutRange::parse(text), self.full_snapshot().await?);
            let known = snapshot.storage.encodings.layouts.all().into_keys();
            let versions = Vec::from_iter(known.filter(|id| range.holds(id)).map(|id| id.version));
            if range.is_empty() {
                return Err(Error::InvalidOption(format!(
                    "in {text}, give the lower version first"
                )));
            } else if versions.is_empty() {
                return Err(EncodingError::UnknownLayout(text.to_owned()).into());
            }
            view.layout = Some((range, versions));
        }
        if upgrade {
            view.upgrader = Some(self.upgrader().await?);
        }
        Ok(view)
    }

    /// Like [`Bucket::document`].
    pub async fn document_as(&self, key: &str, options: ReadOptions) -> Result<Stored> {
        let ReadOptions { raw, upgrade } = options;
        if raw && upgrade {
            return Err(Error::InvalidOption(
                "a document is read either raw or upgraded".to_owned(),
            ));
        }
        if !(raw || upgrade) || keys::is_reserved(key) {
            return self.document(key).await;
        }
        let stored = self.read(key).await?.ok_or_else(|| Error::NoDocument(key.to_owned()))?;
        if raw {
            return Ok(stored);
        }
        let (view, mut batch) = (self.view(None, true).await?, Batch::default());
        batch.push_typed(key, &stored.revision, &stored.text, stored.types.clone());
        let upgraded = move |reader: &Reader<'_>| {
            let seen = view.apply(reader, &batch, &Filter::default())?;
            let seen = seen.iter().flat_map(Batch::iter).next();
            let (text, types) =
                seen.map_or((&*stored.text, &stored.types), |it| (it.text, it.types));
            let types = reader.snapshot.storage.ordinary_types(text, types)?;
            Ok(Stored {
                revision: stored.revision.clone(),
                text: reader.plain(text)?.into_owned(),
                types,
            })
        };
        self.with_reader(self.snapshot().await?, upgraded).await
    }
}
