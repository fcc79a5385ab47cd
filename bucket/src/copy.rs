//! Copies a whole bucket as it is stored: schemas, history, settings, forms and documents.

use docschema_core::json;
use docschema_core::set::keys;
use docschema_store::{Batch, Entry, Expect, Outcome, Scan, Write};
use futures_util::TryStreamExt;
use serde_json::{Map, Value};

use crate::{Bucket, Error, Progress, Result, parallel};

/// What belongs to one database, or is keyed by its revisions.
const LEFT_BEHIND: [&str; 5] =
    ["_design/", "_sync:", "_txn:", "docschema:claim:", keys::DIGEST_PREFIX];

impl Bucket {
    /// Gives the number of documents copied, docschema's own included.
    pub async fn copy_to(&self, target: &Self, progress: &Progress) -> Result<u64> {
        let keys = target.store.scan(&target.name, &Scan { keys_only: true, ..Scan::ALL }).await?;
        if let Some(Entry { key, .. }) = keys.iter().find(is_copied) {
            let cause = format!("the bucket to copy to must be empty, but it holds {key:?}");
            return Err(Error::Unusable(cause));
        }
        progress.begin(self.store.count(&self.name).await?);
        let writes =
            |batch: Batch| Ok(batch.iter().filter(is_copied).map(write).collect::<Vec<_>>());
        let mut batches = Box::pin(parallel::ordered(self.batches(Scan::ALL), writes));
        while let Some(writes) = batches.try_next().await? {
            progress.advance(target.write_all(writes).await?)?;
        }
        Ok(progress.done())
    }

    async fn write_all(&self, writes: Vec<Write>) -> Result<usize> {
        let keys: Vec<String> = writes.iter().map(|write| write.key.clone()).collect();
        for (key, outcome) in keys.iter().zip(self.store.write(&self.name, writes).await?) {
            let cause = match outcome {
                Outcome::Refused(cause) => cause,
                Outcome::Conflict => "its key is taken".to_owned(),
                _ => continue,
            };
            return Err(Error::Unusable(format!("the copy is incomplete: {key:?}: {cause}")));
        }
        Ok(keys.len())
    }
}

fn is_copied(entry: &Entry<'_>) -> bool {
    !LEFT_BEHIND.iter().any(|prefix| entry.key.starts_with(prefix))
}

/// CouchDB's `_rev` would be an ordinary, stale field elsewhere.
fn write(Entry { key, text, .. }: Entry<'_>) -> Write {
    let without_revision = memchr::memmem::find(text, br#""_rev""#).and_then(|_| {
        let mut members: Map<String, Value> = json::parse(text).ok()?;
        members.shift_remove("_rev")?;
        Some(Value::Object(members).to_string().into_bytes())
    });
    Write::put(key, without_revision.unwrap_or_else(|| text.to_vec()), Expect::Absent)
}
