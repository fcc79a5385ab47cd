//! `compact` and `migrate`, stopped before each of their writes in turn and raced by other writers.

use std::sync::{Arc, Mutex};

use docschema_api::MigrateRequest;
use docschema_bucket::{Bucket, Progress};
use docschema_core::compact::EncodingKind;
use docschema_store::{Batch, Expect, IfMissing, Outcome, Result, Scan, Store, Write, async_trait};
use serde_json::json;

use super::migrating::people;
use super::{compact, documents};
use crate::staged::{Script, Staged, crash};
use crate::support::{BUCKET, Fixture, tagged};

/// Lets so many single writes through. Then it is dead, as a killed process is.
struct Mortal {
    writes_left: Mutex<usize>,
    /// Another program's write, which comes just before ours to the same key.
    rival: Mutex<Option<Write>>,
}

#[async_trait]
impl Script for Mortal {
    async fn write(
        &self,
        store: &dyn Store,
        bucket: &str,
        mut writes: Vec<Write>,
    ) -> Result<Vec<Outcome>> {
        let rival =
            self.rival.lock().unwrap().take_if(|it| writes.iter().any(|own| own.key == it.key));
        store.write(bucket, Vec::from_iter(rival)).await?;
        let wanted = writes.len();
        {
            let mut left = self.writes_left.lock().unwrap();
            writes.truncate(*left);
            *left -= writes.len();
        }
        let outcomes = store.write(bucket, writes).await?;
        if outcomes.len() == wanted { Ok(outcomes) } else { Err(crash()) }
    }

    async fn scan(&self, store: &dyn Store, bucket: &str, scan: &Scan) -> Result<Batch> {
        store.scan(bucket, &Scan { limit: 2, ..scan.clone() }).await
    }
}

async fn mortal(fixture: &Fixture, writes: usize, rival: Option<Write>) -> Bucket {
    let script = Mortal { writes_left: writes.into(), rival: rival.into() };
    let staged = Staged { store: fixture.store.clone(), script };
    Bucket::open(Arc::new(staged), BUCKET, IfMissing::Fail).await.unwrap()
}

fn applied() -> MigrateRequest {
    MigrateRequest { name: "person".into(), apply: true, ..MigrateRequest::default() }
}

#[tokio::test]
async fn a_kill_at_any_write_of_compact_loses_nothing() {
    for (from, to) in [
        (EncodingKind::Plain, EncodingKind::Bytes),
        (EncodingKind::Positional, EncodingKind::ShortNames),
        (EncodingKind::ShortNames, EncodingKind::Plain),
    ] {
        for writes in 0.. {
            let fixture = people().await;
            fixture.plant("lookalike", json!({"datatype": "person/v1", "data": [1]})).await;
            let before = documents(&fixture.bucket).await;
            compact(&fixture.bucket, "person", from).await.unwrap();
            let finished =
                compact(&mortal(&fixture, writes, None).await, "person", to).await.is_ok();
            assert_eq!(documents(&fixture.bucket).await, before, "{to} after {writes} writes");
            let rest = compact(&fixture.bucket, "person", to).await.unwrap().documents;
            assert_eq!(rest.changed + rest.unchanged, 3);
            assert_eq!(documents(&fixture.bucket).await, before);
            if finished {
                assert!(writes > 3 && rest.changed == 0);
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_kill_at_any_write_of_migrate_or_its_undoing_loses_nothing() {
    let progress = Progress::default();
    for writes in 0.. {
        let fixture = people().await;
        let (bucket, before) = (&fixture.bucket, documents(&fixture.bucket).await);
        let finished =
            mortal(&fixture, writes, None).await.migrate(&applied(), &progress).await.is_ok();
        let between = documents(bucket).await;
        bucket.migrate(&applied(), &progress).await.unwrap();
        let after = documents(bucket).await;
        assert_eq!([&after["a"]["age"], &after["b"]["age"]], [30, 41]);
        assert!(between.iter().all(|(key, it)| [&before[key], &after[key]].contains(&it)));

        let undone = mortal(&fixture, writes, None)
            .await
            .undo_migration(&applied(), &progress)
            .await
            .is_ok();
        if !undone {
            assert_eq!(
                bucket.undo_migration(&applied(), &progress).await.unwrap().documents.failed,
                0
            );
        }
        assert_eq!(documents(bucket).await, before, "after {writes} writes");
        if finished && undone {
            assert!(writes > 2);
            break;
        }
    }
}

#[tokio::test]
async fn a_concurrent_write_is_converted_and_never_overwritten() {
    let fixture = people().await;
    let person = |age: &str| tagged("person", "1.0.0", json!({"age": age}));
    let racing = |age| {
        mortal(
            &fixture,
            usize::MAX,
            Some(Write::put("a", person(age).to_string(), Expect::Anything)),
        )
    };
    let done = compact(&racing("77").await, "person", EncodingKind::Positional).await.unwrap();
    assert_eq!((done.documents.changed, fixture.stored("a").await), (3, person("77")));
    racing("78").await.migrate(&applied(), &Progress::default()).await.unwrap();
    assert_eq!(fixture.stored("a").await["age"], 78);
    fixture.bucket.undo_migration(&applied(), &Progress::default()).await.unwrap();
    assert_eq!(fixture.stored("a").await, person("78"));
}

/// Reports a conflict for each first write of a document that went through, as a database does
/// that finds another's write when it looks whether its own arrived.
#[derive(Default)]
struct Overtaken(Mutex<Vec<String>>);

#[async_trait]
impl Script for Overtaken {
    async fn write(
        &self,
        store: &dyn Store,
        bucket: &str,
        writes: Vec<Write>,
    ) -> Result<Vec<Outcome>> {
        let keys = Vec::from_iter(writes.iter().map(|write| write.key.clone()));
        let mut outcomes = store.write(bucket, writes).await?;
        let mut seen = self.0.lock().unwrap();
        for (key, outcome) in keys.into_iter().zip(&mut outcomes) {
            if !key.starts_with("docschema:") && !seen.contains(&key) {
                *outcome = Outcome::Conflict;
                seen.push(key);
            }
        }
        Ok(outcomes)
    }

    async fn scan(&self, store: &dyn Store, bucket: &str, scan: &Scan) -> Result<Batch> {
        store.scan(bucket, scan).await
    }
}

#[tokio::test]
async fn a_write_that_looked_like_a_conflict_counts_as_migrated() {
    let fixture = people().await;
    let staged = Staged { store: fixture.store.clone(), script: Overtaken::default() };
    let bucket = Bucket::open(Arc::new(staged), BUCKET, IfMissing::Fail).await.unwrap();
    let done = bucket.migrate(&applied(), &Progress::default()).await.unwrap().documents;
    assert_eq!([done.changed, done.unchanged, done.failed], [2, 0, 1]);
    assert_eq!(fixture.stored("a").await["age"], 30);
}
