//! Reads ranges of the `_id` index.

use std::ops::Bound;
use std::sync::atomic::Ordering;

use mongodb::bson::{RawDocumentBuf, cstr, rawdoc};

use super::{MongoDb, collection, key, record};
use crate::remote::link::Attempt;
use crate::{Batch, Result, Scan, remote};

pub const ASSUMED_BYTES: usize = 1 << 10;
const PAGE_BYTES: usize = 2 << 20;
/// `min` is not below `max`.
const EMPTY_RANGE: i32 = 51175;

/// Bounds on the index itself. `$gte` would match only ids of the bound's type.
fn range(bucket: &str, start: Option<&str>, end: Option<&str>) -> Result<RawDocumentBuf> {
    let mut find = rawdoc! {"find": collection(bucket)?, "hint": {"_id": 1}, "sort": {"_id": 1}};
    for (name, bound) in [(cstr!("min"), start), (cstr!("max"), end)] {
        if let Some(bound) = bound {
            find.append(name, rawdoc! {"_id": key::id(bound)});
        }
    }
    Ok(find)
}

impl MongoDb {
    pub(super) async fn page(&self, bucket: &str, scan: &Scan) -> Attempt<Batch> {
        let (start, excluded) = match &scan.start {
            Bound::Included(key) => (Some(key.as_str()), None),
            Bound::Excluded(key) => (Some(key.as_str()), Some(key.as_str())),
            Bound::Unbounded => (None, None),
        };
        let mut find = range(bucket, start, scan.end.as_deref())?;
        let mut limit = scan.limit.max(1);
        if scan.keys_only {
            find.append(cstr!("projection"), rawdoc! {"_id": 1});
        } else {
            limit = (PAGE_BYTES / self.document_bytes.load(Ordering::Relaxed)).clamp(1, limit);
        }
        // With room for the excluded one, and for one that shows whether more follow.
        find.append(cstr!("batchSize"), limit as i64 + 2);
        if !self.sharded {
            // The server then closes the cursor by itself.
            find.append(cstr!("limit"), limit as i64 + 2);
        }
        let mut cursor = self.commands.cursor(find, &[EMPTY_RANGE]).await?;

        let (mut batch, mut text, mut bytes) = (Batch::default(), Vec::new(), 0);
        while !batch.more
            && let Some(reply) = cursor.next().await?
        {
            for document in self.commands.documents(&reply)? {
                let record = self.record(document)?;
                if excluded == Some(&record.key) {
                    continue;
                }
                // Shards can each hold the same id, and the next page would skip all of those.
                if (batch.iter().len() >= limit || bytes >= 2 * PAGE_BYTES)
                    && batch.iter().next_back().is_some_and(|last| last.key != record.key)
                {
                    batch.more = true;
                    break;
                }
                if !scan.keys_only {
                    self.text(&record, &mut text)?;
                }
                bytes += document.as_bytes().len();
                batch.push_typed(
                    &record.key,
                    &record::revision(document).to_string(),
                    &text,
                    record.types(),
                );
            }
        }
        if scan.keys_only {
            let (keys, more): (Vec<_>, _) = (batch.iter().map(|it| it.key).collect(), batch.more);
            batch = remote::keys_only(self, bucket, &keys).await?;
            batch.more = more;
        } else if batch.more {
            self.document_bytes.store(bytes / batch.iter().len(), Ordering::Relaxed);
        }
        Ok(batch)
    }

    pub(super) async fn skip(
        &self,
        bucket: &str,
        from: Option<&str>,
        skip: u64,
    ) -> Result<Option<String>> {
        let mut find = range(bucket, from, None)?;
        find.append(cstr!("projection"), rawdoc! {"_id": 1});
        find.append(cstr!("skip"), i64::try_from(skip).unwrap_or(i64::MAX));
        find.append(cstr!("limit"), 1);
        let found = self.commands.list(find).await?;
        found.first().map(|document| Ok(self.record(document)?.key.into_owned())).transpose()
    }
}
