//! Records sorted into bins by a hash, on disk, so that each bin can be worked through in memory.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use tempfile::SpooledTempFile;

use crate::Result;

pub const BINS: usize = 64;
const BLOCK_BYTES: usize = 32 << 10;
/// Small buckets need no file.
const MEMORY_BYTES: usize = 1 << 20;
const HEADER_BYTES: usize = 20;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub hash: u64,
    pub reference: usize,
    /// The key of the document it was noted for.
    pub holder: &'a [u8],
    /// A key that this document holds.
    pub key: &'a [u8],
}

impl Record<'_> {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.hash.to_le_bytes());
        for number in [self.reference, self.holder.len(), self.key.len()] {
            out.extend_from_slice(&(number as u32).to_le_bytes());
        }
        out.extend_from_slice(self.holder);
        out.extend_from_slice(self.key);
    }
}

pub fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let (hash, numbers) = bytes.split_first_chunk()?;
        let (numbers, rest) = numbers.split_at_checked(HEADER_BYTES - hash.len())?;
        let number = |index: usize| u32::from_le_bytes(numbers.as_chunks().0[index]) as usize;
        let (holder, rest) = rest.split_at_checked(number(1))?;
        let (key, rest) = rest.split_at_checked(number(2))?;
        bytes = rest;
        Some(Record { hash: u64::from_le_bytes(*hash), reference: number(0), holder, key })
    })
}

#[derive(Default, Clone)]
struct Bin {
    /// The offset and length of each of its blocks in the file.
    blocks: Vec<(u64, usize)>,
    latest: Vec<u8>,
}

pub struct Spill {
    file: Mutex<SpooledTempFile>,
    length: u64,
    bins: Vec<Bin>,
}

impl Default for Spill {
    fn default() -> Self {
        Self {
            file: SpooledTempFile::new(MEMORY_BYTES).into(),
            length: 0,
            bins: vec![Bin::default(); BINS],
        }
    }
}

impl Spill {
    /// Takes records as they are [written](Record::write).
    pub fn append(&mut self, written: &[u8]) -> Result<()> {
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        for record in records(written) {
            // Hash tables use the lowest and the highest bits.
            let bin = &mut self.bins[(record.hash >> 40) as usize % BINS];
            record.write(&mut bin.latest);
            if bin.latest.len() >= BLOCK_BYTES - (1 << 10) {
                file.write_all(&bin.latest)?;
                bin.blocks.push((self.length, bin.latest.len()));
                self.length += bin.latest.len() as u64;
                bin.latest.clear();
            }
        }
        Ok(())
    }

    /// Visits the records of one bin, in the order they came.
    pub fn read(&self, bin: usize, mut visit: impl FnMut(Record<'_>)) -> Result<()> {
        let (Bin { blocks, latest }, mut block) = (&self.bins[bin], Vec::new());
        for &(offset, length) in blocks {
            block.resize(length, 0);
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut block)?;
            drop(file);
            records(&block).for_each(&mut visit);
        }
        records(latest).for_each(visit);
        Ok(())
    }
}
