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

use super::{KEYS_PER_GET, Results, data};
use crate::scan::sampler::HashSampler;
use crate::{Bucket, Error, Progress, Result};

const MAX_RANGES: usize = 64;
const MIN_RANGE_DOCUMENTS: u64 = 5000;
const SAMPLED_PER_BATCH: usize = 250;

pub(crate) enum Selection {
    /// From as many ranges at once as are worth it, and so in no order.
    All(Option<Split>),
    /// In key order.
    After(Option<String>, Option<Split>),
    Ranges(Vec<KeyRange>, Option<Split>),
    Sample(Sample),
    /// In key order, those that may be in these versions of a layout. That is all of them, unless
    /// the database has an index of layouts.
    Layout {
        name: String,
        versions: Vec<u32>,
        after: Option<String>,
    },
}

impl Selection {
    pub const ALL: Self = Self::All(None);
    pub const IN_ORDER: Self = Self::After(None, None);

    pub(super) async fn read(self, bucket: &Bucket, progress: &Progress) -> Result<Results<Read>> {
        let (ranges, split) = match self {
            Self::All(split) => (bucket.ranges().await?, split),
            Self::After(start, split) => {
                (vec![KeyRange { started: true, start, end: None }], split)
            }
            Self::Ranges(ranges, _) if ranges.len() > MAX_RANGES => {
                return Err(Error::InvalidOption(format!(
                    "at most {MAX_RANGES} ranges are read at once"
                )));
            }
            Self::Ranges(ranges, split) => (ranges, split),
            Self::Sample(sample) => return bucket.sample(sample, progress).await,
            Self::Layout { name, versions, after } => {
                return Ok(bucket.in_layout(name, versions, after, progress));
            }
        };
        let each = ranges.into_iter().map(|range| bucket.range(range, split, progress));
        Ok(stream::select_all(each).boxed())
    }
}

pub(super) struct Read {
    pub batch: Batch,
    /// Only ranges can be resumed.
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

    fn in_layout(
        &self,
        name: String,
        versions: Vec<u32>,
        after: Option<String>,
        progress: &Progress,
    ) -> Results<Read> {
        let (bucket, progress) = (self.clone(), progress.clone());
        let next = move |after: Option<Option<String>>| {
            let (bucket, progress) = (bucket.clone(), progress.clone());
            let (name, versions) = (name.clone(), versions.clone());
            async move {
                let Some(after) = after else { return Ok(None) };
                let indexed = bucket
                    .store
                    .keys_in_layout(&bucket.name, &name, &versions, after.as_deref(), KEYS_PER_GET)
                    .await?;
                let (batch, last) = match indexed {
                    Some(keys) => {
                        let wanted: Vec<&str> = keys.iter().map(String::as_str).collect();
                        (bucket.fetch(&wanted).await?, keys.get(KEYS_PER_GET - 1).cloned())
                    }
                    None => {
                        let start = after.map_or(Bound::Unbounded, Bound::Excluded);
                        let batch = bucket.page(&Scan { start, ..Scan::ALL }).await?;
                        let last = batch
                            .iter()
                            .next_back()
                            .filter(|_| batch.more)
                            .map(|last| last.key.to_owned());
                        (batch, last)
                    }
                };
                progress.advance(batch.iter().len())?;
                Ok(Some((Read { batch, step: None }, last.map(Some))))
            }
        };
        stream::try_unfold(Some(after), next).boxed()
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
        self.pages(scan).and_then(read).boxed()
    }

    async fn sample(&self, sample: Sample, progress: &Progress) -> Result<Results<Read>> {
        let mut sampler = HashSampler::new(sample)?;
        let mut batches = self.pages(Scan { keys_only: true, ..Scan::ALL });
        while let Some(batch) = batches.try_next().await? {
            for Entry { key, .. } in data(&batch) {
                sampler.offer(key.as_bytes(), || Ok(key.to_owned()))?;
            }
            progress.advance(batch.iter().len())?;
        }
        let keys = sampler.into_sorted();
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
}
