//! Reads a whole bucket, or a selection of it, on all cores and in bounded memory.

mod selection;

use std::sync::Arc;

use docschema_core::set::keys;
use docschema_store::{Batch, Entry, Scan};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

pub(crate) use selection::{Read, Selection, Step};

use crate::stored::Reader;
use crate::{Bucket, Progress, Result, parallel};

/// The results of a scan as they come. Dropping it stops the scan.
pub type Results<T> = BoxStream<'static, Result<T>>;

/// The entries of a batch that are not ours or the database's.
pub(crate) fn data(batch: &Batch) -> impl Iterator<Item = Entry<'_>> {
    batch.iter().filter(|entry| !keys::is_reserved(entry.key))
}

impl Bucket {
    pub(crate) fn batches(&self, scan: Scan) -> Results<Batch> {
        let next = |(bucket, scan): (Self, Option<Scan>)| async move {
            let Some(scan) = scan else { return Ok(None) };
            let batch = bucket.store.scan(&bucket.name, &scan).await?;
            let rest = scan.rest(&batch);
            Ok(Some((batch, (bucket, rest))))
        };
        stream::try_unfold((self.clone(), Some(scan)), next).boxed()
    }

    /// Gives every batch of the bucket to `work`. The results come in key order.
    pub(crate) async fn map_batches<T: Send + 'static>(
        &self,
        progress: &Progress,
        work: impl Fn(&Reader<'_>, &Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Results<T>> {
        let results = self.map_selected(Selection::in_order(None), progress, work).await?;
        Ok(results.map_ok(|(found, _)| found).boxed())
    }

    /// Gives the selected batches to `work`. The results for each range come in key order.
    pub(crate) async fn map_selected<T: Send + 'static>(
        &self,
        selection: Selection,
        progress: &Progress,
        work: impl Fn(&Reader<'_>, &Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Results<(T, Option<Step>)>> {
        self.map_reads(self.select(selection, progress).await?, work).await
    }

    pub(crate) async fn map_reads<T: Send + 'static>(
        &self,
        reads: Results<Read>,
        work: impl Fn(&Reader<'_>, &Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Results<(T, Option<Step>)>> {
        let (bucket, snapshot, work) = (self.clone(), self.snapshot().await?, Arc::new(work));
        let start = move |Read { batch, step }| {
            let (bucket, snapshot, work) = (bucket.clone(), snapshot.clone(), work.clone());
            async move {
                let found = bucket.with_reader(snapshot, move |reader| work(reader, &batch));
                Ok((found.await?, step))
            }
        };

        Ok(reads.map_ok(start).try_buffered(parallel::width()).boxed())
    }
}
