//! Buckets that another program wrote in the stored convention.

use docschema_bucket::Error;
use docschema_core::evolution::Decision;
use docschema_store::Expect;
use serde_json::{Value, json};

use crate::support::{Fixture, object, tagged};

fn person(version: &str, properties: Value) -> Value {
    json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "title": format!("hr-person | {version}"),
        "type": "object",
        "properties": properties,
    })
}

async fn accepts(fixture: &Fixture, document: Value) -> bool {
    match fixture.bucket.put("probe", document.to_string().into(), Expect::Anything).await {
        Err(Error::Invalid { .. }) => false,
        outcome => outcome.unwrap().written.schema.is_some(),
    }
}

#[tokio::test]
async fn a_foreign_bucket_opens_unchanged_and_stays_conventional() {
    for prefix in ["docSchemas", "doc-schemas-"] {
        let fixture = Fixture::new().await;
        let age = json!({"type": "integer", "minimum": 0, "exclusiveMinimum": true});
        let old = json!({"hr-person": person("0.9.0", json!({"age": {"type": "string"}}))});
        let current = person("1.0.4", json!({"age": age}));
        let set =
            json!({"_id": "docSchemas", "_rev": "3-a", "docType": "set", "hr-person": current});
        fixture.plant(&format!("{prefix}0001"), old.clone()).await;
        fixture.plant("docSchemas", set.clone()).await;
        fixture.plant("_design/views", tagged("hr-person", "1.0.4", json!({"desk": "x"}))).await;
        fixture
            .plant("gone", tagged("hr-person", "1.0.4", json!({"_deleted": true, "desk": "x"})))
            .await;
        for kind in ["worker", "manager"] {
            let document = json!({"_id": kind, "docType": kind, "age": 30});
            fixture.plant(kind, tagged("hr-person", "1.0.4", document)).await;
        }

        let before = fixture.keys("").await;
        let server = fixture.folder.serve("--bucket default");
        assert_eq!(server.get("schemas").body, json!({"hr-person": current}));
        assert_eq!(server.get("schemas/hr-person/0.9.0").body, old["hr-person"]);
        assert_eq!(server.get("docs").body["documents"].as_array().unwrap().len(), 2);
        assert_eq!(fixture.keys("").await, before);
        assert_eq!(fixture.stored("docSchemas").await, set);

        let fields = json!({"age": age, "desk": {"type": "integer"}});
        let body = json!({"schema": person("1.0.4", fields.clone()), "base": "1.0.4"});
        let published = server.send("POST schemas/hr-person", body).body;
        assert_eq!(published["version"], "1.1.0");
        assert_eq!(published["report"]["impact"]["scanned"], 2);

        let mut expected = set.clone();
        expected["hr-person"] = person("1.1.0", fields);
        assert_eq!(fixture.stored("docSchemas").await, expected);
        assert_eq!(fixture.stored(&format!("{prefix}0001")).await, old);
        let archived = fixture.stored(&format!("{prefix}0002")).await;
        assert_eq!(archived, json!({"docType": "set", "hr-person": current}));
        assert_eq!(fixture.keys(&format!("{prefix}0")).await.len(), 2);

        assert!(accepts(&fixture, tagged("hr-person", "0.9.0", json!({"age": "x"}))).await);
        assert!(!accepts(&fixture, tagged("hr-person", "1.0.4", json!({"age": 0}))).await);
        assert!(accepts(&fixture, tagged("hr-person", "1.0.4", json!({"desk": "x"}))).await);
        assert!(!accepts(&fixture, json!({"docSchema": "hr-person", "age": 0})).await);
    }
}

#[tokio::test]
async fn history_numbers_go_on_past_9999() {
    let fixture = Fixture::new().await;
    let state = |text: &str| json!({"a": {"title": "a | 1.0.0", "description": text}});
    fixture.plant("docSchemas9999", state("older")).await;
    fixture.plant("docSchemas10000", state("newer")).await;
    fixture.plant("docSchemas", json!({"a": {"title": "a | 1.0.1"}})).await;
    assert_eq!(fixture.folder.run("show a@1.0.0").json()["description"], "newer");
    assert_eq!(fixture.publish("a", json!({"description": "new"})).await, "1.0.2");
    assert_eq!(fixture.stored("docSchemas10001").await["a"]["title"], "a | 1.0.1");
}

#[tokio::test]
async fn a_title_without_a_version_counts_as_the_first() {
    let fixture = Fixture::new().await;
    fixture.plant("docSchemas", json!({"a": {"title": "Things", "type": "object"}})).await;
    assert_eq!(fixture.publish("a", object(json!({"x": {"type": "string"}}))).await, "1.1.0");
    assert_eq!(fixture.folder.run("show a@1.0.0").json()["title"], "Things");
}

#[tokio::test]
async fn an_invalid_stored_schema_is_left_behind_only_by_a_major_version() {
    let fixture = Fixture::new().await;
    fixture.plant("docSchemas", json!({"a": {"title": "a | 1.0.0", "type": "objekt"}})).await;
    fixture.folder.file("a.json", object(json!({})));
    assert_eq!(fixture.folder.run("publish a a.json").status, 3);
    assert_eq!(fixture.refusal("a", object(json!({}))).await.decision, Decision::Refused);
    assert_eq!(fixture.folder.run("publish a a.json --major --json").json()["version"], "2.0.0");
}

#[tokio::test]
async fn a_corrupt_set_is_named_and_left_alone() {
    let fixture = Fixture::new().await;
    fixture.plant("docSchemas", json!([1])).await;
    let error = fixture.attempt("a", json!({}), false).await.unwrap_err();
    assert!(matches!(error, Error::Corrupt { key, .. } if key == "docSchemas"));
    assert_eq!(fixture.stored("docSchemas").await, json!([1]));
}
