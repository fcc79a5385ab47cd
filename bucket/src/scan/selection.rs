//! Reads ranges of keys at once, one split of them, or a random sample.
//!
//! Splits and samples go by a hash of the key. Workers so agree on their shares without talking
//! to each other, whatever is written meanwhile.

use std::ops::Bound;

use docschema_core::audit::KeyRange;
use docschema_core::select::{Sample, Split};
use docschema_store::{Batch, Entry, Scan};
use futures_util::{StreamExt, TryStreamExt, stream};
use xxhash_rust::xxh3::xxh3_64;

use super::{Results, data};
use crate::lottery::Lottery;
use crate::{Bucket, Error, Progress, Result};

const MAX_RANGES: usize = 64;
const MIN_RANGE_DOCUMENTS: u64 = 5000;
const SAMPLED_PER_BATCH: usize = 250;

pub(crate) enum Selection {
    Ranges(Vec<KeyRange>, Option<Split>),
    Sample(Sample),
}

impl Selection {
    /// One range, so that documents come in key order.
    pub fn in_order(split: Option<Split>) -> Self {
        Self::Ranges(vec![KeyRange::default()], split)
    }
}

pub(crate) struct Read {
    pub batch: Batch,
    /// Absent in a sample, which cannot be resumed.
    pub step: Option<Step>,
}

/// How far one range has been read.
pub(crate) struct Step {
    /// Tells the range from the others.
    end: Option<String>,
    /// `None` once the range is finished.
    last: Option<String>,
}

impl Step {
    pub fn take_from(self, remaining: &mut Vec<KeyRange>) {
        let Some(index) = remaining.iter().position(|range| range.end == self.end) else { return };
        match self.last {
            None => drop(remaining.remove(index)),
            start => remaining[index] = KeyRange { start, started: true, end: self.end },
        }
    }
}

impl Bucket {
    /// Ranges that cover the bucket, as many as are worth reading at once.
    pub(crate) async fn ranges(&self) -> Result<Vec<KeyRange>> {
        let worthwhile = self.store.count(&self.name).await? / MIN_RANGE_DOCUMENTS;
        let parts = self.store.readers().min(worthwhile as usize);
        let points = self.store.split_points(&self.name, parts).await?;
        let starts = [None].into_iter().chain(points.iter().cloned().map(Some));
        let ends = points.iter().cloned().map(Some).chain([None]);
        Ok(starts.zip(ends).map(|(start, end)| KeyRange { start, started: false, end }).collect())
    }

    pub(crate) async fn select(
        &self,
        selection: Selection,
        progress: &Progress,
    ) -> Result<Results<Read>> {
        let slot = progress.slot().await?;
        progress.begin(self.store.count(&self.name).await?);
        let reads = match selection {
            Selection::Ranges(ranges, _) if ranges.len() > MAX_RANGES => {
                return Err(Error::Unusable(format!(
                    "at most {MAX_RANGES} ranges are read at once"
                )));
            }
            Selection::Ranges(ranges, split) => {
                let each = ranges.into_iter().map(|range| self.range(range, split, progress));
                stream::select_all(each).boxed()
            }
            Selection::Sample(sample) => self.sample(sample, progress).await?,
        };
        let hold = move |read| {
            let _held = &slot;
            read
        };
        Ok(reads.map(hold).boxed())
    }

    fn range(&self, range: KeyRange, split: Option<Split>, progress: &Progress) -> Results<Read> {
        let KeyRange { start, started, end } = range;
        let start =
            start.map_or(Bound::Unbounded, if started { Bound::Excluded } else { Bound::Included });
        let split = split.filter(|split| split.of > 1);
        let scan = Scan { start, end: end.clone(), keys_only: split.is_some(), ..Scan::ALL };
        let (bucket, progress) = (self.clone(), progress.clone());
        let read = move |batch: Batch| {
            let last = batch.iter().next_back().filter(|_| batch.more);
            let step = Step { end: end.clone(), last: last.map(|entry| entry.key.to_owned()) };
            let (bucket, progress) = (bucket.clone(), progress.clone());
            async move {
                progress.advance(batch.iter().len())?;
                let Some(Split { number, of }) = split else {
                    return Ok(Read { batch, step: Some(step) });
                };
                let is_own =
                    |key: &&str| xxh3_64(key.as_bytes()) % u64::from(of) + 1 == u64::from(number);
                let own: Vec<&str> = data(&batch).map(|entry| entry.key).filter(is_own).collect();
                Ok(Read { batch: bucket.fetch(&own).await?, step: Some(step) })
            }
        };
        self.data_batches(scan).and_then(read).boxed()
    }

    async fn sample(&self, sample: Sample, progress: &Progress) -> Result<Results<Read>> {
        let mut lottery = Lottery::new(sample)?;
        let mut batches = self.batches(Scan { keys_only: true, ..Scan::ALL });
        while let Some(batch) = batches.try_next().await? {
            for Entry { key, .. } in data(&batch) {
                lottery.offer(key.as_bytes(), || Ok(key.to_owned()))?;
            }
            progress.advance(batch.iter().len())?;
        }
        let keys = lottery.into_sorted();
        progress.begin(keys.len() as u64);
        let (bucket, progress) = (self.clone(), progress.clone());
        let read = move |keys: Vec<String>| {
            let (bucket, progress) = (bucket.clone(), progress.clone());
            async move {
                let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
                progress.advance(keys.len())?;
                Ok(Read { batch: bucket.fetch(&keys).await?, step: None })
            }
        };
        Ok(stream::iter(keys).chunks(SAMPLED_PER_BATCH).then(read).boxed())
    }

    /// Those of the documents that still exist.
    pub(crate) async fn fetch(&self, keys: &[&str]) -> Result<Batch> {
        Ok(self.store.fetch(&self.name, keys).await?)
    }
}
