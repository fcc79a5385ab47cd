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

pub(crate) const KEYS_PER_GET: usize = 1000;

/// The results of a scan as they come. Dropping it stops the scan.
pub type Results<T> = BoxStream<'static, Result<T>>;

/// The entries of a batch that are not ours or the database's.
pub(crate) fn data(batch: &Batch) -> impl Iterator<Item = Entry<'_>> {
    batch.iter().filter(|entry| !keys::is_reserved(entry.key))
}

impl Bucket {
    pub(crate) fn batches(&self, scan: Scan) -> Results<Batch> {
        self.paged(scan, |it, scan| async move { Ok(it.store.scan(&it.name, &scan).await?) })
    }

    /// Like [`Bucket::batches`], for those who want only the [`data`].
    pub(crate) fn data_batches(&self, scan: Scan) -> Results<Batch> {
        self.paged(scan, |bucket, scan| async move { bucket.data_batch(scan).await })
    }

    fn paged<F: Future<Output = Result<Batch>> + Send + 'static>(
        &self,
        scan: Scan,
        read: fn(Self, Scan) -> F,
    ) -> Results<Batch> {
        let next = move |(bucket, scan): (Self, Option<Scan>)| async move {
            let Some(scan) = scan else { return Ok(None) };
            let batch = read(bucket.clone(), scan.clone()).await?;
            let rest = scan.rest(&batch);
            Ok(Some((batch, (bucket, rest))))
        };
        stream::try_unfold((self.clone(), Some(scan)), next).boxed()
    }

    /// A batch that ends among reserved keys gets those that follow without their text, as
    /// history and originals can outweigh the data.
    pub(crate) async fn data_batch(&self, scan: Scan) -> Result<Batch> {
        let mut batch = self.store.scan(&self.name, &scan).await?;
        let is_reserved = |entry: &Entry<'_>| keys::is_reserved(entry.key);
        if !scan.keys_only
            && batch.iter().next_back().as_ref().is_some_and(is_reserved)
            && let Some(rest) = scan.rest(&batch)
        {
            let rest = Scan { keys_only: true, limit: Scan::ALL.limit, ..rest };
            for entry in self.store.scan(&self.name, &rest).await?.iter().take_while(is_reserved) {
                batch.push(entry.key, entry.revision, &[]);
            }
        }
        Ok(batch)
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
