//! Broken references: found by audits and imports, and refused in writes.

use std::collections::BTreeSet;

use docschema_api::AuditRequest;
use docschema_bucket::Progress;
use docschema_store::Expect;
use serde_json::{Value, json};

use super::{entry, items, key_of, library, library_documents, library_schemas, text};
use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, object, tagged};

on_every_store!(
    an_audit_finds_just_what_was_broken,
    writes_keep_references_whole,
    an_import_checks_at_the_end
);

/// `fault holder target` for each example.
fn faults(report: &Value) -> BTreeSet<String> {
    let examples = items(&report["broken"])
        .flat_map(|group| items(&group["examples"]).map(move |it| (group, it)));
    examples
        .map(|(group, it)| [&group["fault"], &it["key"], &it["target"]].map(text).join(" "))
        .collect()
}

async fn an_audit_finds_just_what_was_broken(folder: Folder) {
    let fixture = library(folder).await;
    let folder = &fixture.folder;
    let sound = folder.run("audit --json");
    assert_eq!(
        (sound.status, &sound.json()["dangling"], &sound.json()["references"]),
        (0, &json!(0), &json!(200))
    );

    let removed = ["a3", "p1", "b06"];
    for key in removed {
        fixture.bucket.force_delete(key, Expect::Anything).await.unwrap();
    }
    let twin = entry("credit", "twin", json!({"author": "a1", "id": "twin", "book": "b01"}));
    let other_role =
        entry("credit", "other", json!({"book": "b01", "author": "a1", "role": "translator"}));
    fixture.plant_all([twin, other_role, entry("book", "odd", json!({"publisher": "a0"}))]).await;
    let mut expected =
        BTreeSet::from(["duplicate twin c-b01-a1".to_owned(), "wrong_kind odd a0".to_owned()]);
    for (key, mut document) in
        library_documents().into_iter().filter(|(key, _)| !removed.contains(&key.as_str()))
    {
        document["catalogue"] = Value::Null;
        let held =
            removed.iter().filter(|target| document.to_string().contains(&format!("\"{target}\"")));
        expected.extend(held.map(|target| format!("dangling {key} {target}")));
    }

    let broken = folder.run("audit --json --failures rows.csv");
    let report = broken.json();
    assert_eq!((broken.status, faults(&report)), (1, expected.clone()));
    assert_eq!(
        json!([report["dangling"], report["wrong_kind"], report["duplicates"]]),
        json!([expected.len() - 2, 1, 1])
    );
    assert_eq!(folder.read("rows.csv").lines().count(), expected.len() + 1);
    assert!(folder.run("audit").out.contains("book publisher: to the wrong kind (odd -> a0)"));

    // Targets lie in other splits, or are of kinds that are not audited.
    for split in 1..=3 {
        folder.file(
            &format!("{split}.json"),
            folder.run(&format!("audit --json --split {split}/3")).out,
        );
    }
    assert_eq!(
        folder.run("audit --json --merge 1.json 2.json 3.json").json()["dangling"],
        report["dangling"]
    );
    let of_books = faults(&folder.run("audit --json --schema book").json());
    expected.retain(|fault| fault.contains("g b") || fault.contains("odd"));
    assert_eq!(of_books, expected);
}

/// More than one batch, and more than fits in the check's memory.
async fn many_items() -> Fixture {
    let fixture = Fixture::new().await;
    fixture.publish("item", object(json!({"next": key_of("item")}))).await;
    let key = |number: usize| format!("{number:05}-{}", "x".repeat(100));
    let chain = (0..12_000)
        .filter(|it| it % 1000 != 500)
        .map(|it| entry("item", key(it), json!({"next": key((it + 7000) % 12_000)})));
    fixture.plant_all(chain).await;
    fixture
}

