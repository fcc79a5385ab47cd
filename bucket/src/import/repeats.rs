//! Finds the keys that a file gives twice, in bounded memory.

use docschema_api::ImportMode;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::Result;
use crate::relations::spill::{BINS, Record, Spill};

/// A key as its hash, which is long enough to stand for it, and the document that has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    hash: u128,
    number: u64,
    line: u64,
}

impl Holder {
    /// `is_apart` tells two ids of different types from each other.
    pub fn new(key: &str, is_apart: bool, number: usize, line: usize) -> Self {
        let hash = xxh3_128_with_seed(key.as_bytes(), is_apart.into());
        Self { hash, number: number as u64, line: line as u64 }
    }
}

/// A document that gives way to another with its key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Repeat {
    pub number: u64,
    pub other_line: u64,
}

#[derive(Default)]
pub struct Keys(Spill);

impl Keys {
    /// Their numbers count from `after`.
    pub fn append(&mut self, holders: &[Holder], after: u64) -> Result<()> {
        let mut written = Vec::new();
        for Holder { hash, number, line } in holders {
            let rest = [(hash >> 64) as u64, after + number, *line].map(u64::to_le_bytes);
            Record { hash: *hash as u64, reference: 0, holder: rest.as_flattened(), key: &[] }
                .write(&mut written);
        }
        self.0.append(&written)
    }

    /// In the file's order. What stays is what writing them all in turn would have left.
    pub fn repeats(&self, mode: ImportMode) -> Result<Vec<Repeat>> {
        let (mut repeats, mut holders) = (Vec::new(), Vec::new());
        for bin in 0..BINS {
            holders.clear();
            self.0.read(bin, |record| {
                let [high, number, line] =
                    [0, 1, 2].map(|at| u64::from_le_bytes(record.holder.as_chunks().0[at]));
                let hash = u128::from(high) << 64 | u128::from(record.hash);
                holders.push(Holder { hash, number, line });
            })?;
            holders.sort_unstable();
            for same in holders.chunk_by(|a, b| a.hash == b.hash) {
                let kept =
                    if mode == ImportMode::Insert { same.split_first() } else { same.split_last() };
                repeats.extend(kept.into_iter().flat_map(|(kept, others)| {
                    others
                        .iter()
                        .map(|other| Repeat { number: other.number, other_line: kept.line })
                }));
            }
        }
        repeats.sort_unstable();
        Ok(repeats)
    }
}
