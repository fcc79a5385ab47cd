//! What every store must do, and what the embedded one does besides.

use std::ops::Bound;
use std::sync::Arc;

use docschema_store::{Expect, IfMissing, Outcome, Scan, Store, StoreError, Write};

use crate::support::Folder;

/// Takes a store with no buckets named `contract-…`.
async fn contract(store: Arc<dyn Store>) {
    for bucket in ["contract-a", "contract-b", "contract-c", "contract-d"] {
        assert!(store.create_bucket(bucket).await.unwrap());
        assert!(!store.create_bucket(bucket).await.unwrap());
        assert!(store.buckets().await.unwrap().contains(&bucket.to_owned()));
    }
    reports_a_missing_bucket(&*store, "contract-missing").await;
    writes_conditionally(&*store, "contract-a").await;
    scans_in_key_order(&*store, "contract-b").await;
    lets_one_racer_win(&*store, "contract-c").await;
    lists_changes(&*store, "contract-d").await;
}

async fn reports_a_missing_bucket(store: &dyn Store, bucket: &str) {
    let missing = Some(StoreError::NoBucket(bucket.to_owned()));
    assert_eq!(store.get(bucket, &["a"]).await.err(), missing);
    assert_eq!(store.revisions(bucket, &[]).await.err(), missing);
    assert_eq!(store.scan(bucket, &Scan::ALL).await.err(), missing);
    assert_eq!(
        store.write(bucket, vec![Write::put("a", "{}", Expect::Absent)]).await.err(),
        missing
    );
}

async fn writes_conditionally(store: &dyn Store, bucket: &str) {
    let write = async |write| store.write(bucket, vec![write]).await.unwrap().remove(0);
    let (key, text) = ("a/b c+é", r#"{"z":9223372036854775807,"$ref":{"a.b":1.0},"a":"é"}"#);
    for expect in [Expect::Present, Expect::Revision("1".to_owned())] {
        assert_eq!(write(Write::put(key, text, expect)).await, Outcome::Conflict);
    }
    let Outcome::Created(first) = write(Write::put(key, text, Expect::Absent)).await else {
        panic!()
    };
    let found = store.get(bucket, &["none", key]).await.unwrap();
    assert_eq!(found[0], None);
    assert_eq!(found[1].as_ref().unwrap().text, text.as_bytes());
    assert_eq!(store.revisions(bucket, &[key, "none"]).await.unwrap(), [Some(first.clone()), None]);

    let at_first = Expect::Revision(first);
    let batch = vec![
        Write::put(key, "{}", Expect::Absent),
        Write::put("other", "{}", Expect::Anything),
        Write::delete("none", Expect::Anything),
    ];
    let outcomes = store.write(bucket, batch).await.unwrap();
    assert!(matches!(outcomes[..], [Outcome::Conflict, Outcome::Created(_), Outcome::Conflict]));
    assert!(matches!(write(Write::put(key, "{}", at_first.clone())).await, Outcome::Replaced(_)));
    assert_eq!(write(Write::delete(key, at_first.clone())).await, Outcome::Conflict);
    assert_eq!(write(Write::delete(key, Expect::Present)).await, Outcome::Deleted);
    assert_eq!(store.get(bucket, &[key]).await.unwrap(), [None]);
    assert!(matches!(write(Write::put(key, "{}", Expect::Absent)).await, Outcome::Created(_)));
    assert_eq!(write(Write::put(key, "{}", at_first)).await, Outcome::Conflict);
    assert_eq!(store.count(bucket).await.unwrap(), 2);
}

async fn scans_in_key_order(store: &dyn Store, bucket: &str) {
    let sorted = ["B", "a", "a/1", "a/10", "a/2", "b", "é"];
    let writes = sorted.iter().rev().map(|key| Write::put(*key, "{}", Expect::Absent));
    store.write(bucket, writes.collect()).await.unwrap();
    let keys = async |scan: Scan| {
        let (mut next, mut keys) = (Some(Scan { limit: 2, ..scan }), Vec::new());
        while let Some(scan) = next {
            let batch = store.scan(bucket, &scan).await.unwrap();
            assert!(batch.iter().len() <= 2);
            assert!(batch.iter().all(|entry| entry.text.is_empty() == scan.keys_only));
            keys.extend(batch.iter().map(|entry| entry.key.to_owned()));
            next = scan.rest(&batch);
        }
        keys
    };
    assert_eq!(keys(Scan::ALL).await, sorted);
    assert_eq!(keys(Scan { keys_only: true, ..Scan::prefix("a/") }).await, sorted[2..5]);
    let between = Scan { start: Bound::Excluded("B".into()), end: Some("b".into()), ..Scan::ALL };
    assert_eq!(keys(between).await, sorted[1..5]);
}

async fn lets_one_racer_win(store: &dyn Store, bucket: &str) {
    for round in 0..5 {
        let base = store.revisions(bucket, &["k"]).await.unwrap().remove(0);
        let racers = (0..20).map(|racer| {
            let text = format!(r#"{{"round":{round},"racer":{racer}}}"#);
            store.write(bucket, vec![Write::put("k", text, Expect::unchanged(base.as_ref()))])
        });
        let outcomes = futures_util::future::try_join_all(racers).await.unwrap().concat();
        assert_eq!(outcomes.iter().filter(|it| **it != Outcome::Conflict).count(), 1);
    }
}

async fn lists_changes(store: &dyn Store, bucket: &str) {
    let put = async |key| store.write(bucket, vec![Write::put(key, "{}", Expect::Anything)]).await;
    put("before").await.unwrap();
    let Some(start) = store.changes(bucket, None).await.unwrap() else { return };
    put("after").await.unwrap();
    let late = store.changes(bucket, Some(&start.mark)).await.unwrap().unwrap();
    assert_eq!(late.batch.iter().map(|entry| entry.key).collect::<Vec<_>>(), ["after"]);
    let none = store.changes(bucket, Some(&late.mark)).await.unwrap().unwrap();
    assert_eq!(none.batch.iter().len(), 0);
}

#[tokio::test]
async fn the_embedded_store_keeps_the_contract() {
    let folder = Folder::new();
    contract(folder.store().await).await;
}

#[test]
fn processes_can_create_and_fill_one_file_at_once() {
    let folder = Folder::new();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(folder.pipe(&"{}\n".repeat(50), "import -").error, ""));
        }
    });
    assert_eq!(folder.run("export").out.lines().count(), 400);
}

#[tokio::test]
async fn files_that_are_not_ours_to_read_are_refused_and_untouched() {
    let folder = Folder::new();
    folder.pipe("{}", "import -");
    let path = folder.0.path().join("docschema.db");
    let ours = std::fs::read(&path).unwrap();
    // SQLite's header has the user version at bytes 60 to 63, and the application id at 68 to 71.
    for (offset, expected) in
        [(63, "has format 2"), (71, "not a docschema store"), (0, "not a database")]
    {
        let mut changed = ours.clone();
        changed[offset] = 2;
        std::fs::write(&path, &changed).unwrap();
        let error = docschema_store::open(path.to_str().unwrap(), IfMissing::Create).await.err();
        assert!(error.as_ref().unwrap().to_string().contains(expected), "{error:?}");
        assert_eq!(std::fs::read(&path).unwrap(), changed);
    }
}
