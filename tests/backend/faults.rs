//! Crashes, racing writes and slow scans, staged by a layer over the real store.

use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use docschema_bucket::Bucket;
use docschema_server::Config;
use docschema_store::{Batch, Expect, IfMissing, Outcome, Result, Scan, Store, Write, async_trait};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::databases::until;
use crate::staged::{Script, Staged, crash};
use crate::support::{BUCKET, Fixture, Server, object, tagged};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    CrashBeforeSwap,
    WriteBehindScan,
    /// Scans of the whole bucket crawl, a document at a time.
    SlowScan,
    /// The store goes away after the first batch of a scan.
    LostInScan,
    /// It goes away in the middle of the batch of writes that holds the tenth document.
    LostInWrite,
    /// Another program publishes, and writes a document of the new version, as a scan begins.
    PublishDuringScan,
}

struct Armed {
    fault: Fault,
    active: AtomicBool,
}

impl Armed {
    fn strikes(&self, fault: Fault) -> bool {
        self.fault == fault && self.active.load(Relaxed)
    }
}

#[async_trait]
impl Script for Armed {
    async fn write(
        &self,
        store: &dyn Store,
        bucket: &str,
        writes: Vec<Write>,
    ) -> Result<Vec<Outcome>> {
        if self.strikes(Fault::CrashBeforeSwap) && writes[0].key == "docSchemas" {
            return Err(crash());
        }
        if self.strikes(Fault::LostInWrite) && writes.iter().any(|it| it.key.ends_with("010")) {
            return store.write(bucket, writes[..2].to_vec()).await.and(Err(crash()));
        }
        store.write(bucket, writes).await
    }

    async fn scan(&self, store: &dyn Store, bucket: &str, scan: &Scan) -> Result<Batch> {
        if scan.end.is_none() && self.strikes(Fault::SlowScan) {
            tokio::time::sleep(Duration::from_millis(20)).await;
            return store.scan(bucket, &Scan { limit: 1, ..scan.clone() }).await;
        }
        if scan.end.is_none() && scan.start != Bound::Unbounded && self.strikes(Fault::LostInScan) {
            return Err(crash());
        }
        if scan.end.is_none() && self.strikes(Fault::PublishDuringScan) {
            let set = json!({"a": {"title": "a | 2.0.0"}});
            let documents = [("docSchemas", set), ("new", tagged("a", "2.0.0", json!({})))];
            let writes =
                documents.map(|(key, it)| Write::put(key, it.to_string(), Expect::Anything));
            store.write(bucket, writes.into()).await?;
        }
        let batch = store.scan(bucket, scan).await;
        if scan.end.is_none() && self.strikes(Fault::WriteBehindScan) {
            let late = tagged("a", "1.0.0", json!({"bin": "top"})).to_string();
            store.write(bucket, vec![Write::put("late", late, Expect::Anything)]).await?;
        }
        batch
    }
}

/// A bucket that holds `a` 1.0.0, with the fault about to strike.
async fn stage(fault: Fault) -> (Fixture, Arc<Staged<Armed>>) {
    let mut fixture = Fixture::new().await;
    fixture.publish("a", object(json!({}))).await;
    let staged = Arc::new(Staged {
        store: fixture.store.clone(),
        script: Armed { fault, active: true.into() },
    });
    fixture.bucket = Bucket::open(staged.clone(), BUCKET, IfMissing::Fail).await.unwrap();
    (fixture, staged)
}

/// Over 5,000 documents. It runs one job at a time, and soon answers with 202.
async fn serve(fixture: &Fixture, staged: &Arc<Staged<Armed>>) -> Server {
    serve_until(fixture, staged, std::future::pending()).await.0
}

