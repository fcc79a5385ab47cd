//! Reads the documents of some layouts, and reads older versions as the newest.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeInclusive};

use docschema_api::ReadOptions;
use docschema_core::compact::{Encoding, FormError, LayoutId};
use docschema_core::json::Document;
use docschema_core::migrate::Subject;
use docschema_core::set::keys;
use docschema_store::{Batch, Entry, Scan, Stored};
use futures_util::{StreamExt, stream};

use crate::migrations::Upgrader;
use crate::scan::{self, Results};
use crate::stored::Reader;
use crate::{Bucket, Error, Result};

const KEYS_PER_READ: usize = 1000;

#[derive(Clone)]
struct LayoutRange {
    name: String,
    versions: RangeInclusive<u32>,
}

impl LayoutRange {
    /// `triangle`, `triangle/v2` or `triangle/v2..v10`, where either end may be left out.
    fn parse(text: &str) -> Self {
        let bounded = text.rsplit_once('/').and_then(|(name, range)| {
            let (first, last) = range.split_once("..").unwrap_or((range, range));
            let end = |text: &str, open| match text {
                "" => Some(open),
                _ => text.strip_prefix('v')?.parse().ok(),
            };
            Some((name, end(first, 0)?..=end(last, u32::MAX)?))
        });
        let (name, versions) = bounded.unwrap_or((text, 0..=u32::MAX));
        Self { name: name.to_owned(), versions }
    }

    fn holds(&self, id: &LayoutId) -> bool {
        id.name == self.name && self.versions.contains(&id.version)
    }
}

/// What to make of stored documents before they are read as usual.
pub(crate) struct View {
    /// With the versions of it that exist.
    layout: Option<(LayoutRange, Vec<u32>)>,
    upgraders: Option<BTreeMap<Subject, Upgrader>>,
}

impl View {
    /// `None` when that is `batch` as it is. Upgraded documents are in the plain form.
    pub fn apply(&self, reader: &Reader<'_>, batch: &Batch) -> Result<Option<Batch>> {
        if self.layout.is_none() && self.upgraders.is_none() {
            return Ok(None);
        }
        let mut seen = Batch::default();
        for entry in scan::data(batch) {
            self.add(reader, entry, &mut seen).map_err(|error| {
                Error::Unusable(format!("the document {:?} cannot be read so: {error}", entry.key))
            })?;
        }
        Ok(Some(seen))
    }

    fn add(&self, reader: &Reader<'_>, entry: Entry<'_>, seen: &mut Batch) -> Result<()> {
        if let Some((range, _)) = &self.layout {
            let stored = Document::parse(entry.text)?;
            let id = stored.text("datatype").and_then(|id| id.parse().ok());
            if !id.is_some_and(|id| range.holds(&id)) {
                return Ok(());
            }
        }
        let (document, encoding) = reader.decode(entry.text)?;
        if self.layout.is_some() && encoding.layout().is_none() {
            return Ok(());
        }
        let upgraded = match self.upgrader(reader, &document, encoding) {
            Some(upgrader) => upgrader.upgrade(reader.snapshot, &document, encoding)?,
            None => None,
        };
        let Some(upgraded) = upgraded else {
            seen.push(entry.key, entry.revision, entry.text);
            return Ok(());
        };
        let forms = &reader.snapshot.storage.forms;
        let wrapped = forms.encode(&Document::parse(&upgraded)?, Encoding::Plain)?;
        seen.push(entry.key, entry.revision, &wrapped.unwrap_or(upgraded));
        Ok(())
    }

    /// A team's own layout has its own versions, which come first if it has migrations.
    fn upgrader(
        &self,
        reader: &Reader<'_>,
        document: &Document<'_>,
        encoding: Encoding<'_>,
    ) -> Option<&Upgrader> {
        let (upgraders, tags) = (self.upgraders.as_ref()?, reader.catalog.tags(document));
        let schema = tags.schema_name(reader.catalog.settings());
        let schema = schema.and_then(|name| upgraders.get(&Subject::Schema(name.to_owned())));
        let layout =
            encoding.layout().and_then(|it| upgraders.get(&Subject::Layout(it.id.name.clone())));
        layout.filter(|layout| layout.has_migrations || schema.is_none()).or(schema)
    }
}

impl Bucket {
    pub(crate) async fn view(&self, layout: Option<&str>, upgrade: bool) -> Result<View> {
        let mut view = View { layout: None, upgraders: None };
        if let Some(text) = layout {
            let (range, snapshot) = (LayoutRange::parse(text), self.full_snapshot().await?);
            let known = snapshot.storage.forms.layouts.all().into_keys();
            let versions = Vec::from_iter(known.filter(|id| range.holds(id)).map(|id| id.version));
            if versions.is_empty() {
                return Err(FormError::UnknownLayout(text.to_owned()).into());
            }
            view.layout = Some((range, versions));
        }
        if upgrade {
            view.upgraders = Some(self.upgraders().await?);
        }
        Ok(view)
    }

    /// The batches that may hold the view's documents, in key order. Where the database can index
    /// documents by layout, only those are read.
    pub(crate) fn viewed_batches(&self, view: &View, after: Option<String>) -> Results<Batch> {
        let (bucket, layout) = (self.clone(), view.layout.clone());
        let next = move |after: Option<Option<String>>| {
            let (bucket, layout) = (bucket.clone(), layout.clone());
            async move {
                let Some(after) = after else { return Ok(None) };
                let (store, name) = (&bucket.store, &bucket.name);
                if let Some((range, versions)) = &layout
                    && let Some(keys) = store
                        .keys_in_layout(
                            name,
                            &range.name,
                            versions,
                            after.as_deref(),
                            KEYS_PER_READ,
                        )
                        .await?
                {
                    let batch =
                        bucket.fetch(&Vec::from_iter(keys.iter().map(String::as_str))).await?;
                    let rest = keys.get(KEYS_PER_READ - 1).cloned().map(Some);
                    return Ok(Some((batch, rest)));
                }
                let start = after.map_or(Bound::Unbounded, Bound::Excluded);
                let batch = store.scan(name, &Scan { start, ..Scan::ALL }).await?;
                let last = batch.iter().next_back().filter(|_| batch.more);
                let rest = last.map(|last| Some(last.key.to_owned()));
                Ok(Some((batch, rest)))
            }
        };
        stream::try_unfold(Some(after), next).boxed()
    }

    /// Like [`Bucket::document`].
    pub async fn document_as(&self, key: &str, options: ReadOptions) -> Result<Stored> {
        let ReadOptions { raw, upgrade } = options;
        if raw && upgrade {
            return Err(Error::Unusable("a document is read either raw or upgraded".to_owned()));
        }
        if !(raw || upgrade) || keys::is_reserved(key) {
            return self.document(key).await;
        }
        let stored = self.read(key).await?.ok_or_else(|| Error::NoDocument(key.to_owned()))?;
        if raw {
            return Ok(stored);
        }
        let (view, mut batch) = (self.view(None, true).await?, Batch::default());
        batch.push(key, &stored.revision, &stored.text);
        let upgraded = move |reader: &Reader<'_>| {
            let seen = view.apply(reader, &batch)?;
            let text = seen.iter().flat_map(Batch::iter).next().map_or(&*stored.text, |it| it.text);
            Ok(Stored { revision: stored.revision.clone(), text: reader.plain(text)?.into_owned() })
        };
        self.with_reader(self.snapshot().await?, upgraded).await
    }
}
