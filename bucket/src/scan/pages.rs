//! The requests to the store that a scan is made of, and that serve to read a few keys.

use docschema_store::{Batch, Entry, Scan, is_ours};
use futures_util::{StreamExt, stream};

use crate::{Bucket, Result, Results};

impl Bucket {
    /// Every [page](Bucket::page) of a range.
    pub(crate) fn pages(&self, range: Scan) -> Results<Batch> {
        let next = |(bucket, range): (Self, Option<Scan>)| async move {
            let Some(range) = range else { return Ok(None) };
            let batch = bucket.page(&range).await?;
            let rest = range.rest(&batch);
            Ok(Some((batch, (bucket, rest))))
        };
        stream::try_unfold((self.clone(), Some(range)), next).boxed()
    }

    /// The first documents of a range. Our own are read by their prefix: in any other range they
    /// may come without their text, as history and originals can outweigh the data.
    pub(crate) async fn page(&self, range: &Scan) -> Result<Batch> {
        let mut batch = self.store.scan(&self.name, range).await?;
        let is_own = |entry: &Entry<'_>| is_ours(entry.key);
        if !(range.keys_only || range.is_prefix())
            && batch.iter().next_back().as_ref().is_some_and(is_own)
            && let Some(rest) = range.clone().rest(&batch)
        {
            let rest = Scan { keys_only: true, limit: Scan::ALL.limit, ..rest };
            for entry in self.store.scan(&self.name, &rest).await?.iter().take_while(is_own) {
                batch.push(entry.key, entry.revision, &[]);
            }
        }
        Ok(batch)
    }

    /// Those of the documents that still exist.
    pub(crate) async fn fetch(&self, keys: &[&str]) -> Result<Batch> {
        Ok(self.store.fetch(&self.name, keys).await?)
    }
}
