//! `compact`, and reading and writing a bucket in any encoding.

use std::io::Write;

use docschema_api::ReadOptions;
use docschema_bucket::{Bucket, Error};
use docschema_core::compact::EncodingKind;
use docschema_core::json::equal;
use docschema_store::{Expect, IfMissing};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{Documents, awkward, compact, data, documents, printed};
use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, object, tagged};

on_every_store!(awkward_documents_survive_every_encoding, two_processes_add_names_at_once);

async fn raw(bucket: &Bucket, key: &str) -> Value {
    let stored = bucket.document_as(key, ReadOptions { raw: true, upgrade: false }).await.unwrap();
    data(str::from_utf8(&stored.text).unwrap())
}

/// Numbers are compared by value, as databases respell them.
fn assert_same(read: &Documents, written: &Documents) {
    assert_eq!(Vec::from_iter(read.keys()), Vec::from_iter(written.keys()));
    for (read, written) in read.values().zip(written.values()) {
        assert!(equal(read, written), "{read} was {written}");
    }
}

async fn awkward_documents_survive_every_encoding(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let nested = json!({"properties": {"a": {}, "b": {}}});
    let fields = json!({"a": {}, "b": {}, "data": {}, "list": {"items": nested}, "object": nested});
    fixture.publish("thing", object(fields)).await;
    let bucket = &fixture.bucket;
    let (mut runner, mut written) = (TestRunner::new(awkward::seeded(1)), Documents::new());
    for encoding in [
        EncodingKind::Plain,
        EncodingKind::Positional,
        EncodingKind::ShortNames,
        EncodingKind::Bytes,
        EncodingKind::Plain,
    ] {
        let done = compact(bucket, "thing", encoding).await.unwrap().documents;
        assert!(done.failures.iter().all(|it| it.error.contains("refused")), "{done:?}");
        assert_eq!(done.changed + done.unchanged + done.failed, written.len() as u64);
        for _ in 0..40 {
            let document = awkward::document().new_tree(&mut runner).unwrap().current();
            let (key, document) =
                (format!("k{}", written.len()), tagged("thing", "1.0.0", document));
            match bucket.put(&key, document.to_string().into(), Expect::Absent).await {
                Ok(_) => drop(written.insert(key, document)),
                // The database would have altered a number.
                Err(error) => assert!(error.to_string().contains("number"), "{error}"),
            }
        }
        assert_same(&documents(bucket).await, &written);
    }
    assert!(written.len() > 80, "only {} documents were stored", written.len());
}

async fn two_processes_add_names_at_once(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let mut written = Documents::new();
    let names = ["a", "b", "c", "d"];
    for name in names {
        let fields = || (0..30).map(|number| format!("{name} {number}"));
        fixture.publish(name, object(fields().map(|field| (field, json!({}))).collect())).await;
        let document = tagged(name, "1.0.0", fields().map(|it| (it.clone(), json!(it))).collect());
        written.extend((0..20).map(|number| (format!("{name}{number}"), document.clone())));
    }
    fixture.plant_all(written.clone()).await;
    // This reader's table is now older than every name.
    assert_eq!(documents(&fixture.bucket).await, written);
    let running =
        names.map(|name| fixture.folder.spawn(&format!("compact {name} --as short-names")));
    for process in running {
        assert!(process.wait_with_output().unwrap().status.success());
    }
    assert_eq!(documents(&fixture.bucket).await, written);
    assert_eq!(fixture.bucket.encodings().await.unwrap().names.len(), 4 * 30 + 2);
    assert!(raw(&fixture.bucket, "d7").await.as_object().unwrap().keys().all(|id| id.len() <= 2));
}

fn flights() -> Folder {
    let folder = Folder::new();
    let fields =
        json!({"delay_in_minutes": {"type": "integer"}, "origin_airport": {"type": "string"}});
    folder.file("flight.json", object(fields));
    let flight =
        |number| format!("{}\n", json!({"delay_in_minutes": number, "origin_airport": "SFO"}));
    folder.file("flights.jsonl", (0..300).map(flight).collect::<String>());
    assert_eq!(folder.run("publish flight flight.json").status, 0);
    assert_eq!(folder.run("import flights.jsonl --schema flight").status, 0);
    folder
}

