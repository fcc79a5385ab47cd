//! Refuses writes that would leave a reference dangling. Where the store has a lock, a write holds
//! it from its check on, and a deletion waits for such writes.

use std::collections::HashMap;
use std::sync::Arc;

use docschema_core::json::Document;
use docschema_core::validate::MAX_ISSUES;
use docschema_store::{Expect, Lock, Lookup, Sharing};

use super::indexes::places;
use super::{Loaded, Text};
use crate::{Bucket, Error, Progress, Result, Snapshot, scan};

const CANDIDATES_PER_LOOKUP: usize = 100;
const MAX_LISTED_KEYS: usize = 10;

/// A document, as the documents of one bucket may refer to it.
struct Target {
    /// The bucket that they are in.
    bucket: Bucket,
    snapshot: Arc<Snapshot>,
    /// Whether the document is in that bucket too.
    is_near: bool,
    /// Its key, as they hold it.
    held: String,
    /// Each place where they do, with the references there that lead to it.
    places: Vec<(usize, Vec<usize>)>,
}

/// A document in a layout that is not there yet stays as it is, and so has no schema.
fn opened<'a>(snapshot: &'a Snapshot, stored: &'a [u8]) -> Result<Document<'a>> {
    let mut document = Document::parse(stored)?;
    match snapshot.storage.encodings.decode(&mut document) {
        Ok(_) => Ok(document),
        Err(_) => Ok(Document::parse(stored)?),
    }
}

impl Bucket {
    /// Takes keys and stored texts about to be written, which may refer to each other. The lock
    /// is to be kept until they are.
    pub(crate) async fn require_targets(
        &self,
        snapshot: &Arc<Snapshot>,
        documents: &[(&str, &[u8])],
    ) -> Result<Lock> {
        let (catalog, relations) = (&snapshot.catalog, snapshot.relations());
        if relations.references().is_empty() {
            return Ok(Lock::default());
        }
        let (mut own, mut held) = (HashMap::new(), Vec::new());
        for (key, text) in documents {
            let document = opened(snapshot, text)?;
            let role = relations.role_for(&catalog.tags(&document), &document);
            own.insert(self.held_as(key), role.map(|role| &*role.schema));
            let links = role.map(|role| role.links(&document)).unwrap_or_default();
            held.push(
                links.iter().map(|link| (link.reference, link.key.to_string())).collect::<Vec<_>>(),
            );
        }
        if held.iter().all(Vec::is_empty) {
            return Ok(Lock::default());
        }
        let lock = self.store.lock(Sharing::Shared).await?;
        let is_written_too = |reference: usize, key: &str| {
            own.get(key).is_some_and(|it| relations.reaches(reference, &self.name, &self.name, *it))
        };
        let links = held.iter().flatten().map(|(reference, key)| (*reference, key.as_str()));
        let outside: Vec<_> = links.filter(|(at, key)| !is_written_too(*at, key)).collect();
        let stored = self.follow(snapshot, outside, Text::Unwanted).await?;
        let complaint = |index: usize, key: &str| {
            let reference = &relations.references()[index];
            let is_near = || reference.targets.iter().all(|it| relations.far(it).is_none());
            let replacing = own.get(key).copied().filter(|_| is_near());
            let found = replacing.or_else(|| stored.schema_under(reference, key));
            reference.complaint(key, found).filter(|_| !is_written_too(index, key))
        };
        let is_broken = |links: &Vec<(usize, String)>| {
            links.iter().any(|(at, key)| complaint(*at, key).is_some())
        };
        let Some((key, text)) = held.iter().position(is_broken).map(|index| documents[index])
        else {
            return Ok(lock);
        };

        let document = opened(snapshot, text)?;
        let links = relations
            .role_for(&catalog.tags(&document), &document)
            .into_iter()
            .flat_map(|role| role.links(&document));
        let issues = links
            .filter_map(|link| Some(link.issue(&document, complaint(link.reference, &link.key)?)));
        Err(Error::Dangling { key: key.to_owned(), issues: issues.take(MAX_ISSUES).collect() })
    }

