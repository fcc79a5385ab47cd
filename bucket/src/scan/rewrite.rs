//! Rewrites the documents of a live bucket, each by compare-and-swap.
//!
//! Every write takes one document from one readable state to another. So a run may stop anywhere,
//! and running it again does what is left.

use std::sync::Arc;

use docschema_api::{NotRewritten, Rewritten};
use docschema_core::version::Version;
use docschema_store::{Batch, Entry, Expect, Outcome, Write};
use futures_util::{StreamExt, TryStreamExt};

use crate::encodings::Encoded;
use crate::migrations::{Original, Originals, OriginalsByKey};
use crate::retry::back_off;
use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Progress, Result, Snapshot, parallel};

/// How often a document that others keep changing is read again.
const MAX_ROUNDS: u32 = 20;
const MAX_LISTED_FAILURES: usize = 100;

/// What is to happen to the documents of a batch.
#[derive(Default)]
pub(crate) struct Edits {
    pub counts: Rewritten,
    writes: Vec<Write>,
    /// Made durable before the writes.
    pub originals: Vec<Original>,
    kept: Arc<OriginalsByKey>,
}

impl Edits {
    pub fn replace(&mut self, entry: Entry<'_>, encoded: Encoded) {
        self.writes.push(Write::of(
            entry.key,
            encoded.record,
            Expect::Revision(entry.revision.into()),
        ));
    }

    pub fn fail(&mut self, key: &str, cause: impl ToString) {
        fail(&mut self.counts, key, cause.to_string());
    }

    /// Leaves a document whose version cannot be told.
    pub fn undecided(&mut self, key: &str, cause: impl ToString) {
        self.fail(key, cause);
        self.counts.undecided += 1;
    }

    /// Those that earlier runs have kept, if the rewrite reads any.
    pub fn originals_of(&self, key: &str) -> Vec<(Version, Original)> {
        self.kept.get(key).cloned().unwrap_or_default()
    }
}

fn fail(counts: &mut Rewritten, key: &str, error: String) {
    let failures = vec![NotRewritten { key: key.to_owned(), error }];
    add(counts, Rewritten { failed: 1, failures, ..Rewritten::default() });
}

fn add(counts: &mut Rewritten, more: Rewritten) {
    counts.changed += more.changed;
    counts.unchanged += more.unchanged;
    counts.failed += more.failed;
    counts.undecided += more.undecided;
    counts.failures.extend(more.failures);
    counts.failures.truncate(MAX_LISTED_FAILURES);
}

type Edit<T> = dyn Fn(&Reader<'_>, &Batch, &mut Edits) -> Result<T> + Send + Sync;

pub(crate) struct Rewrite<T> {
    pub snapshot: Arc<Snapshot>,
    pub dry_run: bool,
    pub originals: Option<Originals>,
    /// Decides on a batch's edits, and gives what else it has found.
    pub edit: Arc<Edit<T>>,
}

impl Bucket {
    pub(crate) async fn rewrite<T: Send + 'static>(
        &self,
        rewrite: &Rewrite<T>,
        progress: &Progress,
        mut gather: impl FnMut(T) + Send,
    ) -> Result<Rewritten> {
        let batches = self.scan(Selection::ALL, progress).await?.batches();
        let parts = batches.map_ok(|batch| self.rewrite_batch(rewrite, batch));
        let mut parts = parts.try_buffered(parallel::width()).boxed();
        let mut counts = Rewritten::default();
        while let Some((part, found)) = parts.try_next().await? {
            add(&mut counts, part);
            gather(found);
        }
        Ok(counts)
    }

    async fn rewrite_batch<T: Send + 'static>(
        &self,
        rewrite: &Rewrite<T>,
        batch: Batch,
    ) -> Result<(Rewritten, T)> {
        let mut counts = Rewritten::default();
        let (mut contended, found) = self.round(rewrite, batch, &mut counts).await?;
        let unchanged = counts.unchanged;
        for conflicts in 1..MAX_ROUNDS {
            if !contended.is_empty() {
                back_off(conflicts).await;
                let batch =
                    self.fetch(&Vec::from_iter(contended.iter().map(String::as_str))).await?;
                contended = self.round(rewrite, batch, &mut counts).await?.0;
            }
        }
        // A write that went through looks like a conflict when another follows it at once. A
        // document that needed a change when it was read, and then no longer, has had it.
        counts.changed += std::mem::replace(&mut counts.unchanged, unchanged) - unchanged;
        contended.iter().for_each(|key| fail(&mut counts, key, "others keep changing it".into()));
        Ok((counts, found))
    }

    /// Gives the keys of the documents that changed after they were read.
    async fn round<T: Send + 'static>(
        &self,
        rewrite: &Rewrite<T>,
        batch: Batch,
        counts: &mut Rewritten,
    ) -> Result<(Vec<String>, T)> {
        let keys = Vec::from_iter(scan::data(&batch).map(|entry| entry.key));
        let kept = Arc::new(match &rewrite.originals {
            Some(Originals::Read(runs)) => self.originals_of(runs, &keys).await?,
            _ => OriginalsByKey::new(),
        });
        let edit = rewrite.edit.clone();
        let work = move |reader: &Reader<'_>| {
            let mut edits = Edits { kept: kept.clone(), ..Edits::default() };
            edit(reader, &batch, &mut edits).map(|found| (edits, found))
        };
        let (edits, found) = self.with_reader(rewrite.snapshot.clone(), work).await?;
        add(counts, edits.counts);
        if rewrite.dry_run || edits.writes.is_empty() {
            counts.changed += edits.writes.len() as u64;
            return Ok((Vec::new(), found));
        }
        if let Some(Originals::Keep(run)) = &rewrite.originals {
            self.keep_originals(run, edits.originals).await?;
        }
        let keys: Vec<String> = edits.writes.iter().map(|write| write.key.clone()).collect();
        let mut contended = Vec::new();
        for (key, outcome) in
            keys.into_iter().zip(self.store.write(&self.name, edits.writes).await?)
        {
            match outcome {
                Outcome::Conflict => contended.push(key),
                Outcome::Refused(why) => {
                    fail(counts, &key, format!("the database refused it: {why}"))
                }
                _ => counts.changed += 1,
            }
        }
        Ok((contended, found))
    }
}