#[test]
fn a_dry_run_measures_and_writes_nothing() {
    let folder = flights();
    let plain = folder.run("export --raw").out;
    let dry = folder.run("compact flight --as positional --dry-run --json").json();
    assert_eq!(folder.run("export --raw").out, plain);
    assert_eq!(folder.run("layouts --json").json()["layouts"], json!({}));
    assert_eq!(dry["before"]["raw"], plain.len() - 300);
    assert!(dry["after"]["compressed"].as_u64() < dry["after"]["raw"].as_u64());

    assert_eq!(
        folder.run("compact flight --as positional --json").json()["documents"]["changed"],
        300
    );
    assert_eq!(dry["after"]["raw"], folder.run("export --raw").out.len() - 300);
    let first = json!({"datatype": "flight/v1", "data": [0, "SFO", "flight", "1.0.0"]});
    assert_eq!(printed(&folder, "export --raw")[0], first);
    assert_eq!(
        folder.run("compact flight --as positional --json").json()["documents"]["unchanged"],
        300
    );
    assert_eq!(folder.run("compact flight --as plain").status, 0);
    assert_eq!(folder.run("export --raw").out, plain);
}

#[test]
fn every_command_sees_ordinary_documents() {
    let folder = flights();
    folder.file("strict.json", object(json!({"delay_in_minutes": {"maximum": 289}})));
    let commands = [
        "export",
        "export --where delay_in_minutes>=297 --fields origin_airport",
        "audit --json",
        "impact flight strict.json --json",
    ];
    let outputs = || commands.map(|command| folder.run(command).out);
    let plain = outputs();
    assert!(plain.iter().all(|output| !output.is_empty()));
    for encoding in ["positional", "bytes", "short-names"] {
        assert_eq!(folder.run(&format!("compact flight --as {encoding}")).status, 0);
        assert!(!folder.run("export --raw").out.contains("origin_airport"));
        assert_eq!(outputs(), plain, "{encoding}");
    }
}

#[tokio::test]
async fn a_later_version_is_written_compactly_and_old_documents_read_as_before() {
    for encoding in [EncodingKind::Positional, EncodingKind::ShortNames] {
        let fixture = Fixture::new().await;
        fixture.publish("a", object(json!({"first": {}}))).await;
        let old = tagged("a", "1.0.0", json!({"first": 1}));
        fixture.plant("old", old.clone()).await;
        compact(&fixture.bucket, "a", encoding).await.unwrap();
        let reader = Bucket::open(fixture.store.clone(), "default", IfMissing::Fail).await.unwrap();
        documents(&reader).await;

        let version = fixture.publish("a", object(json!({"added": {}, "first": {}}))).await;
        let new = tagged("a", &version, json!({"first": 1, "added": 2}));
        fixture.bucket.put("new", new.to_string().into(), Expect::Absent).await.unwrap();
        assert!(!raw(&reader, "new").await.to_string().contains("added"));
        assert_eq!(
            documents(&reader).await,
            Documents::from([("new".into(), new), ("old".into(), old)])
        );
        let invalid = tagged("a", "9.0.0", json!({})).to_string();
        let refused = fixture.bucket.put("bad", invalid.into(), Expect::Absent).await;
        assert!(matches!(refused, Err(Error::Unresolved(_))));
    }
}

