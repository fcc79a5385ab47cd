//! Samples a fixed number of items from any number, each equally likely.

use std::collections::BinaryHeap;

use docschema_core::select::Sample;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Error, Result};

const MAX_SAMPLE: usize = 1_000_000;

/// Keeps the items whose ids have the lowest hashes, so the order they come in does not matter.
pub(crate) struct HashSampler<T> {
    sample: Sample,
    kept: BinaryHeap<(u64, T)>,
}

impl<T: Ord> HashSampler<T> {
    pub fn new(sample: Sample) -> Result<Self> {
        if !(1..=MAX_SAMPLE).contains(&sample.size) {
            return Err(Error::InvalidOption(format!("a sample has 1 to {MAX_SAMPLE} documents")));
        }
        Ok(Self { sample, kept: BinaryHeap::new() })
    }

    /// `item` is called only if it is kept for now.
    pub fn offer(&mut self, id: &[u8], item: impl FnOnce() -> Result<T>) -> Result<()> {
        let hash = xxh3_64_with_seed(id, self.sample.seed);
        if self.kept.len() < self.sample.size {
            self.kept.push((hash, item()?));
        } else if let Some(mut highest) = self.kept.peek_mut().filter(|highest| hash < highest.0) {
            *highest = (hash, item()?);
        }
        Ok(())
    }

    pub fn into_sorted(self) -> Vec<T> {
        let mut items: Vec<T> = self.kept.into_iter().map(|(_, item)| item).collect();
        items.sort_unstable();
        items
    }
}
