//! Measures fan-out and document sizes, for advice on each relation.

use std::collections::HashMap;
use std::sync::Arc;

use docschema_core::relations::{Advice, Measures, target_hash};
use docschema_store::Batch;
use futures_util::TryStreamExt;

use super::spill::{BINS, Record, Spill};
use crate::parallel::blocking;
use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Progress, Result};

impl Bucket {
    pub async fn advise(&self, progress: &Progress) -> Result<Vec<Advice>> {
        let snapshot = self.snapshot().await?;
        let embedded = Arc::new(snapshot.relations().embedded());
        let (shared, lists) = (snapshot.clone(), embedded.clone());
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let (relations, mut measures, mut links) =
                (shared.relations(), Measures::default(), Vec::new());
            for entry in scan::data(batch) {
                let Ok(document) = reader.open(entry.text) else { continue };
                let Some(role) = relations.role_for(&shared.catalog.tags(&document), &document)
                else {
                    continue;
                };
                for link in measures.add(role, &lists, &document, entry.text.len()) {
                    let hash = target_hash("", &link.key);
                    Record { hash, reference: link.reference, holder: &[], key: &[] }
                        .write(&mut links);
                }
            }
            Ok((measures, links))
        };
        let (mut measures, mut spill) = (Measures::default(), Spill::default());
        let mut parts = self.scan(Selection::IN_ORDER, progress).await?.map(work);
        while let Some((part, links)) = parts.try_next().await? {
            measures.merge(part);
            spill.append(&links)?;
        }
        blocking(move || {
            for bin in 0..BINS {
                let mut counts = HashMap::<_, u64, ahash::RandomState>::default();
                spill.read(bin, |it| *counts.entry((it.reference, it.hash)).or_default() += 1)?;
                for ((reference, _), count) in counts {
                    measures.referred.entry(reference).or_default().add(count);
                }
            }
            Ok(snapshot.relations().advice(&embedded, &measures))
        })
        .await
    }
}