#[tokio::test]
async fn plain_documents_that_look_compact_survive_a_first_compaction() {
    let fixture = Fixture::new().await;
    fixture.publish("a", object(json!({"first": {}}))).await;
    let written = Documents::from([
        ("own".into(), tagged("a", "1.0.0", json!({"first": 1}))),
        ("same".into(), json!({"datatype": "a/v1", "data": [1, "a", "1.0.0"]})),
        ("short".into(), json!({"~": 1, "0": 2})),
        ("unknown".into(), json!({"datatype": "sensor/v3", "data": "on"})),
    ]);
    fixture.plant_all(written.clone()).await;
    for encoding in [EncodingKind::Positional, EncodingKind::ShortNames, EncodingKind::Plain] {
        compact(&fixture.bucket, "a", encoding).await.unwrap();
        assert_eq!(documents(&fixture.bucket).await, written);
        fixture
            .bucket
            .put("same", written["same"].to_string().into(), Expect::Present)
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn joins_use_their_index_again_once_a_schema_is_plain() {
    let fixture = Fixture::new().await;
    fixture.publish("team", object(json!({}))).await;
    let team = json!({"type": "string", "x-references": "team"});
    fixture.publish("player", object(json!({"team": team}))).await;
    fixture.plant("p", tagged("player", "1.0.0", json!({"team": "t"}))).await;
    fixture.bucket.install_join_indexes(&Default::default()).await.unwrap();
    for encoding in [EncodingKind::ShortNames, EncodingKind::Positional, EncodingKind::Plain] {
        compact(&fixture.bucket, "player", encoding).await.unwrap();
        let indexes = fixture.bucket.relations().await.unwrap().indexes;
        assert_eq!(indexes[0].installed, encoding == EncodingKind::Plain, "{encoding}");
    }

    // An import that began earlier writes plain documents once the schema has been made plain.
    compact(&fixture.bucket, "player", EncodingKind::ShortNames).await.unwrap();
    let mut import = fixture.folder.spawn("import - --schema player");
    let mut input = import.stdin.take().unwrap();
    // More than a pipe or a first read holds, so the import is under way when this returns.
    let player = json!({"notes": "n".repeat(1 << 20)});
    (0..12).for_each(|_| writeln!(input, "{player}").unwrap());
    compact(&fixture.bucket, "player", EncodingKind::Plain).await.unwrap();
    drop(input);
    assert!(import.wait().unwrap().success());
    assert!(fixture.bucket.relations().await.unwrap().indexes[0].installed);
    assert_eq!(fixture.folder.run("export --raw").out.matches("notes").count(), 12);
}

#[test]
fn a_raw_export_with_its_encodings_is_read_by_a_bucket_with_other_names_and_layouts() {
    let (source, other) = (flights(), Folder::new());
    other.file("flight.json", source.read("flight.json"));
    other.file("gate.json", object(json!({"terminal": {}})));
    let own = r#"{"_id":"datatype/point/v1","fields":["x"]} {"datatype":"point/v1","data":[1]}"#;
    assert_eq!(source.pipe(own, "import -").status, 0);
    let plain = printed(&source, "export");
    for encoding in ["positional", "bytes", "short-names"] {
        let run = |line: &str| printed(&other, &format!("{line} --bucket {encoding} --json"));
        let succeeds =
            |line: &str| assert_eq!(other.run(&format!("{line} --bucket {encoding}")).status, 0);
        ["publish flight flight.json", "publish gate gate.json", "compact gate --as short-names"]
            .into_iter()
            .for_each(succeeds);
        assert_eq!(source.run(&format!("compact flight --as {encoding}")).status, 0);
        let bare = source.run("export --raw --schema flight");
        let misread = Folder::new().pipe(&bare.out, "import -");
        assert!(
            [bare.error, misread.out + &misread.error].iter().all(|it| it.contains("--with-forms"))
        );
        other.file("raw.jsonl", source.run("export --raw --with-forms").out);
        succeeds("import raw.jsonl");
        assert_eq!(run("export"), plain, "{encoding}");
        assert_eq!(run("export --layout point").len(), 1);
    }
}

#[tokio::test]
async fn compacting_again_finds_the_layouts_that_it_made() {
    let fixture = Fixture::new().await;
    fixture.publish("a", object(json!({"x": {}, "y": {}}))).await;
    fixture.plant("old", tagged("a", "1.0.0", json!({"x": 1, "y": 2}))).await;
    fixture.attempt("a", object(json!({"y": {}, "z": {}})), true).await.unwrap();
    assert_eq!(compact(&fixture.bucket, "a", EncodingKind::Bytes).await.unwrap().layouts.len(), 2);
    assert_eq!(compact(&fixture.bucket, "a", EncodingKind::Positional).await.unwrap().layouts, []);
}
