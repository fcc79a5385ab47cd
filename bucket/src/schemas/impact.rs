//! Tries a bucket's documents on a draft.

use std::sync::Arc;

use docschema_core::audit::{Detail, Failing};
use docschema_core::evolution::{Impacts, Probe, Probed, Review};
use docschema_store::Batch;
use futures_util::TryStreamExt;

use crate::scan::{self, Results, Selection};
use crate::schemas::publish::plan;
use crate::stored::Reader;
use crate::{Bucket, Draft, Error, Progress, Result};

impl Bucket {
    /// What publishing would do, with the impact on the stored documents.
    pub async fn review_impact(&self, draft: &Draft, progress: &Progress) -> Result<Review> {
        let plan = plan(&*self.snapshot().await?, draft).await?;
        Ok(plan.review(Some(&self.impacts(plan.probe(), progress).await?)))
    }

    /// Every document that is valid today and that the draft would reject, in key order.
    pub async fn affected(
        &self,
        draft: &Draft,
        progress: &Progress,
    ) -> Result<Results<Vec<Failing>>> {
        let snapshot = self.snapshot().await?;
        snapshot.catalog.latest(&draft.name).map_err(Error::NoSchema)?;
        let probe = plan(&snapshot, draft).await?.probe();
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            Ok(run(&probe, reader, batch, Detail::Documents).affected)
        };
        Ok(self.scan(Selection::IN_ORDER, progress).await?.map(work))
    }

    pub(crate) async fn impacts(&self, probe: Probe, progress: &Progress) -> Result<Impacts> {
        let mut impacts = probe.run([], Detail::Counts).impacts;
        let probe = Arc::new(probe);
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            Ok(run(&probe, reader, batch, Detail::Counts).impacts)
        };
        let mut mark = self.store.changes(&self.name, None).await?.map(|now| now.mark);

        let mut found = self.scan(Selection::ALL, progress).await?.map(work.clone());
        while let Some(part) = found.try_next().await? {
            impacts.values_mut().zip(part.into_values()).for_each(|(all, part)| all.merge(part));
        }

        // A document written behind the scan was missed, so those written since are tried too.
        while let Some(since) = mark.take() {
            progress.check_cancelled()?;
            let Some(late) = self.store.changes(&self.name, Some(&since)).await? else { break };
            mark = late.batch.more.then_some(late.mark);
            let (snapshot, work) = (self.snapshot().await?, work.clone());
            let part = self.with_reader(snapshot, move |reader| work(reader, &late.batch)).await?;
            impacts.values_mut().zip(part.into_values()).for_each(|(all, part)| all.recheck(part));
        }
        Ok(impacts)
    }
}

/// What cannot be read is valid under no version, so no draft can break it.
fn run(probe: &Probe, reader: &Reader<'_>, batch: &Batch, detail: Detail) -> Probed {
    let open = scan::data(batch).filter_map(|it| Some((it.key, reader.open_typed(it).ok()?)));
    probe.run(open, detail)
}
