//! Finds and counts the documents that a search asks for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use docschema_api::{ListedDocument, SearchCount, SearchPage, SearchRequest};
use docschema_core::json;
use docschema_core::relations::{Broken, BrokenExample, Fault};
use docschema_core::select::{Filter, Matcher, Search, Status};
use docschema_store::{Batch, Entry};
use futures_util::TryStreamExt;
use xxhash_rust::xxh3::xxh3_64;

use crate::documents::page_size;
use crate::parallel::blocking;
use crate::scan::{self, Selection};
use crate::stored::{MAX_DOCUMENT_BYTES, Reader};
use crate::{Bucket, Error, Progress, Result};

/// A page comes back short after this long, so that its first documents can be shown.
const PAGE_TIME: Duration = Duration::from_millis(200);
const MAX_BROKEN_KEYS: usize = 50;

/// A search that has what it needs to know of the whole bucket.
pub(crate) struct Finder {
    matcher: Matcher,
    /// Present in a search for broken references.
    pub faults: Option<Faults>,
}

#[derive(Default)]
pub(crate) struct Faults {
    /// The hashes of the keys of the documents at fault.
    holders: HashSet<u64>,
    /// For the path of each reference, the first few keys that are no good there.
    pub keys: HashMap<String, BTreeSet<String>>,
}

impl Finder {
    pub fn finds(&self, reader: &Reader<'_>, entry: Entry<'_>) -> bool {
        let Entry { key, text, .. } = entry;
        self.faults.as_ref().is_none_or(|it| it.holders.contains(&xxh3_64(key.as_bytes())))
            && self.matcher.may_hold(key, text)
            && match reader.open_typed(entry) {
                Ok(document) => self.matcher.holds(reader.catalog, key, &document),
                Err(_) => self.matcher.holds_unreadable(key),
            }
    }

    pub fn found_in(&self, reader: &Reader<'_>, batch: &Batch) -> Batch {
        let mut found = Batch::default();
        self.among(reader, batch).for_each(|entry| found.add(entry));
        found
    }

    fn among<'b>(&self, reader: &Reader<'_>, batch: &'b Batch) -> impl Iterator<Item = Entry<'b>> {
        scan::data(batch).filter(move |entry| self.finds(reader, *entry))
    }
}

impl Bucket {
    pub async fn search(&self, request: SearchRequest, progress: &Progress) -> Result<SearchPage> {
        let SearchRequest { search, after, skip, limit } = request;
        let (finder, limit) = (self.finder(search, progress).await?, page_size(limit));
        // Each further request would have to check the references anew.
        let deadline = finder.faults.is_none().then(|| Instant::now() + PAGE_TIME);
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let found = finder.among(reader, batch).map(|it| (it.key.to_owned(), it.text.len()));
            let last = batch.iter().next_back().filter(|_| batch.more);
            Ok((found.collect::<Vec<_>>(), last.map(|entry| entry.key.to_owned())))
        };
        let mut parts = self.scan(Selection::After(after, None), progress).await?.map(work);
        let (mut page, mut keys, mut bytes) = (SearchPage::default(), Vec::new(), 0);
        'reading: while let Some((found, last)) = parts.try_next().await? {
            for (key, size) in found {
                if page.skipped < skip {
                    page.skipped += 1;
                    continue;
                }
                bytes += size;
                keys.push(key);
                if keys.len() == limit || bytes > MAX_DOCUMENT_BYTES {
                    page.next = keys.last().cloned();
                    break 'reading;
                }
            }
            page.next = last;
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                break;
            }
        }
        drop(parts);
        Ok(SearchPage { documents: self.listed(keys).await?, ..page })
    }

    pub async fn count_found(&self, search: Search, progress: &Progress) -> Result<SearchCount> {
        let finder = self.finder(search, progress).await?;
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            Ok(finder.among(reader, batch).count() as u64)
        };
        let parts = self.scan(Selection::ALL, progress).await?.map(work);
        let total = parts.try_fold(0, |total, more| async move { Ok(total + more) }).await?;
        Ok(SearchCount { total })
    }

    pub(crate) async fn finder(&self, search: Search, progress: &Progress) -> Result<Arc<Finder>> {
        let Search { schema, status, field, .. } = search.clone();
        let matcher =
            blocking(|| Matcher::new(search).map_err(|it| Error::InvalidOption(it.to_string())))
                .await?;
        // Only that status is about schemas which the bucket lacks.
        let known = schema.filter(|_| status != Some(Status::UnknownVersion));
        let only = self.filter(Vec::new(), known.into_iter().collect()).await?;
        let faults = match status.and_then(Status::fault) {
            Some(fault) => Some(self.faults(only, fault, field, progress).await?),
            None => None,
        };
        Ok(Arc::new(Finder { matcher, faults }))
    }

    async fn faults(
        &self,
        only: Filter,
        wanted: Fault,
        field: Option<String>,
        progress: &Progress,
    ) -> Result<Faults> {
        let mut found = Faults::default();
        let Some(mut check) = self.reference_check().await? else { return Ok(found) };
        check.add_bucket(only, None, progress).await?;
        let mut parts = check.faults(progress);
        while let Some(part) = parts.try_next().await? {
            for Broken { path, fault, examples, .. } in part {
                if fault != wanted || field.as_ref().is_some_and(|field| *field != path) {
                    continue;
                }
                let keys = found.keys.entry(path).or_default();
                for BrokenExample { key, target, .. } in examples {
                    found.holders.insert(xxh3_64(key.as_bytes()));
                    keys.insert(target);
                    if keys.len() > MAX_BROKEN_KEYS {
                        keys.pop_last();
                    }
                }
            }
        }
        Ok(found)
    }

    /// Those of the documents that still exist, in the order of `keys`.
    async fn listed(&self, keys: Vec<String>) -> Result<Vec<ListedDocument>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let wanted: Vec<&str> = keys.iter().map(String::as_str).collect();
        let batch = self.fetch(&wanted).await?;
        let work = move |reader: &Reader<'_>| {
            let list = |Entry { key, revision, text, .. }: Entry<'_>| {
                let document = reader.plain(text).ok().and_then(|text| json::parse(&text).ok());
                let document = document.unwrap_or_default();
                ListedDocument { key: key.into(), revision: revision.into(), document }
            };
            let mut listed: Vec<_> = batch.iter().map(list).collect();
            listed.sort_by_cached_key(|it| keys.iter().position(|key| *key == it.key));
            Ok(listed)
        };
        self.with_reader(self.snapshot().await?, work).await
    }
}
