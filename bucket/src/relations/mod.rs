//! References between documents: checking them, guarding writes, joining and advising.

mod advice;
mod audit;
mod check;
mod find;
mod follow;
mod guard;
mod indexes;
mod join;
mod listing;
mod referrers;
mod save;
pub(crate) mod spill;

use std::collections::HashMap;
use std::ops::Bound;
use std::sync::Arc;

use docschema_api::{Included, Linked};
use docschema_core::json::{self, Document};
use docschema_core::relations::{Reference, Relations, Role};
use docschema_core::set::keys;
use docschema_store::{Entry, Scan};
use futures_util::TryStreamExt;
use serde_json::value::RawValue;

pub(crate) use audit::ReferenceAudit;
pub(crate) use check::{Notes, Observer, ReferenceCheck};
use follow::Followed;
pub use join::Joining;

use crate::stored::{MAX_DOCUMENT_BYTES, Reader};
use crate::{Bucket, Result, Snapshot, scan};

/// A stored document, with what it means for relations.
#[derive(Clone)]
struct Loaded {
    key: String,
    revision: String,
    schema: Option<Arc<str>>,
    /// Each is a reference's index, and a key.
    links: Vec<(usize, String)>,
    fingerprint: Option<u64>,
    /// Present if it was asked for and can be read.
    text: Option<Box<RawValue>>,
}

/// By the key that was asked for.
type Fetched = HashMap<String, Loaded>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Text {
    Wanted,
    Unwanted,
}

