//! Refuses writes that would leave a reference dangling. A check and its write are no transaction.

use std::collections::HashMap;
use std::sync::Arc;

use docschema_core::json::Document;
use docschema_core::validate::MAX_ISSUES;
use docschema_store::{Expect, Lookup};

use super::indexes::places;
use super::{Text, schema_under};
use crate::{Bucket, Error, Progress, Result, Snapshot};

const CANDIDATES_PER_LOOKUP: usize = 100;
const MAX_LISTED_KEYS: usize = 10;

/// A document in a layout that is not there yet stays as it is, and so has no schema.
fn opened<'a>(snapshot: &'a Snapshot, stored: &'a [u8]) -> Result<Document<'a>> {
    let mut document = Document::parse(stored)?;
    match snapshot.storage.forms.decode(&mut document) {
        Ok(_) => Ok(document),
        Err(_) => Ok(Document::parse(stored)?),
    }
}

impl Bucket {
    /// Takes keys and stored texts about to be written, which may refer to each other.
    pub(crate) async fn require_targets(
        &self,
        snapshot: &Arc<Snapshot>,
        documents: &[(&str, &[u8])],
    ) -> Result<()> {
        let (catalog, relations) = (&snapshot.catalog, snapshot.relations());
        if relations.references().is_empty() {
            return Ok(());
        }
        let (mut own, mut held) = (HashMap::new(), Vec::new());
        for (key, text) in documents {
            let document = opened(snapshot, text)?;
            let role = relations.role(&catalog.tags(&document));
            own.insert(self.held_as(key), role.map(|role| &*role.schema));
            let links = role.map(|role| role.links(&document)).unwrap_or_default();
            held.push(
                links.iter().map(|link| (link.reference, link.key.to_string())).collect::<Vec<_>>(),
            );
        }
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
            return Ok(());
        };

        let document = opened(snapshot, text)?;
        let links = relations
            .role(&catalog.tags(&document))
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
        let holders = match self.snapshot().await?.relations().references().is_empty() {
            true => Vec::new(),
            false => self.holders(&self.full_snapshot().await?, key, progress).await?,
        };
        match holders.is_empty() {
            true => self.delete(key, expect).await,
            false => Err(Error::Referenced { key: key.to_owned(), holders }),
        }
    }

    /// The first few other documents that refer to `key`.
    async fn holders(
        &self,
        snapshot: &Arc<Snapshot>,
        key: &str,
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let relations = snapshot.relations();
        let Some(schema) = self
            .know(snapshot, vec![key], Text::Unwanted)
            .await?
            .remove(key)
            .and_then(|it| it.schema)
        else {
            return Ok(Vec::new());
        };
        // One scan serves all the references that have no index.
        let (mut searches, mut unindexed) = (Vec::new(), Vec::new());
        for place in places(relations).collect::<Vec<_>>() {
            let references = relations.leading_to(place, &schema);
            if !references.is_empty() {
                match self.installed(snapshot, place).await? {
                    Some(index) => searches.push((references, Some(index))),
                    None => unindexed.extend(references),
                }
            }
        }
        searches.extend((!unindexed.is_empty()).then_some((unindexed, None)));

        let targets = self.targets(&[key]).await?;
        for (references, index) in searches {
            let mut after: Option<String> = None;
            loop {
                let lookup = Lookup {
                    targets: &targets,
                    after: after.as_deref(),
                    limit: CANDIDATES_PER_LOOKUP,
                };
                let found =
                    self.referrers(snapshot, &references, index.as_ref(), lookup, progress).await?;
                let keys: Vec<_> = found.iter().map(|(_, key)| key.as_str()).collect();
                let known = self.know(snapshot, keys.clone(), Text::Unwanted).await?;
                let refers = |holder: &&str| {
                    let holds = known
                        .get(*holder)
                        .is_some_and(|it| it.keys(&references).any(|own| own == targets[0]));
                    holds && self.held_as(holder) != targets[0]
                };
                let holders: Vec<_> = keys
                    .iter()
                    .copied()
                    .filter(refers)
                    .take(MAX_LISTED_KEYS)
                    .map(str::to_owned)
                    .collect();
                if !holders.is_empty() {
                    return Ok(holders);
                }
                let Some(last) = keys.get(CANDIDATES_PER_LOOKUP - 1) else { break };
                after = Some((*last).to_owned());
            }
        }
        Ok(Vec::new())
    }
}
