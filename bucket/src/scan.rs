//! Reads a whole bucket, or a range of it, in bounded memory.

use docschema_core::set::keys;
use docschema_store::{Batch, Entry, Scan};
use futures_util::{Stream, TryStreamExt, stream};

use crate::{Bucket, Progress, Result, parallel};

/// The entries of a batch that are not ours or the database's.
pub(crate) fn data(batch: &Batch) -> impl Iterator<Item = Entry<'_>> {
    batch.iter().filter(|entry| !keys::is_reserved(entry.key))
}

impl Bucket {
    pub(crate) fn batches(&self, scan: Scan) -> impl Stream<Item = Result<Batch>> + Send {
        stream::try_unfold(Some(scan), move |scan| async move {
            let Some(scan) = scan else { return Ok(None) };
            let batch = self.store.scan(&self.name, &scan).await?;
            let rest = scan.rest(&batch);
            Ok(Some((batch, rest)))
        })
    }

    /// Gives every batch of the bucket to `work`, on all cores. The results come in key order.
    pub(crate) async fn map_batches<T: Send + 'static>(
        &self,
        progress: &Progress,
        work: impl Fn(&Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Result<impl Stream<Item = Result<T>> + Send> {
        progress.begin(self.store.count(&self.name).await?);
        let progress = progress.clone();
        Ok(parallel::ordered(self.batches(Scan::ALL).into_stream(), move |batch| {
            progress.advance(batch.iter().len())?;
            work(&batch)
        }))
    }
}
