//! Finds the documents that hold given keys: through the database's index, or else by reading all.

use std::collections::HashMap;
use std::sync::Arc;

use docschema_api::{BucketRelations, JoinIndexState};
use docschema_core::compact::Layout;
use docschema_core::relations::Relations;
use docschema_core::set::SCHEMA_FIELD;
use docschema_store::{Batch, JoinIndex, JoinIndexes, Lookup, Referrer};
use futures_util::TryStreamExt;

use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Progress, Result, Snapshot};

const TARGETS_PER_LOOKUP: usize = 500;

/// `None` for a reference whose place no single path names.
fn index_of(relations: &Relations, reference: usize) -> Option<JoinIndex> {
    let (all, alike) = (relations.references(), relations.alike(reference));
    let own = &all[reference];
    let targets = alike.iter().flat_map(|index| &all[*index].targets);
    let tags = |schema: &str| {
        let covers_rest = relations.catalog().settings().default_schema() == Some(schema);
        let untagged = covers_rest.then(|| (SCHEMA_FIELD.to_owned(), JoinIndex::ABSENT.to_owned()));
        relations.tags_of(schema).into_iter().chain(untagged)
    };
    alike.iter().all(|index| !all[*index].recursive).then(|| JoinIndex {
        label: own.label(),
        path: own.path.clone(),
        parents: targets.flat_map(|target| tags(target)).collect(),
        children: tags(&own.schema).collect(),
        far: alike
            .iter()
            .find_map(|index| relations.far_side(*index))
            .map(|far| all[far].path.clone()),
    })
}

/// A database cannot see the fields of compact documents. A team's own layouts can hold a document
/// of any schema. The other encodings hold only those of schemas that are compacted.
fn may_be_compact(snapshot: &Snapshot, schema: &str) -> bool {
    let (encodings, targets) = (&snapshot.storage.encodings, &snapshot.storage.targets);
    let may_hold = |layout: &Layout| {
        !layout.is_derived()
            || layout.definition.tied_to.as_ref().is_some_and(|tie| tie.schema == schema)
    };
    targets.schemas.contains_key(schema) || encodings.layouts.iter().any(may_hold)
}

/// One reference for each place.
pub(super) fn places(relations: &Relations) -> impl Iterator<Item = usize> {
    (0..relations.references().len()).filter(|index| relations.alike(*index)[0] == *index)
}

impl Bucket {
    /// The database's indexes and what it would hold for a reference, if it can serve that one.
    fn indexable(
        &self,
        snapshot: &Snapshot,
        reference: usize,
    ) -> Option<(&dyn JoinIndexes, JoinIndex, String)> {
        let holder = &snapshot.relations().references()[reference].schema;
        let indexes = self.store.join_indexes().filter(|_| !may_be_compact(snapshot, holder));
        let (indexes, index) = (indexes?, index_of(snapshot.relations(), reference)?);
        let definition = indexes.definition(&self.name, &index)?;
        Some((indexes, index, definition))
    }

    pub(super) async fn installed(
        &self,
        snapshot: &Snapshot,
        reference: usize,
    ) -> Result<Option<JoinIndex>> {
        let Some((indexes, index, _)) = self.indexable(snapshot, reference) else {
            return Ok(None);
        };
        Ok(indexes.holds(&self.name, &index).await?.then_some(index))
    }

    pub(super) async fn index_states(&self, snapshot: &Snapshot) -> Result<Vec<JoinIndexState>> {
        let (relations, mut indexes) = (snapshot.relations(), Vec::new());
        for reference in places(relations).collect::<Vec<_>>() {
            indexes.push(JoinIndexState {
                reference: relations.references()[reference].label(),
                installed: self.installed(snapshot, reference).await?.is_some(),
                definition: self.indexable(snapshot, reference).map(|(.., definition)| definition),
            });
        }
        Ok(indexes)
    }

    /// Installs an index for every reference, and removes those that no reference needs any more.
    pub async fn install_join_indexes(&self, progress: &Progress) -> Result<BucketRelations> {
        let snapshot = self.full_snapshot().await?;
        let wanted =
            places(snapshot.relations()).filter_map(|it| Some(self.indexable(&snapshot, it)?.1));
        let wanted: Vec<_> = wanted.collect();
        if let Some(indexes) = self.store.join_indexes() {
            progress.begin(wanted.len() as u64);
            for index in &wanted {
                progress.advance(1)?;
                indexes.install(&self.name, index).await?;
            }
            indexes.remove_except(&self.name, &wanted).await?;
        }
        self.relations().await
    }

    pub async fn remove_join_indexes(&self) -> Result<BucketRelations> {
        if let Some(indexes) = self.store.join_indexes() {
            indexes.remove_except(&self.name, &[]).await?;
        }
        self.relations().await
    }

    /// Candidates, in the order and number that [`JoinIndexes::referrers`] promises.
    pub(super) async fn referrers(
        &self,
        snapshot: &Arc<Snapshot>,
        references: &[usize],
        index: Option<&JoinIndex>,
        lookup: Lookup<'_>,
        progress: &Progress,
    ) -> Result<Vec<Referrer>> {
        let (Some(indexes), Some(index)) = (self.store.join_indexes(), index) else {
            return self.scan_for_referrers(snapshot, references, lookup, progress).await;
        };
        let mut found = Vec::new();
        for (run, targets) in lookup.targets.chunks(TARGETS_PER_LOOKUP).enumerate() {
            let Some(limit) = lookup.limit.checked_sub(found.len()).filter(|left| *left > 0) else {
                break;
            };
            let part =
                indexes.referrers(&self.name, index, Lookup { targets, limit, ..lookup }).await?;
            found.extend(
                part.into_iter().map(|(position, key)| (run * TARGETS_PER_LOOKUP + position, key)),
            );
        }
        Ok(found)
    }

    async fn scan_for_referrers(
        &self,
        snapshot: &Arc<Snapshot>,
        references: &[usize],
        Lookup { targets, after, limit }: Lookup<'_>,
        progress: &Progress,
    ) -> Result<Vec<Referrer>> {
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let positions: HashMap<String, usize, ahash::RandomState> =
            targets.iter().cloned().zip(0..).collect();
        let (shared, references) = (snapshot.clone(), references.to_vec());
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let mut found = Vec::new();
            for entry in scan::data(batch) {
                let Ok(document) = reader.open(entry.text) else { continue };
                let Some(role) =
                    shared.relations().role_for(&shared.catalog.tags(&document), &document)
                else {
                    continue;
                };
                let links = role
                    .links(&document)
                    .into_iter()
                    .filter(|it| references.contains(&it.reference));
                let mut held: Vec<_> = links.filter_map(|link| positions.get(&*link.key)).collect();
                held.sort_unstable();
                held.dedup();
                found.extend(held.into_iter().map(|position| (*position, entry.key.to_owned())));
            }
            Ok(found)
        };
        let rest = Selection::After(after.map(str::to_owned), None);
        let mut parts = self.scan(rest, progress).await?.map(work);
        // Keys come in order, which a stable sort keeps.
        let keep_first = |found: &mut Vec<Referrer>| {
            found.sort_by_key(|(position, _)| *position);
            found.truncate(limit);
        };
        let mut found = Vec::new();
        while let Some(part) = parts.try_next().await? {
            found.extend(part);
            if targets.len() == 1 && found.len() >= limit {
                break;
            } else if found.len() > 2 * limit {
                keep_first(&mut found);
            }
        }
        keep_first(&mut found);
        Ok(found)
    }
}