#[tokio::test]
async fn a_resumed_audit_checks_the_references_of_its_first_part() {
    let fixture = many_items().await;
    let holder = entry("item", "0", json!({"next": "gone"}));
    fixture.plant_all([holder]).await;
    let mut first =
        fixture.bucket.audit(AuditRequest::default(), &Progress::default()).await.unwrap();
    first.advance().await.unwrap();
    let resume = Some(Box::new(first.report));
    let mut rest = fixture
        .bucket
        .audit(AuditRequest { resume, ..Default::default() }, &Progress::default())
        .await
        .unwrap();
    while rest.advance().await.unwrap().is_some() {}
    let found = &rest.report.relations;
    assert_eq!((rest.report.complete, found.references, found.dangling), (true, 11_989, 1));
}

#[tokio::test]
async fn a_target_or_a_repair_that_comes_during_the_scan_is_no_alarm() {
    let fixture = library(Folder::new()).await;
    let book = |key, publisher| entry("book", key, json!({"publisher": publisher}));
    fixture
        .plant_all([book("waits", "late"), book("mended", "typo"), book("stays", "never")])
        .await;
    let mut audit =
        fixture.bucket.audit(AuditRequest::default(), &Progress::default()).await.unwrap();
    audit.advance().await.unwrap();
    assert!(audit.report.remaining.is_empty() && !audit.report.complete);
    fixture.plant_all([entry("publisher", "late", json!({})), book("mended", "p0")]).await;
    while audit.advance().await.unwrap().is_some() {}
    assert_eq!(faults(&json!(audit.report)), ["dangling stays never".to_owned()].into());
}

async fn writes_keep_references_whole(folder: Folder) {
    let fixture = library(folder).await;
    let server = fixture.folder.serve("");
    let book = |authors: Value| tagged("book", "1.0.0", json!({"authors": authors}));
    let refused = server.send("PUT docs/new", book(json!(["a0", "gone", "p0", "docSchemas"])));
    let issues: Vec<_> =
        items(&refused.body["issues"]).map(|it| json!([it["path"], it["keyword"]])).collect();
    assert_eq!(refused.status, 422);
    assert_eq!(issues, [1, 2, 3].map(|index| json!([["authors", index], "x-references"])));
    assert_eq!(server.get("docs/new").status, 404);

    for _ in ["scanned", "indexed"] {
        assert_eq!(server.send("PUT docs/new", book(json!(["a7"]))).status, 201);
        let held = server.send("DELETE docs/a7", "");
        assert!(
            held.status == 409 && text(&held.body["detail"]).contains("such as new;"),
            "{}",
            held.text
        );
        assert_eq!(server.send("DELETE docs/new", "").status, 204);
        fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    }
    assert_eq!(server.send("DELETE docs/a7", "").status, 204);
    assert_eq!(server.send("DELETE docs/a0?force=true", "").status, 204);

    let author = |key: &str| json!({"key": key, "document": tagged("author", "1.0.0", json!({}))});
    let batch = |last| json!({"documents": [{"key": "new", "document": book(json!(["fresh"]))}, author("a1"), author(last)]});
    assert_eq!(server.send("POST save", batch("other")).status, 422);
    assert_eq!(server.get("docs/other").status, 404);
    let outcomes = server.send("POST save", batch("fresh")).body;
    assert_eq!(
        items(&outcomes).map(|it| it["revision"].is_string()).collect::<Vec<_>>(),
        [true, false, true]
    );
}

async fn an_import_checks_at_the_end(folder: Folder) {
    let folder = library_schemas(folder).await.folder;
    let line = |(key, mut document): (String, Value)| {
        document["id"] = key.into();
        format!("{document}\n")
    };
    let children_first: String = library_documents().into_iter().rev().map(line).collect();
    let whole = folder.pipe(&children_first, "import - --key id --batch-size 40 --json");
    assert_eq!((whole.status, &whole.json()["references"]), (0, &json!(200)), "{}", whole.error);

    let stray = line(entry("book", "stray", json!({"publisher": "p0", "authors": ["gone"]})));
    let partly = folder.pipe(&stray, "import - --key id --json");
    assert_eq!((partly.status, &partly.json()["imported"]), (1, &json!(1)));
    assert_eq!(faults(&partly.json()), ["dangling stray gone".to_owned()].into());
}