async fn serve_until(
    fixture: &Fixture,
    staged: &Arc<Staged<Armed>>,
    stop: impl Future<Output = ()> + Send + 'static,
) -> (Server, JoinHandle<()>) {
    let version = |number| if number % 7 == 0 { "0.0.1" } else { "1.0.0" };
    fixture
        .plant_all((0..5000).map(|it| (format!("k{it}"), tagged("a", version(it), json!({})))))
        .await;
    let config = Config { patience: Duration::from_millis(10), max_jobs: 1, ..Config::default() };
    Server::within(staged.clone(), config, stop).await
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

        staged.script.active.store(false, Relaxed);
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
    let server = serve(&fixture, &staged).await;

    let start = || {
        let answer = server.send("POST schemas/a", json!({"schema": with_bin(), "base": "1.0.0"}));
        assert_eq!((answer.status, &answer.body["total"]), (202, &json!(5002)));
        answer.header("location").to_owned()
    };
    let cancelled = start();
    server.send(&format!("DELETE {cancelled}"), "");
    assert_eq!(server.ending(&cancelled)["state"], "cancelled");
    assert_eq!(server.get("schemas/a").body["title"], "a | 1.0.0");

    let followed = start();
    staged.script.active.store(false, Relaxed);
    let job = server.ending(&followed);
    assert_eq!((&job["status"], &job["result"]["version"]), (&json!(201), &json!("1.1.0")));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn stopping_cancels_the_jobs() {
    let ((fixture, staged), (stop, stopped)) =
        (stage(Fault::SlowScan).await, tokio::sync::oneshot::channel());
    let (server, serving) = serve_until(&fixture, &staged, async { stopped.await.unwrap() }).await;
    let request = json!({"schema": with_bin(), "base": "1.0.0"});
    assert_eq!(server.send("POST schemas/a", request).status, 202);
    stop.send(()).unwrap();
    serving.await.unwrap();
    // Neither has the job run to its end, nor does it still hold the store.
    assert_eq!(fixture.stored("docSchemas").await["a"]["title"], "a | 1.0.0");
    drop(fixture.bucket);
    until("the job to go", async || Arc::strong_count(&staged) == 1).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn jobs_past_the_limit_are_refused_while_other_requests_go_on() {
    let (fixture, staged) = stage(Fault::SlowScan).await;
    let server = serve(&fixture, &staged).await;
    let running = server.send("POST audit", "").header("location").to_owned();
    let refused = server.send("POST export", "");
    assert_eq!((refused.status, refused.header("retry-after")), (429, "5"));
    assert_eq!(server.send("PUT docs/z", "{}").status, 201);
    assert_eq!(server.get(&running).body["partial"]["complete"], false);

    server.send(&format!("DELETE {running}"), "");
    let resume = server.ending(&running)["result"]["partial"].take();
    staged.script.active.store(false, Relaxed);
    assert_eq!(
        server.finish(server.send("POST audit", json!({"resume": resume})))["scanned"],
        5001
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_audit_that_loses_its_store_fails_and_can_be_resumed() {
    let (fixture, staged) = stage(Fault::LostInScan).await;
    let server = serve(&fixture, &staged).await;
    let problem = server.finish(server.send("POST audit", ""));
    let partial = &problem["partial"];
    assert_eq!(json!([problem["status"], partial["complete"]]), json!([503, false]));
    let export = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let export = export.post(format!("{}/api/buckets/{BUCKET}/export", server.url)).send_empty();
    assert!(export.and_then(|mut answer| answer.body_mut().read_to_string()).is_err());

    staged.script.active.store(false, Relaxed);
    let whole = fixture.folder.run("audit --json").json();
    assert_eq!(server.finish(server.send("POST audit", json!({"resume": partial}))), whole);
    assert_eq!(server.send("POST audit", json!({"resume": partial, "kinds": ["k"]})).status, 422);
}

#[tokio::test]
async fn a_killed_audit_resumes_from_its_checkpoint_and_lists_each_failure_once() {
    let fixture = Fixture::new().await;
    fixture
        .plant_all((0..30_000).map(|it| (format!("k{it}"), tagged("gone", "1", json!({})))))
        .await;
    let (folder, line) = (&fixture.folder, "audit --json --checkpoint saved --failures out.csv");
    let whole = folder.run("audit --json --failures whole.csv").json();
    let saved = folder.0.path().join("saved");
    // A run can finish before it is caught, and is then tried again.
    while !saved.exists() {
        let mut process = folder.spawn(line);
        while !saved.exists() && process.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        process.kill().and_then(|()| process.wait()).unwrap();
    }
    // Only an audit that started afresh would notice.
    fixture.bucket.force_delete("k0", Expect::Anything).await.unwrap();
    assert_eq!(folder.run(line).json(), whole);
    assert!(folder.read("out.csv") == folder.read("whole.csv") && !saved.exists());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_version_published_during_an_audit_is_not_reported_as_unknown() {
    let (fixture, _) = stage(Fault::PublishDuringScan).await;
    let mut audit = fixture.bucket.audit(Default::default(), &Default::default()).await.unwrap();
    while audit.advance().await.unwrap().is_some() {}
    assert_eq!((audit.report.valid, audit.report.unknown), (1, 0));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_import_that_loses_its_store_resumes_without_loss_or_repeat() {
    let (fixture, staged) = stage(Fault::LostInWrite).await;
    let server = serve(&fixture, &staged).await;
    let lines: String = (0..20).map(|it| format!("{{\"docType\":\"new\",\"n\":{it}}}\n")).collect();
    let problem = server.finish(server.send("POST import?batch_size=4", &lines));
    assert_eq!(json!([problem["status"], problem["partial"]["imported"]]), json!([503, 8]));

    let resume =
        format!("import - --json --resume {}", problem["partial"]["resume"].as_str().unwrap());
    assert!(fixture.folder.pipe("{}", &resume).error.contains("is not the token"));
    assert_eq!(fixture.folder.pipe(&lines, &resume).json()["imported"], 12);
    assert_eq!(fixture.folder.run("export --kind new").out, lines);
}
