//! Reads a whole bucket, or a selection of it, on all cores and in bounded memory.

mod pages;
pub(crate) mod rewrite;
pub(crate) mod sampler;
mod selection;

use std::sync::Arc;

use docschema_core::set::keys;
use docschema_store::{Batch, Entry};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

use selection::Read;
pub(crate) use selection::{Selection, Step};

use crate::stored::Reader;
use crate::{Bucket, Progress, Result, parallel};

pub(crate) const KEYS_PER_GET: usize = 1000;

/// The results of a scan as they come. Dropping it stops the scan.
pub type Results<T> = BoxStream<'static, Result<T>>;

/// The entries of a batch that are not ours or the database's.
pub(crate) fn data(batch: &Batch) -> impl Iterator<Item = Entry<'_>> {
    batch.iter().filter(|entry| !keys::is_reserved(entry.key))
}

/// A scan under way.
pub(crate) struct Scanner {
    bucket: Bucket,
    reads: Results<Read>,
}

impl Bucket {
    /// Starts reading the selected documents. It counts them in `progress`, stops when that is
    /// cancelled, and keeps its place in the [`ScanLimit`](crate::ScanLimit) until it is dropped.
    pub(crate) async fn scan(&self, selection: Selection, progress: &Progress) -> Result<Scanner> {
        let permit = self.scan_limit.acquire().await?;
        progress.begin(self.store.count(&self.name).await?);
        let hold = move |read| {
            let _held = &permit;
            read
        };
        let reads = selection.read(self, progress).await?.map(hold).boxed();
        Ok(Scanner { bucket: self.clone(), reads })
    }
}

impl Scanner {
    /// The documents as they are stored.
    pub fn batches(self) -> Results<Batch> {
        self.reads.map_ok(|read| read.batch).boxed()
    }

    /// Gives each batch to `work`, on all cores. The results for each range come in key order.
    pub fn map<T: Send + 'static>(
        self,
        work: impl Fn(&Reader<'_>, &Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Results<T> {
        self.map_resumable(work).map_ok(|(found, _)| found).boxed()
    }

    /// Like [`Scanner::map`], with how far each result has brought its range.
    pub fn map_resumable<T: Send + 'static>(
        self,
        work: impl Fn(&Reader<'_>, &Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Results<(T, Option<Step>)> {
        let (Self { bucket, reads }, work) = (self, Arc::new(work));
        let results = async move {
            let snapshot = bucket.snapshot().await?;
            let start = move |Read { batch, step }| {
                let (bucket, snapshot, work) = (bucket.clone(), snapshot.clone(), work.clone());
                async move {
                    let found = bucket.with_reader(snapshot, move |reader| work(reader, &batch));
                    Result::Ok((found.await?, step))
                }
            };
            Result::Ok(reads.map_ok(start).try_buffered(parallel::width()).boxed())
        };
        stream::once(results).try_flatten().boxed()
    }
}
