//! Broken connections and servers that are killed.

use std::sync::{Arc, Barrier};

use docschema_store::{Expect, Outcome, Scan, Write};
use serde_json::{Value, json};

use super::Subject;
use crate::databases::couchdb::{self, CouchDb};
use crate::databases::fresh_name;
use crate::databases::mongodb::{self, MongoDb};
use crate::databases::relay::Relay;
use crate::support::Folder;

/// How a database is reached, and what marks its requests.
struct Wire {
    url: fn(u16) -> String,
    read: &'static str,
    write: &'static str,
}

const COUCHDB: Wire = Wire { url: CouchDb::url, read: "include_docs=true", write: "_bulk_docs" };
const MONGODB: Wire = Wire { url: MongoDb::url, read: "\0\x03hint\0", write: "\x02insert\0" };

#[tokio::test]
async fn a_lost_answer_is_made_up_for() {
    let ports = [couchdb::shared().await.port, mongodb::shared().await.port];
    for (wire, port) in [COUCHDB, MONGODB].into_iter().zip(ports) {
        let relay = Relay::to(port);
        let it = Subject::new(&Folder::on((wire.url)(relay.port), fresh_name())).await;
        it.put("taken", json!({"n": 0})).await;

        relay.lose_answer(wire.write, 0, || ());
        let writes = ["new", "taken"].map(|key| Write::put(key, r#"{"n":1}"#, Expect::Absent));
        let outcomes = it.write_all(writes).await;
        assert_eq!(
            outcomes,
            [Outcome::Created(it.revision("new").await.unwrap()), Outcome::Conflict]
        );
        assert!(relay.has_struck());

        relay.lose_answer(wire.read, 0, || ());
        assert_eq!(it.keys(Scan::ALL).await, ["new", "taken"]);
        assert!(relay.has_struck());
    }
}

#[tokio::test]
async fn work_resumes_after_couchdb_is_killed() {
    let server = CouchDb::start().await;
    resumes(COUCHDB, server.port, server, CouchDb::kill, CouchDb::restart).await;
}

#[tokio::test]
async fn work_resumes_after_mongodb_is_killed() {
    let server = MongoDb::standalone(&[]).await;
    resumes(MONGODB, server.port, server, MongoDb::kill, MongoDb::restart).await;
}

async fn resumes<S>(
    wire: Wire,
    port: u16,
    mut server: S,
    kill: fn(&mut S),
    restart: impl AsyncFn(&mut S),
) {
    let (relay, bucket) = (Relay::to(port), fresh_name());
    let retrying = |seconds| {
        let url = (wire.url)(relay.port);
        let joint = if url.contains('?') { '&' } else { '?' };
        Folder::on(format!("{url}{joint}retry={seconds}"), bucket.clone())
    };
    let folder = retrying(0);
    let killed_during = |line: &str, marker, passes, server: &mut S| {
        let meeting = Arc::new(Barrier::new(2));
        let held = meeting.clone();
        relay.lose_answer(marker, passes, move || (0..2).for_each(|_| _ = held.wait()));
        let command = folder.spawn(line);
        meeting.wait();
        kill(server);
        meeting.wait();
        let output = command.wait_with_output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        let named = error.contains(&format!("://127.0.0.1:{}", relay.port));
        assert!(output.status.code() == Some(2) && named, "{error}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let row = |n: u32| json!({"key": format!("row-{n:05}"), "docType": "row", "n": n % 10});
    folder.file("rows.jsonl", (0..10_000).map(|n| format!("{}\n", row(n))).collect::<String>());
    folder.file("row.json", json!({"properties": {"n": {"minimum": 1}}}));

    let import = "import rows.jsonl --key key --batch-size 1000 --json";
    // The import's note, and two batches.
    let stopped = killed_during(import, wire.write, 3, &mut server);
    assert_eq!(stopped["imported"], 2000);
    restart(&mut server).await;
    let rest =
        folder.run(&format!("{import} --resume {}", stopped["resume"].as_str().unwrap())).json();
    assert_eq!([&rest["imported"], &rest["conflicts"]], [8000, 0]);

    folder.run("publish row row.json");
    folder.run("settings --kind row=row");
    let audit = "audit --checkpoint checkpoint --failures failures.csv --json";
    // Only a later page or range starts from the key of a row.
    let stopped = killed_during(audit, "row-", 0, &mut server);
    assert!(
        stopped["complete"] == false && stopped["scanned"].as_u64() < Some(10_000),
        "{stopped}"
    );
    restart(&mut server).await;
    let report = folder.run(audit).json();
    assert_eq!([&report["scanned"], &report["valid"], &report["invalid"]], [10_000, 9000, 1000]);
    assert_eq!(folder.read("failures.csv").lines().count(), 1 + 1000);

    // With enough patience, a restart only delays.
    let it = Subject::new(&retrying(180)).await;
    kill(&mut server);
    let (outcome, ()) = tokio::join!(it.put("meanwhile", "{}"), restart(&mut server));
    assert!(matches!(outcome, Outcome::Created(_)));
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    for (scheme, path) in [("couchdb", ""), ("mongodb", "/a"), ("couchbase", "")] {
        let url = format!("{scheme}://me:secret@{address}{path}?timeout=1");
        let ran = Folder::on(url, "a".into()).run("export");
        let named = ran.error.contains(&format!("{scheme}://{address}{path}: no "));
        assert!(ran.status == 2 && named && !ran.error.contains("secret"), "{}", ran.error);
    }
}
