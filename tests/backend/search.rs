//! Searching documents, exporting and fixing those found, and previewing a file before its import.

use docschema_api::SearchRequest;
use docschema_bucket::Progress;
use docschema_core::audit::AuditReport;
use docschema_core::select::{Search, Status};
use serde_json::{Value, json};

use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, Server, object, tagged};

on_every_store!(each_cause_of_an_audit_finds_as_many_documents_as_it_counts);

const BOOKS: usize = 300;

/// Books with every sort of fault, at random.
async fn library(folder: Folder) -> Fixture {
    let fixture = Fixture::on(folder).await;
    fixture.publish("author", object(json!({"name": {"type": "string"}}))).await;
    let key = json!({"type": "string", "x-references": "author"});
    let book = json!({
        "pages": {"type": "integer", "minimum": 1},
        "tags": {"type": "array", "items": {"type": "string"}},
        "editor": key,
        "authors": {"type": "array", "items": key},
    });
    fixture.publish("book", object(book)).await;
    let changes = [
        ("pages", json!("12")),
        ("pages", json!(0)),
        ("tags", json!(["a", 1, 2])),
        ("editor", json!("nobody")),
        ("editor", json!("book-000")),
        ("authors", json!(["ann", "gone"])),
        ("shelf", json!(4)),
        ("docSchemaVersion", json!("9.0.0")),
        ("docSchema", json!("film")),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let book = |number: usize| {
        let mut book = tagged("book", "1.0.0", json!({"pages": number + 1, "authors": ["ann"]}));
        for (field, value) in &changes {
            if random.u8(..11) == 0 && number > 0 {
                book[field] = value.clone();
            }
        }
        (format!("book-{number:03}"), book)
    };
    fixture.plant_all((0..BOOKS).map(book)).await;
    fixture.plant("ann", tagged("author", "1.0.0", json!({"name": "Änn \"Nan\" Öst"}))).await;
    fixture.plant("note", json!({"docType": "note", "lines": [{"text": "Call ÄNN"}]})).await;
    fixture.plant("stray", json!({"weight": 1.25})).await;
    fixture
}

async fn keys(fixture: &Fixture, search: &Search, mut skip: u64) -> Vec<String> {
    let (mut keys, mut after) = (Vec::new(), None);
    loop {
        let request = SearchRequest { search: search.clone(), after, skip, limit: Some(70) };
        let page = fixture.bucket.search(request, &Progress::default()).await.unwrap();
        keys.extend(page.documents.into_iter().map(|it| it.key));
        (after, skip) = (page.next, skip - page.skipped);
        if after.is_none() {
            return keys;
        }
    }
}

fn total(server: &Server, search: &Value) -> Value {
    server.finish(server.send("POST search/count", search))["total"].take()
}

async fn each_cause_of_an_audit_finds_as_many_documents_as_it_counts(folder: Folder) {
    let fixture = library(folder).await;
    let report: AuditReport =
        serde_json::from_value(fixture.folder.run("audit --json").json()).unwrap();
    let mut causes = Vec::new();
    for (status, groups, whole) in [
        (Status::Valid, &vec![], Some(report.valid)),
        (Status::Invalid, &report.failures, Some(report.invalid)),
        (Status::UnknownVersion, &report.unknown_versions, Some(report.unknown)),
        (Status::Untagged, &report.untagged_kinds, Some(report.untagged)),
        (Status::Undeclared, &report.undeclared, None),
    ] {
        causes.extend(groups.iter().map(|group| (Search::of_group(status, group), group.count)));
        causes.extend(whole.map(|count| (Search { status: Some(status), ..Search::ALL }, count)));
    }
    causes.extend(report.relations.broken.iter().map(|it| (Search::of_broken(it), it.count)));
    for own in &report.versions {
        for version in [own.version.to_string(), own.version.major.to_string()] {
            let search =
                Search { schema: Some(own.schema.clone()), version: Some(version), ..Search::ALL };
            causes.push((search, own.valid + own.invalid));
        }
    }
    assert!(causes.len() >= 16, "{causes:#?}");
    for (search, count) in causes {
        let found = keys(&fixture, &search, 0).await;
        let counted =
            fixture.bucket.count_found(search.clone(), &Progress::default()).await.unwrap();
        assert_eq!([found.len() as u64, counted.total], [count; 2], "{search:?}");
        assert_eq!(keys(&fixture, &search, 1).await, found[1..], "{search:?}");
    }
}

#[tokio::test]
async fn text_is_found_in_keys_and_values_however_they_are_stored() {
    let fixture = library(Folder::new()).await;
    for form in ["plain", "positional", "bytes", "short-names"] {
        fixture.folder.run(&format!("compact author --as {form}"));
        for (text, expected) in [
            (" äNN ", &["ann", "note"][..]),
            ("\"nan\" ö", &["ann"]),
            ("K-299", &["book-299"]),
            ("1.25", &["stray"]),
            ("weight", &[]),
            ("1.0.0", &[]),
        ] {
            let search = Search { text: Some(text.into()), ..Search::ALL };
            assert_eq!(keys(&fixture, &search, 0).await, expected, "{text} as {form}");
        }
    }
}

#[tokio::test]
async fn a_search_is_exported_whole_and_a_senseless_one_is_refused() {
    let fixture = library(Folder::new()).await;
    let server = fixture.folder.serve("");
    let search = json!({"status": "valid", "where": ["pages > 100"], "text": "book-1"});
    let lines = server.send("POST export", json!({"search": search})).text.lines().count();
    assert!(lines > 20 && total(&server, &search) == lines, "{lines}");
    for (search, status, cause) in [
        (json!({"schema": "bok"}), 404, "no schema named"),
        (json!({"where": ["pages"]}), 422, "neither a comparison"),
        (json!({"field": "/pages"}), 422, "needs the status"),
        (json!({"txet": "a"}), 400, "unknown field"),
    ] {
        let answer = server.send("POST search", json!({"search": search}));
        assert!(answer.status == status && answer.text.contains(cause), "{}", answer.text);
    }
}

#[tokio::test]
async fn a_fix_takes_out_broken_keys_and_no_others() {
    let fixture = library(Folder::new()).await;
    let server = fixture.folder.serve("");
    let wrong_kind = total(&server, &json!({"status": "wrong_kind"}));
    let only = json!({"schema": "book", "status": "dangling"});
    let before = total(&server, &only);
    let list =
        Search { status: Some(Status::Dangling), field: Some("authors[]".into()), ..Search::ALL };
    let holders = keys(&fixture, &list, 0).await;

    let request = json!({"name": "book", "only": only, "apply": true});
    let done = server.finish(server.send("POST fix", request));
    assert_eq!(total(&server, &only), done["documents"]["failed"], "{done}");
    assert!(done["documents"]["changed"].as_u64() > Some(20), "{done}");
    let left = keys(&fixture, &list, 0).await;
    assert!(left.len() < holders.len());
    for key in holders.iter().filter(|key| !left.contains(key)) {
        assert_eq!(fixture.stored(key).await["authors"], json!(["ann"]));
    }
    assert!(total(&server, &json!({"status": "wrong_kind"})).as_u64() <= wrong_kind.as_u64());
    server
        .finish(server.send("POST fix", json!({"name": "book", "action": "undo", "apply": true})));
    assert_eq!(total(&server, &only), before);
}

fn upload(server: &Server, route: &str, kind: &str, file: &str) -> Value {
    server.finish(server.ask(&format!("POST {route}"), &[("content-type", kind)], file))
}

#[tokio::test]
async fn a_preview_reads_around_bad_rows_and_the_import_keeps_them_all() {
    let fixture = Fixture::new().await;
    let server = fixture.folder.serve("");
    let rows =
        (0..300).map(|n| if n % 2 == 0 { format!("a{n},0{n},{}", n % 7) } else { "x,y".into() });
    let table = format!("sku,zip,size\n{}\n", rows.collect::<Vec<_>>().join("\n"));
    let preview = upload(&server, "import/preview", "text/csv", &table);
    let varied = format!("\u{feff}{}\r\n", table.replace('\n', "\r\n"));
    assert_eq!(upload(&server, "import/preview", "text/csv", &varied), preview);
    assert_eq!(json!([preview["documents"], preview["unreadable"]]), json!([150, 150]));
    assert_eq!(preview["first"][1], json!({"sku": "a2", "zip": "02", "size": 2}));
    assert_eq!(json!([preview["keys"], preview["errors"][0]["line"]]), json!([["sku", "zip"], 3]));
    assert_eq!(total(&server, &json!({})), 0);

    fixture.publish("item", preview["schema"].clone()).await;
    let done = upload(&server, "import?schema=item&key=sku&on_error=skip", "text/csv", &table);
    assert_eq!(json!([done["imported"], done["rejected"]]), json!([150, 150]));
    let lines = server.get(&format!("import/errors/{}", done["error_file"].as_str().unwrap())).text;
    let last: Value = serde_json::from_str(lines.lines().nth(149).unwrap()).unwrap();
    assert_eq!(json!([last["line"], last["text"]]), json!([301, r#"["x","y"]"#]));
    assert_eq!(server.get("import/errors/other").status, 404);
}

#[tokio::test]
async fn keyed_documents_are_stored_under_their_names() {
    let fixture = Fixture::new().await;
    let server = fixture.folder.serve("");
    let file =
        "\u{feff}\r\n{\r\n\"u\\\"1\": {\"n\":\r\n1.10},\r\n\"u2\": { },\r\n\"u2\": {\"n\": 3}}";
    let preview = upload(&server, "import/preview", "application/json", file);
    assert_eq!(
        json!([preview["keyed"], preview["documents"], preview["marked"]]),
        json!([true, 3, 3])
    );
    assert_eq!(preview["schema"]["properties"].as_object().unwrap().len(), 1);
    assert_eq!(
        upload(&server, "import/preview?keyed=false", "application/json", file)["documents"],
        1
    );

    let done = upload(&server, "import?keyed=true&on_error=skip", "application/json", file);
    assert_eq!(json!([done["imported"], done["errors"][0]["line"]]), json!([2, 6]), "{done}");
    assert_eq!(fixture.stored("u\"1").await.to_string(), r#"{"n":1.10}"#);
    let ran = fixture.folder.pipe("{\"a\": {}}\n{\"b\": {}}\n", "import - --keyed");
    assert!(ran.status != 0 && ran.error.contains("line 2"), "{}", ran.error);
}
