//! Buckets that a team keeps in its own layouts.

use docschema_core::compact::batch::Batch;
use serde_json::{Value, json};

use super::{data, printed};
use crate::databases::{self, on_every_store};
use crate::support::{Fixture, Folder, object};

on_every_store!(documents_are_read_by_layout_and_range_of_versions);

async fn shapes(folder: Folder) -> Fixture {
    let fixture = Fixture::on(folder).await;
    for id in ["square/v1", "square/v2", "square/v10", "circle/v1"] {
        let key = id.replace('/', "-");
        fixture.plant(&format!("datatype/{id}"), json!({"fields": ["size"]})).await;
        fixture.plant(&key, json!({"datatype": id, "data": [key], "owner": "ops"})).await;
    }
    fixture
}

async fn documents_are_read_by_layout_and_range_of_versions(folder: Folder) {
    let fixture = shapes(folder).await;
    let sizes = |range: &str| -> Value {
        let found = printed(&fixture.folder, &format!("export --layout {range}"));
        found.into_iter().map(|mut document| document["size"].take()).collect()
    };
    assert_eq!(sizes("square"), json!(["square-v1", "square-v10", "square-v2"]));
    assert_eq!(sizes("square/v2.."), json!(["square-v10", "square-v2"]));
    assert_eq!(sizes("square/v1..v9"), json!(["square-v1", "square-v2"]));
    assert_eq!(printed(&fixture.folder, "export").len(), 4);
    assert!(fixture.folder.run("export --layout hexagon").error.contains("hexagon is unknown"));

    let (server, mut after, mut keys) = (fixture.folder.serve(""), Some(String::new()), Vec::new());
    while let Some(from) = after {
        let answer = server.get(&format!("batch?layout=square&limit=2&keys=true{from}"));
        let paging = Batch::read(answer.text.as_bytes()).unwrap().paging;
        keys.push(paging.keys.unwrap());
        after = paging.next.map(|next| format!("&after={next}"));
    }
    assert_eq!(json!(keys), json!([["square-v1", "square-v10"], ["square-v2"]]));
}

#[tokio::test]
async fn couchdb_gets_a_view_by_layout() {
    let server = databases::couchdb::shared().await;
    let fixture = shapes(server.folder()).await;
    printed(&fixture.folder, "export --layout circle");
    let view =
        format!("GET /{}/_design/docschema-layouts/_view/by_layout", fixture.folder.bucket());
    let rows = server.ask(&view, "").1["rows"].take();
    let keys: Value = rows.as_array().unwrap().iter().map(|row| row["key"].clone()).collect();
    assert_eq!(keys, json!([["circle", 1], ["square", 1], ["square", 2], ["square", 10]]));
}

#[tokio::test]
async fn a_running_server_learns_layouts_and_keeps_documents_in_theirs() {
    let fixture = Fixture::new().await;
    let server = fixture.folder.serve("");
    fixture.plant("datatype/point/v1", json!({"fields": ["x", "y"]})).await;
    assert_eq!(
        server.send("PUT docs/p", json!({"datatype": "point/v1", "data": [1, 2]})).status,
        201
    );
    fixture.plant("datatype/point/v2", json!({"fields": ["y", "x"]})).await;
    fixture.plant("q", json!({"datatype": "point/v2", "data": [1, 2]})).await;
    assert_eq!(server.get("docs/q").body, json!({"x": 2, "y": 1}));
    assert_eq!(server.send("PUT docs/q", json!({"x": 5, "y": 1})).status, 200);
    assert_eq!(server.get("docs/q?raw=true").body, json!({"datatype": "point/v2", "data": [1, 5]}));

    for (route, body, status, cause) in [
        ("PUT docs/r", json!({"datatype": "point/v1", "data": [1]}), 422, "has 2 fields"),
        ("PUT docs/r", json!({"datatype": "point/v3", "data": []}), 422, "point/v3 is unknown"),
        ("PUT docs/datatype%2Fpoint%2Fv1", json!({"fields": ["y", "x"]}), 409, "`y` moved"),
        ("PUT docs/datatype%2Fa%2Fv1", json!({"fields": [["a/v1"]]}), 422, "cycle"),
        ("DELETE docs/datatype%2Fpoint%2Fv1", json!({}), 403, "reserved"),
        ("POST layouts/line", json!({"fields": [["point/v9"]]}), 422, "point/v9 is unknown"),
    ] {
        let answer = server.send(route, body);
        assert!(answer.status == status && answer.text.contains(cause), "{route}: {}", answer.text);
    }
    let published = server.send("POST layouts/point", json!({"fields": ["y", "x", "z"]})).body;
    assert_eq!(
        [&published["layout"], &published["report"]["safe"]],
        [&json!("point/v3"), &json!(true)]
    );
}

#[test]
fn an_imported_bucket_is_tied_to_a_schema_whose_issues_name_the_field() {
    let folder = Folder::new();
    let dump = r#"{"_id":"datatype/point/v1","fields":["x","y"]}
        {"_id":"good","datatype":"point/v1","data":[1,2]}
        {"_id":"bad","datatype":"point/v1","data":[1,"far"]}
        {"_id":"short","datatype":"point/v1","data":[1]}"#;
    assert_eq!(folder.pipe(dump, "import -").status, 0);
    folder.file("point.json", object(json!({"x": {"type": "number"}, "y": {"type": "number"}})));
    assert_eq!(folder.run("publish point point.json").status, 0);
    assert_eq!(folder.run("layouts tie point/v1 point").status, 0);
    let report = folder.run("audit --json").json();
    assert_eq!([&report["scanned"], &report["valid"]], [3, 1]);
    let failures = report["failures"].to_string();
    assert!(failures.contains("/y") && failures.contains("has 2 fields"), "{failures}");

    for encoding in ["bytes", "plain", "positional"] {
        assert_eq!(
            folder.run(&format!("compact point --as {encoding} --json")).json()["documents"]["changed"],
            2
        );
    }
    let stored = folder.run("export --raw").out;
    assert_eq!(
        data(stored.lines().nth(1).unwrap()),
        json!({"datatype": "point/v1", "data": [1, 2]})
    );

    folder.file("swapped.json", json!({"fields": ["y", "x"]}));
    let check = folder.run("layouts check point/v1 swapped.json");
    assert!(
        check.status == 1 && check.out.contains("slot 0, x, would be read as y"),
        "{}",
        check.out
    );
}