impl Loaded {
    fn new(
        reader: &Reader<'_>,
        entry: Entry<'_>,
        opened: Option<(&Role, &Document<'_>)>,
        text: Text,
    ) -> Self {
        let links = opened.map(|(role, document)| role.links(document)).unwrap_or_default();
        let plain = || json::parse(&reader.plain(entry.text).ok()?).ok();
        Self {
            key: entry.key.to_owned(),
            revision: entry.revision.to_owned(),
            schema: opened.map(|(role, _)| role.schema.clone()),
            fingerprint: opened
                .and_then(|(role, document)| role.fingerprint(entry.key, document, &links)),
            links: links.iter().map(|link| (link.reference, link.key.to_string())).collect(),
            text: (text == Text::Wanted).then(plain).flatten(),
        }
    }

    fn is_of(&self, schema: &str) -> bool {
        self.schema.as_deref() == Some(schema)
    }

    fn suits(&self, reference: &Reference) -> bool {
        self.schema.as_ref().is_some_and(|schema| reference.accepts(schema))
    }

    fn links(&self) -> impl Iterator<Item = (usize, &str)> {
        self.links.iter().map(|(reference, key)| (*reference, key.as_str()))
    }

    /// The keys it holds in any of these references.
    fn keys<'a>(&'a self, references: &'a [usize]) -> impl Iterator<Item = &'a str> {
        self.links.iter().filter(|(own, _)| references.contains(own)).map(|(_, key)| key.as_str())
    }

    /// What its links among `chosen` lead to, by field.
    fn included(
        &self,
        relations: &Relations,
        followed: &Followed,
        chosen: impl Fn(usize) -> bool,
    ) -> Included {
        let mut included = Included::new();
        for (index, key) in self.links.iter().filter(|(index, _)| chosen(*index)) {
            let reference = &relations.references()[*index];
            let found = followed.get(reference, key).filter(|it| it.suits(reference));
            included.entry(reference.path.field()).or_default().push(linked(key, found));
        }
        included
    }
}

fn linked(key: &str, found: Option<&Loaded>) -> Linked {
    let (revision, document) =
        (found.map(|it| it.revision.clone()), found.and_then(|it| it.text.clone()));
    Linked { key: key.to_owned(), revision, document }
}

impl Bucket {
    /// The text that a field has when it refers to the document under `key`.
    fn held_as<'k>(&self, key: &'k str) -> &'k str {
        self.store.join_indexes().map_or(key, |indexes| indexes.held_as(key))
    }

    /// Like [`Bucket::held_as`], but a text that leads to another document is that one's. On
    /// MongoDB, `42` is the `_id` "42" if there is one, and only otherwise the `_id` 42.
    async fn targets(&self, keys: &[&str]) -> Result<Vec<String>> {
        let aliased = keys.iter().map(|key| [*key, self.held_as(key)]).filter(|[a, b]| a != b);
        let aliased: Vec<&str> = aliased.flatten().collect();
        let mut revisions = Vec::new().into_iter();
        if !aliased.is_empty() {
            revisions = self.store.revisions(&self.name, &aliased).await?.into_iter();
        }
        let target = |key: &&str| match self.held_as(key) {
            held if held != *key && revisions.next() == revisions.next() => held.to_owned(),
            _ => (*key).to_owned(),
        };
        Ok(keys.iter().map(target).collect())
    }

    /// Those of the documents that exist and are data, in a few requests.
    async fn load_keys(
        &self,
        snapshot: &Arc<Snapshot>,
        mut keys: Vec<&str>,
        text: Text,
    ) -> Result<Fetched> {
        keys.retain(|key| !key.is_empty() && !keys::is_reserved(key));
        keys.sort_unstable();
        keys.dedup();
        let mut fetched = Fetched::new();
        for keys in keys.chunks(scan::KEYS_PER_GET) {
            let (batch, shared) = (self.fetch(keys).await?, snapshot.clone());
            let work = move |reader: &Reader<'_>| {
                let load_keys = |entry: Entry<'_>| {
                    let document = reader.open(entry.text).ok();
                    let tags =
                        document.as_ref().map(|it| shared.catalog.tags(it)).unwrap_or_default();
                    let opened = (document.as_ref())
                        .and_then(|it| Some((shared.relations().role_for(&tags, it)?, it)));
                    (!tags.deleted)
                        .then(|| (entry.key.to_owned(), Loaded::new(reader, entry, opened, text)))
                };
                Ok(batch.iter().filter_map(load_keys).collect::<Vec<_>>())
            };
            fetched.extend(self.with_reader(snapshot.clone(), work).await?);
        }
        Ok(fetched)
    }

    /// The first documents after a key that are `chosen`, and whether more may follow. With
    /// `schema`, only those that have it.
    async fn documents_of(
        &self,
        snapshot: &Arc<Snapshot>,
        schema: Option<&str>,
        after: Option<String>,
        limit: usize,
        chosen: impl Fn(&Document<'_>) -> bool + Clone + Send + Sync + 'static,
    ) -> Result<(Vec<Loaded>, bool)> {
        let start = after.map_or(Bound::Unbounded, Bound::Excluded);
        let (mut batches, mut found, mut bytes) =
            (self.pages(Scan { start, ..Scan::ALL }), Vec::new(), 0);
        while let Some(batch) = batches.try_next().await? {
            let (shared, chosen) = (snapshot.clone(), chosen.clone());
            let schema = schema.map(str::to_owned);
            let (more, remaining) = (batch.more, limit + 1 - found.len());
            let work = move |reader: &Reader<'_>| {
                let load_keys = |entry: Entry<'_>| {
                    let document = reader.open(entry.text).ok()?;
                    let tags = Some(shared.catalog.tags(&document)).filter(|it| !it.deleted)?;
                    let role = shared.relations().role_for(&tags, &document);
                    let is_of = |schema: &str| role.is_some_and(|role| *role.schema == *schema);
                    let wanted = schema.as_deref().is_none_or(is_of) && chosen(&document);
                    let opened = role.map(|role| (role, &document));
                    wanted.then(|| Loaded::new(reader, entry, opened, Text::Wanted))
                };
                Ok(scan::data(&batch).filter_map(load_keys).take(remaining).collect::<Vec<_>>())
            };
            let part = self.with_reader(snapshot.clone(), work).await?;
            bytes +=
                part.iter().flat_map(|it| &it.text).map(|text| text.get().len()).sum::<usize>();
            found.extend(part);
            if found.len() >= limit || bytes > MAX_DOCUMENT_BYTES {
                let more = more || found.len() > limit;
                found.truncate(limit);
                return Ok((found, more));
            }
        }
        Ok((found, false))
    }
}
