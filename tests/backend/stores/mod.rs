//! The stores: their common contract, and what is particular to each database.

mod clusters;
mod collections;
mod contract;
mod copy;
mod couchbase;
mod couchdb;
mod embedded;
mod enforce;
mod home;
mod mongodb;
mod operations;
mod outages;
mod own_documents;

use std::sync::Arc;

use docschema_store::{Expect, Outcome, Scan, Store, Write};
use serde_json::Value;

use crate::support::Folder;

/// A new bucket, seen through its store.
struct Subject {
    store: Arc<dyn Store>,
    bucket: String,
}

/// The standard output of a command that must succeed.
fn succeeds(folder: &Folder, line: &str) -> String {
    let ran = folder.run(line);
    assert_eq!(ran.status, 0, "{line}: {}{}", ran.out, ran.error);
    ran.out
}

fn fails(folder: &Folder, line: &str, cause: &str) {
    let ran = folder.run(line);
    assert!(ran.status == 2 && ran.error.contains(cause), "{line}: {}{}", ran.out, ran.error);
}

impl Subject {
    async fn new(folder: &Folder) -> Self {
        let (store, bucket) = (folder.store().await, folder.bucket().to_owned());
        store.create_bucket(&bucket).await.unwrap();
        Self { store, bucket }
    }

    async fn write_all(&self, writes: impl IntoIterator<Item = Write>) -> Vec<Outcome> {
        self.store.write(&self.bucket, writes.into_iter().collect()).await.unwrap()
    }

    async fn write(&self, write: Write) -> Outcome {
        self.write_all([write]).await.remove(0)
    }

    async fn put(&self, key: &str, document: impl ToString) -> Outcome {
        self.write(Write::put(key, document.to_string(), Expect::Anything)).await
    }

    /// Why the document is refused.
    async fn refusal(&self, key: &str, document: impl ToString) -> String {
        match self.put(key, document).await {
            Outcome::Refused(cause) => cause,
            other => panic!("{key} was not refused: {other:?}"),
        }
    }

    async fn text(&self, key: &str) -> Option<String> {
        let stored = self.store.get(&self.bucket, &[key]).await.unwrap().remove(0)?;
        Some(String::from_utf8(stored.text).unwrap())
    }

    /// Without what the database adds.
    async fn content(&self, key: &str) -> Option<Value> {
        let mut document: Value = serde_json::from_str(&self.text(key).await?).unwrap();
        document.as_object_mut().unwrap().retain(|name, _| name != "_id" && name != "_rev");
        Some(document)
    }

    async fn revision(&self, key: &str) -> Option<String> {
        self.store.revisions(&self.bucket, &[key]).await.unwrap().remove(0)
    }

    async fn keys(&self, scan: Scan) -> Vec<String> {
        let (mut next, mut keys) = (Some(scan), Vec::new());
        while let Some(scan) = next {
            let batch = self.store.scan(&self.bucket, &scan).await.unwrap();
            assert!(batch.iter().all(|entry| entry.text.is_empty() == scan.keys_only));
            keys.extend(batch.iter().map(|entry| entry.key.to_owned()));
            next = scan.rest(&batch);
        }
        keys
    }

    /// The keys of each range that splitting gives.
    async fn ranges(&self, parts: usize) -> Vec<Vec<String>> {
        let points = self.store.split_points(&self.bucket, parts).await.unwrap();
        let (mut start, mut ranges) = (Scan::ALL.start, Vec::new());
        for end in points.into_iter().map(Some).chain([None]) {
            ranges.push(self.keys(Scan { start, end: end.clone(), limit: 7, ..Scan::ALL }).await);
            start = std::ops::Bound::Included(end.unwrap_or_default());
        }
        ranges
    }
}
