//! Buckets with a long history, which is read from digests and passed over by scans.

use docschema_api::DocumentQuery;
use docschema_bucket::Bucket;
use docschema_core::set::keys::DIGEST_PREFIX;
use docschema_store::IfMissing;
use serde_json::{Value, json};

use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, object, tagged};

const STATES: usize = 40;

/// `a` refers to `b`, which changes in every third state. `c` comes and goes, and `pad` is bulky.
fn state(number: usize) -> Value {
    let b = json!({"title": format!("b | 1.{}.0", number / 3), "maximum": number / 3});
    let a = json!({"title": format!("a | 1.{}.0", number / 7), "properties": {"n": {"$ref": "b"}}});
    let mut set = json!({"a": a, "b": b, "pad": {"description": "x".repeat(60_000)}});
    if number % 10 < 5 {
        set["c"] = json!({"description": format!("c{}", number / 10), "multipleOf": 0.5});
    }
    set
}

/// As a new process reads it: the steps, and each version with the state it resolves in.
async fn reopened(fixture: &Fixture) -> Value {
    let bucket = Bucket::open(fixture.store.clone(), fixture.bucket.name(), IfMissing::Fail);
    let snapshot = bucket.await.unwrap().snapshot().await.unwrap();
    let history = snapshot.catalog.history();
    let releases = history.names().flat_map(|name| history.releases(name));
    let releases = releases.map(|it| json!([it.name, it.version, it.value, it.state.get("b")]));
    json!({"steps": history, "releases": releases.collect::<Vec<_>>()})
}

async fn reads_the_same_from_digests(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    fixture.plant_all((1..=STATES).map(|n| (format!("docSchemas{n:04}"), state(n)))).await;
    fixture.plant("docSchemas", state(STATES + 1)).await;
    // `a` 1.1.0 was last current in state 13, where the maximum is 4.
    for (key, n) in [("a", 4), ("docSchemas0030x", 5), ("z", 4)] {
        fixture.plant(key, tagged("a", "1.1.0", json!({"n": n}))).await;
    }
    assert_eq!(fixture.folder.run("history").status, 0);
    assert_eq!(fixture.keys(DIGEST_PREFIX).await.len(), 0, "reading writes nothing");

    fixture.publish("d", object(json!({}))).await;
    let digests = fixture.keys(DIGEST_PREFIX).await;
    assert_eq!(digests.len(), 2);
    let digested = reopened(&fixture).await;
    let report = fixture.folder.run("audit --json").json();
    assert_eq!((&report["valid"], &report["invalid"]), (&json!(2), &json!(1)));
    let page = fixture.bucket.list(DocumentQuery::default()).await.unwrap();
    assert_eq!(page.documents.len(), 3);

    // The digests are what is read, and a damaged one is passed over.
    for (steps, is_same) in [("[]", false), ("[{", true)] {
        fixture.plant_all(digests.iter().map(|key| (key.clone(), json!({"steps": steps})))).await;
        assert_eq!(reopened(&fixture).await == digested, is_same, "{steps}");
    }
}

on_every_store!(reads_the_same_from_digests);

#[tokio::test]
async fn a_history_document_that_was_altered_is_read_again() {
    let fixture = Fixture::new().await;
    fixture.plant_all((1..=STATES).map(|n| (format!("docSchemas{n:04}"), state(n)))).await;
    fixture.plant("docSchemas", state(STATES + 1)).await;
    fixture.publish("d", object(json!({}))).await;
    let mut altered = state(2);
    altered["e"] = json!({"title": "e | 3.0.0"});
    fixture.plant("docSchemas0002", altered).await;
    assert_eq!(fixture.folder.run("show e@3.0.0").status, 0);
}

#[tokio::test]
async fn a_note_that_comes_after_its_commit_changes_the_etag_of_the_history() {
    let fixture = Fixture::new().await;
    fixture.plant("docSchemas", json!({"a": {"title": "a | 1.0.0"}})).await;
    let server = fixture.folder.serve("--bucket default");
    let first = server.get("history");
    let again = || server.ask("GET history", &[("if-none-match", first.header("etag"))], "");
    assert_eq!(again().status, 304);

    let note = json!({"name": "a", "version": "1.0.0", "time": "2027-01-01T00:00:00Z"});
    fixture.plant("docschema:publication:a@1.0.0", note.clone()).await;
    assert_eq!(again().body["publications"][0]["time"], note["time"]);
}
