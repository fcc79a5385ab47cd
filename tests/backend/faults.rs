//! Crashes, racing writes and slow scans, staged by a layer over the real store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use docschema_bucket::Bucket;
use docschema_server::Config;
use docschema_store::{
    Batch, Changes, Expect, IfMissing, Outcome, Result, Revision, Scan, Store, StoreError, Stored,
    Write, async_trait,
};
use serde_json::{Value, json};

use crate::support::{BUCKET, Fixture, Server, object, tagged};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    CrashBeforeSwap,
    WriteBehindScan,
    /// Scans of the whole bucket crawl, a document at a time.
    SlowScan,
}

struct Staged {
    store: Arc<dyn Store>,
    fault: Fault,
    active: AtomicBool,
}

impl Staged {
    fn strikes(&self, fault: Fault) -> bool {
        self.fault == fault && self.active.load(Relaxed)
    }
}

#[async_trait]
impl Store for Staged {
    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        if self.strikes(Fault::CrashBeforeSwap) && writes[0].key == "docSchemas" {
            return Err(StoreError::Unavailable { store: "staged".into(), cause: "crash".into() });
        }
        self.store.write(bucket, writes).await
    }

    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        if scan.end.is_none() && self.strikes(Fault::SlowScan) {
            tokio::time::sleep(Duration::from_millis(20)).await;
            return self.store.scan(bucket, &Scan { limit: 1, ..scan.clone() }).await;
        }
        let batch = self.store.scan(bucket, scan).await;
        if scan.end.is_none() && self.strikes(Fault::WriteBehindScan) {
            let late = tagged("a", "1.0.0", json!({"bin": "top"})).to_string();
            self.store.write(bucket, vec![Write::put("late", late, Expect::Anything)]).await?;
        }
        batch
    }

    async fn buckets(&self) -> Result<Vec<String>> {
        self.store.buckets().await
    }

    async fn create_bucket(&self, bucket: &str) -> Result<bool> {
        self.store.create_bucket(bucket).await
    }

    async fn count(&self, bucket: &str) -> Result<u64> {
        self.store.count(bucket).await
    }

    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        self.store.get(bucket, keys).await
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        self.store.revisions(bucket, keys).await
    }

    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>> {
        self.store.changes(bucket, since).await
    }
}

/// A bucket that holds `a` 1.0.0, with the fault about to strike.
async fn stage(fault: Fault) -> (Fixture, Arc<Staged>) {
    let mut fixture = Fixture::new().await;
    fixture.publish("a", object(json!({}))).await;
    let staged = Arc::new(Staged { store: fixture.store.clone(), fault, active: true.into() });
    fixture.bucket = Bucket::open(staged.clone(), BUCKET, IfMissing::Fail).await.unwrap();
    (fixture, staged)
}

fn with_bin() -> Value {
    object(json!({"bin": {"type": "integer"}}))
}

#[tokio::test]
async fn a_crash_between_history_and_swap_loses_nothing() {
    for restarts in [false, true] {
        let (mut fixture, staged) = stage(Fault::CrashBeforeSwap).await;
        let before = fixture.stored("docSchemas").await;
        assert!(fixture.attempt("a", with_bin(), false).await.is_err());
        assert_eq!(fixture.stored("docSchemas").await, before);
        assert_eq!(fixture.stored("docSchemas0001").await, before);

        staged.active.store(false, Relaxed);
        if restarts {
            fixture.bucket = Bucket::open(staged, BUCKET, IfMissing::Fail).await.unwrap();
        }
        assert_eq!(fixture.publish("a", with_bin()).await, "1.1.0");
        assert_eq!(fixture.keys("docSchemas0").await, ["docSchemas0001"]);
    }
}

#[tokio::test]
async fn a_document_written_behind_the_scan_still_blocks() {
    let (fixture, _) = stage(Fault::WriteBehindScan).await;
    let impact = fixture.refusal("a", with_bin()).await.impact.unwrap();
    assert_eq!((impact.affected, &*impact.examples[0].key), (1, "late"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_long_scan_becomes_a_job_that_can_be_followed_or_cancelled() {
    let (fixture, staged) = stage(Fault::SlowScan).await;
    let writes = (0..2000).map(|number| Write::put(format!("k{number}"), "{}", Expect::Absent));
    fixture.store.write(BUCKET, writes.collect()).await.unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server =
        Server { url: format!("http://{}", listener.local_addr().unwrap()), process: None };
    let config = Config { patience: Duration::from_millis(10), ..Config::default() };
    tokio::spawn(docschema_server::serve(listener, staged.clone(), config, std::future::pending()));

    let start = || {
        let answer = server.send("POST schemas/a", json!({"schema": with_bin(), "base": "1.0.0"}));
        assert_eq!((answer.status, &answer.body["total"]), (202, &json!(2002)));
        answer.header("location").to_owned()
    };
    let ending = |path: &str| {
        std::iter::repeat_with(|| server.get(path).body)
            .find(|job| job["state"] != "running")
            .unwrap()
    };
    let cancelled = start();
    server.send(&format!("DELETE {cancelled}"), "");
    assert_eq!(ending(&cancelled)["state"], "cancelled");
    assert_eq!(server.get("schemas/a").body["title"], "a | 1.0.0");

    let followed = start();
    staged.active.store(false, Relaxed);
    let job = ending(&followed);
    assert_eq!((&job["status"], &job["result"]["version"]), (&json!(201), &json!("1.1.0")));
}
