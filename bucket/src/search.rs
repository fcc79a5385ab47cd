//! Finds and counts the documents that a search asks for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use docschema_api::{ListedDocument, SearchCount, SearchPage, SearchRequest};
use docschema_core::audit::KeyRange;
use docschema_core::json;
use docschema_core::relations::{Broken, BrokenExample, Fault};
use docschema_core::select::{Filter, Matcher, Search, Status};
use docschema_store::{Batch, Entry};
use futures_util::{StreamExt, TryStreamExt};
use xxhash_rust::xxh3::xxh3_64;

use crate::documents::page_size;
use crate::parallel::{self, blocking};
use crate::scan::{self, Results, Selection};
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
        let rest =
            Selection::Ranges(vec![KeyRange { start: after, started: true, end: None }], None);
        let mut parts = self.map_selected(rest, progress, work).await?;
        let (mut page, mut keys, mut bytes) = (SearchPage::default(), Vec::new(), 0);
        'reading: while let Some(((found, last), _)) = parts.try_next().await? {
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
        let everything = Selection::Ranges(self.ranges().await?, None);
        let parts = self.map_selected(everything, progress, work).await?;
        let total = parts.try_fold(0, |total, (more, _)| async move { Ok(total + more) }).await?;
        Ok(SearchCount { total })
    }

    pub(crate) async fn finder(&self, search: Search, progress: &Progress) -> Result<Arc<Finder>> {
        let Search { schema, status, field, .. } = search.clone();
        let matcher =
            blocking(|| Matcher::new(search).map_err(|it| Error::Unusable(it.to_string()))).await?;
        // Only that status is about schemas which the bucket lacks.
        let known = schema.filter(|_| status != Some(Status::UnknownVersion));
        let only = self.filter(Vec::new(), known.into_iter().collect()).await?;
        let faults = match status.and_then(Status::fault) {
            Some(fault) => Some(self.faults(only, fault, field, progress).await?),
            None => None,
        };
        Ok(Arc::new(Finder { matcher, faults }))
    }

    /// Cuts each batch down to the documents that are found.
    pub(crate) async fn found_in(
        &self,
        batches: Results<Batch>,
        finder: Arc<Finder>,
    ) -> Result<Results<Batch>> {
        let (bucket, snapshot) = (self.clone(), self.snapshot().await?);
        let start = move |batch: Batch| {
            let (bucket, snapshot, finder) = (bucket.clone(), snapshot.clone(), finder.clone());
            let work = move |reader: &Reader<'_>| {
                let mut part = Batch::default();
                finder.among(reader, &batch).for_each(|it| part.add(it));
                Ok(part)
            };
            async move { bucket.with_reader(snapshot, work).await }
        };
        Ok(batches.map_ok(start).try_buffered(parallel::width()).boxed())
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
