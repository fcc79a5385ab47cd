//! Draws a fixed number of items from any number, each equally likely.

use std::collections::BinaryHeap;

use docschema_core::select::Sample;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Error, Result};

const MAX_SAMPLE: usize = 1_000_000;

/// Keeps the items whose tickets have the lowest hashes, so the order they come in does not matter.
pub(crate) struct Lottery<T> {
    sample: Sample,
    drawn: BinaryHeap<(u64, T)>,
}

impl<T: Ord> Lottery<T> {
    pub fn new(sample: Sample) -> Result<Self> {
        if !(1..=MAX_SAMPLE).contains(&sample.size) {
            return Err(Error::InvalidOption(format!("a sample has 1 to {MAX_SAMPLE} documents")));
        }
        Ok(Self { sample, drawn: BinaryHeap::new() })
    }

    /// `item` is called only if the ticket wins for now.
    pub fn offer(&mut self, ticket: &[u8], item: impl FnOnce() -> Result<T>) -> Result<()> {
        let lot = xxh3_64_with_seed(ticket, self.sample.seed);
        if self.drawn.len() < self.sample.size {
            self.drawn.push((lot, item()?));
        } else if let Some(mut highest) = self.drawn.peek_mut().filter(|highest| lot < highest.0) {
            *highest = (lot, item()?);
        }
        Ok(())
    }

    pub fn into_sorted(self) -> Vec<T> {
        let mut items: Vec<T> = self.drawn.into_iter().map(|(_, item)| item).collect();
        items.sort_unstable();
        items
    }
}
