//! Refuses writes that would leave a reference dangling. Where the store has a lock, a write holds
//! it from its check on, and a deletion waits for such writes.

use std::collections::HashMap;
use std::sync::Arc;

use docschema_core::json::Document;
use docschema_core::validate::MAX_ISSUES;
use docschema_store::{Expect, Lock, Lookup, Sharing};

use super::indexes::places;
use super::{Known, Text, schema_under};
use crate::{Bucket, Error, Progress, Result, Snapshot, scan};

const CANDIDATES_PER_LOOKUP: usize = 100;
const MAX_LISTED_KEYS: usize = 10;

/// A document that others may refer to.
struct Target {
    snapshot: Arc<Snapshot>,
    /// Its key, as they hold it.
    held: String,
    /// Each place where they do, with the references there that lead to it.
    places: Vec<(usize, Vec<usize>)>,
}

/// A document in a layout that is not there yet stays as it is, and so has no schema.
fn opened<'a>(snapshot: &'a Snapshot, stored: &'a [u8]) -> Result<Document<'a>> {
    let mut document = Document::parse(stored)?;
    match snapshot.storage.forms.decode(&mut document) {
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
        let outside =
            held.iter().flatten().map(|(_, key)| key.as_str()).filter(|key| !own.contains_key(key));
        let stored = self.know(snapshot, outside.collect(), Text::Unwanted).await?;
        let complaint = |reference: usize, key: &str| {
            let found = own.get(key).copied().or_else(|| schema_under(&stored, key));
            relations.references()[reference].complaint(key, found)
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

    /// Like [`Bucket::delete`], unless other documents refer to this one.
    pub async fn delete_unreferenced(
        &self,
        key: &str,
        expect: Expect,
        progress: &Progress,
    ) -> Result<()> {
        let Some(target) = self.target(key).await? else {
            return self.delete(key, expect).await;
        };
        let mut mark = self.store.changes(&self.name, None).await?.map(|now| now.mark);
        let mut holders = self.holders(&target, progress).await?;
        if holders.is_empty() {
            // The search can be long, so only what was written during it is read under the lock.
            let _lock = self.store.lock(Sharing::Exclusive).await?;
            while let Some(since) = mark.take().filter(|_| holders.is_empty()) {
                let Some(late) = self.store.changes(&self.name, Some(&since)).await? else { break };
                mark = late.batch.more.then_some(late.mark);
                let keys = scan::data(&late.batch).map(|entry| entry.key).collect();
                holders = self.referring(&target, keys).await?;
            }
            if holders.is_empty() {
                return self.delete(key, expect).await;
            }
        }
        holders.sort();
        holders.dedup();
        holders.truncate(MAX_LISTED_KEYS);
        Err(Error::Referenced { key: key.to_owned(), holders })
    }

    /// `None` if nothing can refer to the document under `key`.
    async fn target(&self, key: &str) -> Result<Option<Target>> {
        if self.snapshot().await?.relations().references().is_empty() {
            return Ok(None);
        }
        let snapshot = self.full_snapshot().await?;
        let known = self.know(&snapshot, vec![key], Text::Unwanted).await?.remove(key);
        let Some(schema) = known.and_then(|it| it.schema) else { return Ok(None) };
        let relations = snapshot.relations();
        let places = places(relations).map(|place| (place, relations.leading_to(place, &schema)));
        let places: Vec<_> = places.filter(|(_, references)| !references.is_empty()).collect();
        let held = self.targets(&[key]).await?.swap_remove(0);
        Ok((!places.is_empty()).then_some(Target { snapshot, held, places }))
    }

    /// The first few other documents that refer to the target, for each of its places.
    async fn holders(&self, target: &Target, progress: &Progress) -> Result<Vec<String>> {
        let Target { snapshot, held, places } = target;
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
        let holds = |known: &Known| {
            let mut held = target.places.iter().flat_map(|(_, references)| known.keys(references));
            held.any(|key| key == target.held) && self.held_as(&known.key) != target.held
        };
        let known = self.know(&target.snapshot, keys, Text::Unwanted).await?;
        Ok(known.into_values().filter(holds).map(|known| known.key).collect())
    }
}
