//! The bucket beside a bucket, in which our documents can be kept.

use std::ops::Bound;

use crate::remote::{members, text_of};
use crate::{Batch, Result, Scan, Store, Write, async_trait};

#[async_trait]
pub trait Siblings: Store {
    /// Whether the application takes every document of a bucket for its own, so that ours go
    /// there only if some are there already.
    const KEEPS_APART: bool = false;

    /// Whether its [annex](Store::annex) lies outside the bucket. Any other goes where our
    /// documents do.
    const HAS_ANNEX: bool = true;

    fn sibling(&self, bucket: &str) -> Sibling;

    fn is_sibling(&self, name: &str) -> bool;

    /// Whether it is known beforehand that the bucket would refuse or expire our documents.
    async fn is_unfit(&self, _bucket: &str) -> Result<bool> {
        Ok(false)
    }

    /// Whether the cause of a refusal lies in the bucket's own rules.
    fn is_bucket_rule(&self, refusal: &str) -> bool;

    /// Does no harm if it exists.
    async fn create_sibling(&self, bucket: &str) -> Result<()>;

    /// See [`Homes::drop_additions`](super::Homes::drop_additions).
    async fn drop_additions(&self, bucket: &str) -> Result<()>;

    async fn drop_shared(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Sibling {
    pub name: String,
    /// Begins each key, in a sibling that several buckets share.
    pub prefix: String,
}

impl Sibling {
    pub fn key(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    pub fn write(&self, mut write: Write) -> Write {
        let without_id = |text: &Vec<u8>| {
            let mut members = members(text).ok()?;
            members.shift_remove("_id").filter(|id| *id == write.key).map(|_| text_of(members))
        };
        if !self.prefix.is_empty() {
            write.text = write.text.as_ref().and_then(without_id).or(write.text);
        }
        Write { key: self.key(&write.key), ..write }
    }

    /// `scan` is of a prefix.
    pub fn scan(&self, scan: &Scan) -> Scan {
        let start: Bound<String> = scan.start.as_ref().map(|key| self.key(key));
        Scan { start, end: scan.end.as_ref().map(|key| self.key(key)), ..*scan }
    }

    /// With the keys that the bucket knows.
    pub fn batch(&self, found: &Batch) -> Batch {
        let mut batch = Batch::default();
        for entry in found.iter() {
            batch.push(&entry.key[self.prefix.len()..], entry.revision, entry.text);
        }
        batch.more = found.more;
        batch
    }
}