    /// Deletes a document, unless others refer to it.
    pub async fn delete(&self, key: &str, expect: Expect, progress: &Progress) -> Result<()> {
        let targets = self.as_target(key).await?;
        if targets.is_empty() {
            return self.force_delete(key, expect).await;
        }
        let refuse = |target: &Target, mut holders: Vec<String>| {
            holders.sort();
            holders.dedup();
            holders.truncate(MAX_LISTED_KEYS);
            if !target.bucket.is_readable() {
                holders = vec!["one in a bucket that the token may not read".to_owned()];
            } else if !target.is_near {
                holders.iter_mut().for_each(|it| *it = format!("{it} in {}", target.bucket.name));
            }
            Err(Error::Referenced { key: key.to_owned(), holders })
        };
        let mut marks = Vec::new();
        for target in &targets {
            marks.push(self.store.changes(&target.bucket.name, None).await?.map(|now| now.mark));
            let holders = target.bucket.holders(target, progress).await?;
            if !holders.is_empty() {
                return refuse(target, holders);
            }
        }
        // The search can be long, so only what was written during it is read under the lock.
        let _lock = self.store.lock(Sharing::Exclusive).await?;
        for (target, mut mark) in targets.iter().zip(marks) {
            while let Some(since) = mark.take()
                && let Some(late) = self.store.changes(&target.bucket.name, Some(&since)).await?
            {
                mark = late.batch.more.then_some(late.mark);
                let keys = scan::data(&late.batch).map(|entry| entry.key).collect();
                let holders = target.bucket.referring(target, keys).await?;
                if !holders.is_empty() {
                    return refuse(target, holders);
                }
            }
        }
        self.force_delete(key, expect).await
    }

    /// One for each bucket that can refer to the document under `key`.
    async fn as_target(&self, key: &str) -> Result<Vec<Target>> {
        let mut holders = self.referring_buckets().await?;
        if holders.is_empty() && self.snapshot().await?.relations().references().is_empty() {
            return Ok(Vec::new());
        }
        let own = self.full_snapshot().await?;
        let Some(loaded) = self.load_keys(&own, vec![key], Text::Unwanted).await?.remove(key)
        else {
            return Ok(Vec::new());
        };
        let held = self.targets(&[key]).await?.swap_remove(0);
        holders.insert(0, (self.clone(), own));
        let target = |(bucket, snapshot): (Self, Arc<Snapshot>)| {
            let (relations, schema) = (snapshot.relations(), loaded.schema.as_deref());
            let leading = |place| {
                let mut alike = relations.alike(place);
                alike.retain(|it| relations.reaches(*it, &bucket.name, &self.name, schema));
                (!alike.is_empty()).then_some((place, alike))
            };
            let places: Vec<_> = places(relations).filter_map(leading).collect();
            let (is_near, held) = (bucket.name == self.name, held.clone());
            (!places.is_empty()).then_some(Target { bucket, snapshot, is_near, held, places })
        };
        Ok(holders.into_iter().filter_map(target).collect())
    }

    /// The first few other documents that refer to the target, for each of its places.
    async fn holders(&self, target: &Target, progress: &Progress) -> Result<Vec<String>> {
        let Target { snapshot, held, places, .. } = target;
        // One scan serves all the references that have no index.
        let (mut searches, mut unindexed) = (Vec::new(), Vec::new());
        for (place, references) in places {
            match self.installed(snapshot, *place).await? {
                Some(index) => searches.push((references, Some(index))),
                None => unindexed.extend(references),
            }
        }
        searches.extend((!unindexed.is_empty()).then_some((&unindexed, None)));

        let (targets, mut holders) = (std::slice::from_ref(held), Vec::new());
        for (references, index) in searches {
            let (mut after, enough) = (None::<String>, holders.len() + MAX_LISTED_KEYS);
            while holders.len() < enough {
                let lookup =
                    Lookup { targets, after: after.as_deref(), limit: CANDIDATES_PER_LOOKUP };
                let found =
                    self.referrers(snapshot, references, index.as_ref(), lookup, progress).await?;
                let keys = found.iter().map(|(_, key)| key.as_str()).collect();
                holders.extend(self.referring(target, keys).await?);
                let Some((_, last)) = found.get(CANDIDATES_PER_LOOKUP - 1) else { break };
                after = Some(last.clone());
            }
        }
        Ok(holders)
    }

    /// Those of `keys` whose documents refer to the target, and are not the target.
    async fn referring(&self, target: &Target, keys: Vec<&str>) -> Result<Vec<String>> {
        let holds = |loaded: &Loaded| {
            let mut held = target.places.iter().flat_map(|(_, references)| loaded.keys(references));
            let is_itself = target.is_near && self.held_as(&loaded.key) == target.held;
            held.any(|key| key == target.held) && !is_itself
        };
        let loaded = self.load_keys(&target.snapshot, keys, Text::Unwanted).await?;
        Ok(loaded.into_values().filter(holds).map(|loaded| loaded.key).collect())
    }
}
