//! What is particular to CouchDB.

use docschema_store::{Expect, Outcome, Write};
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
    assert_eq!(server.ask(&format!("GET /{}/k/note", it.bucket), "").1, 42);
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
