//! What is particular to CouchDB.

use docschema_store::{Expect, Outcome, Scan, Write};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::Subject;
use crate::databases::couchdb::{CouchDb, PASSWORD, shared};
use crate::support::Folder;

#[tokio::test]
async fn one_bad_document_does_not_sink_its_batch() {
    let it = Subject::new(&shared().await.folder()).await;
    let huge = json!({"text": "x".repeat(8_000_001)}).to_string();
    let documents = [
        ("first", "{}", ""),
        ("_key", "{}", "reserves the keys"),
        ("field", r#"{"_own":1}"#, "_own"),
        ("dropped", r#"{"_conflicts":[]}"#, "_conflicts"),
        ("stub", r#"{"_deleted":true}"#, "_deleted"),
        ("moved", r#"{"_id":"elsewhere"}"#, "is not its key"),
        ("rounded", r#"{"a":[1,0.12345678901234567890]}"#, "/a/1"),
        ("attached", r#"{"_attachments":{"a":{"stub":true}}}"#, "stub"),
        ("nested", r#"{"a":{"_id":1,"_own":2},"_rev":"9-stale"}"#, ""),
        ("huge", &huge, "too_large"),
        ("last", "{}", ""),
    ];
    let writes = documents.map(|(key, text, _)| Write::put(key, text, Expect::Absent));
    for ((key, _, cause), outcome) in documents.into_iter().zip(it.write_all(writes).await) {
        match outcome {
            Outcome::Refused(said) => assert!(!cause.is_empty() && said.contains(cause), "{said}"),
            outcome => assert!(cause.is_empty(), "{key}: {outcome:?}"),
        }
        assert_eq!(it.revision(key).await.is_some(), cause.is_empty(), "{key}");
    }
}

#[tokio::test]
async fn every_double_that_is_let_in_comes_back() {
    let it = Subject::new(&shared().await.folder()).await;
    let doubles = prop::collection::vec(
        prop::num::f64::NORMAL | prop::num::f64::NEGATIVE | prop::num::f64::POSITIVE,
        5000,
    );
    let mut doubles = doubles.new_tree(&mut TestRunner::deterministic()).unwrap().current();
    doubles.extend([f64::MAX, f64::MIN_POSITIVE]);
    it.put("k", json!({"all": doubles})).await;
    let stored = it.content("k").await.unwrap()["all"].take();
    assert_eq!(serde_json::from_value::<Vec<f64>>(stored).unwrap(), doubles);
}

#[tokio::test]
async fn writing_a_document_back_keeps_its_attachments() {
    let (server, folder) = (shared().await, shared().await.folder());
    let it = Subject::new(&folder).await;
    let document = json!({"n": 1, "_attachments": {"note": {"data": "NDI="}}});
    server.ask(&format!("PUT /{}/k", it.bucket), document);
    let edited = it.text("k").await.unwrap().replace(r#""n":1"#, r#""n":2"#);
    assert!(matches!(it.put("k", edited).await, Outcome::Replaced(_)));
    let note = || server.ask(&format!("GET /{}/k/note", it.bucket), "");
    assert_eq!(note().1, 42);

    assert_eq!(folder.pipe(r#"{"_id":"k","n":3}"#, "import - --mode upsert").error, "");
    assert_eq!((it.content("k").await.unwrap()["n"].take(), note().1), (3.into(), 42.into()));
    assert_eq!(folder.serve("").send("PUT docs/k", json!({"n": 4})).status, 200);
    assert_eq!(note().1, 42);
    it.put("k", json!({"_attachments": {}})).await;
    assert_eq!(note().0, 404);
}

/// Leaves three rival revisions, as replication does. The one with `n` 3 wins.
pub fn conflicted(server: &CouchDb, bucket: &str, key: &str) {
    let rival = |n: u8| json!({"_id": key, "_rev": format!("1-{n:032}"), "n": n});
    let body = json!({"new_edits": false, "docs": ([1, 2, 3].map(rival))});
    assert_eq!(server.ask(&format!("POST /{bucket}/_bulk_docs"), body).0, 201);
}

#[tokio::test]
async fn conflicts_are_counted_and_deleted_with_their_document() {
    let (couch, folder) = (shared().await, shared().await.folder());
    let it = Subject::new(&folder).await;
    conflicted(couch, &it.bucket, "torn");
    it.put("whole", json!({"inner": {"_conflicts": ["1-a"]}})).await;
    let scanned = it.store.scan(&it.bucket, &Scan::ALL).await.unwrap();
    let fetched = it.store.fetch(&it.bucket, &["torn", "none", "whole"]).await.unwrap();
    for batch in [scanned, fetched] {
        assert_eq!(batch.iter().len(), 2);
        assert_eq!(batch.conflicted, ["torn"]);
    }
    assert_eq!(it.content("torn").await, Some(json!({"n": 3})));

    let counted = |line: &str| {
        folder.run(&format!("audit --json {line}")).json()["conflicted"].as_u64().unwrap()
    };
    assert_eq!(["--split 1/1", "--sample 5", "--kind other"].map(counted), [1, 1, 0]);
    assert_eq!(counted("--split 1/2") + counted("--split 2/2"), 1);
    assert!(folder.run("audit").out.contains("1 document with conflicting revisions"));

    let server = folder.serve("");
    let loser = format!("1-{:032}", 2);
    assert_eq!(server.ask("DELETE docs/torn", &[("if-match", &loser)], "").status, 412);
    let stored = couch.ask(&format!("GET /{}/torn?conflicts=true", it.bucket), "").1;
    assert_eq!(stored["_conflicts"].as_array().unwrap().len(), 2);
    assert_eq!(server.send("DELETE docs/torn", "").status, 204);
    assert_eq!(couch.ask(&format!("GET /{}/torn", it.bucket), "").0, 404);
}

#[tokio::test]
async fn a_document_with_a_stale_revision_overwrites_nothing() {
    let folder = shared().await.folder();
    let (it, server) = (Subject::new(&folder).await, folder.serve(""));
    it.put("k", json!({"n": 1})).await;
    let mut read = server.get("docs/k").body;
    read["n"] = 2.into();
    assert_eq!(server.send("PUT docs/k", &read).status, 200);
    read["n"] = 3.into();
    for headers in [&[][..], &[("if-match", "*")]] {
        assert_eq!(server.ask("PUT docs/k", headers, &read).status, 412);
    }
    assert_eq!(it.content("k").await, Some(json!({"n": 2})));
    let current = it.revision("k").await.unwrap();
    assert_eq!(server.ask("PUT docs/k", &[("if-match", &current)], &read).status, 200);
    server.send("DELETE docs/k", "");
    assert_eq!(server.send("PUT docs/k", &read).status, 412);

    // Elsewhere `_rev` is a field like any other.
    let embedded = Folder::new();
    Subject::new(&embedded).await;
    assert_eq!(embedded.serve("").send("PUT docs/k", &read).status, 201);
}

#[tokio::test]
async fn other_programs_see_the_convention_and_design_documents_are_not_data() {
    let (server, folder) = (shared().await, shared().await.folder());
    folder.file("a.json", r#"{"properties": {"n": {"maximum": 0.50000000000000000001}}}"#);
    assert_eq!(folder.run("publish a a.json").status, 0);
    let bucket = folder.bucket();
    let set = server.ask(&format!("GET /{bucket}/docSchemas"), "").1;
    assert_eq!(set["a"]["title"], "a | 1.0.0");
    assert_eq!(set["a"]["properties"]["n"], json!({"maximum": 0.5}));
    assert!(folder.run("show a").out.contains("0.50000000000000000001"));

    server.ask(&format!("PUT /{bucket}/_design/app"), "{}");
    server.ask(&format!("PUT /{bucket}/k"), "{}");
    assert_eq!(folder.run("export").json()["_id"], "k");
}

#[tokio::test]
async fn another_validator_refuses_documents_one_by_one() {
    let (server, folder) = (shared().await, shared().await.folder());
    let it = Subject::new(&folder).await;
    let validator = "function (doc) { if (doc.bad) throw {forbidden: {why: 'bad'}}; }";
    server
        .ask(&format!("PUT /{}/_design/app", it.bucket), json!({"validate_doc_update": validator}));
    assert!(it.refusal("k", r#"{"bad":true}"#).await.contains(r#"{"why":"bad"}"#));
}

#[tokio::test]
async fn mistakes_in_the_url_are_explained_without_the_password() {
    let existing = shared().await.folder();
    Subject::new(&existing).await;
    let url = CouchDb::url(shared().await.port);
    for (url, bucket, expected) in [
        (url.clone(), "HR_RECORDS", "lower-case"),
        (format!("{url}/{}", existing.bucket()), "a", "not the root of a CouchDB server"),
        (url.replace(PASSWORD, &format!("{PASSWORD}/x")), "a", "password is incorrect"),
        (format!("{url}?retyr=1"), "a", "only the options timeout and retry"),
        (url.replace("://", ":/"), "a", "must start with one of couchdb://"),
        (url.replace("couchdb:", "http:"), "a", "must start with one of couchdb://"),
        (url.replace("couchdb:", "couchdbs:") + "?timeout=1", "a", "couchdbs://127.0.0.1"),
    ] {
        let ran = Folder::on(url, bucket.into()).pipe("{}", "import -");
        assert_eq!(ran.status, 2);
        assert!(ran.error.contains(expected) && !ran.error.contains(PASSWORD), "{}", ran.error);
    }
}
