//! Every later release must read what an earlier one wrote.
//!
//! Each folder of `tests/releases` has an embedded store, and its bucket with a document a line.
//! They never change. A release that stores something new adds a folder, with the ignored test.

use std::fs;
use std::path::{Path, PathBuf};

use docschema_store::Scan;
use serde_json::{Value, json};

use crate::databases::{couchdb, mongodb};
use crate::support::{BUCKET, Fixture, Folder, object, tagged};

const FORMS: [&str; 3] = ["positional", "bytes", "short-names"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")
}

fn releases() -> Vec<PathBuf> {
    let all: Vec<_> = fs::read_dir(root()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!all.is_empty());
    all
}

#[track_caller]
fn run(folder: &Folder, input: impl ToString, line: &str) {
    let ran = folder.pipe(&input.to_string(), line);
    assert_eq!(ran.status, 0, "{line}: {}{}", ran.out, ran.error);
}

fn person(age: &str) -> Value {
    object(json!({"age": {"type": age}, "team": {"type": "string", "x-references": "team"}}))
}

/// The schemas that have one version, each named after the form of its documents.
fn measurement() -> Value {
    let inner = object(json!({"unit": {"type": "string"}}));
    object(json!({"value": {"type": "number"}, "note": {}, "scale": inner}))
}

fn documents(migrated: bool) -> Vec<(String, Value)> {
    let person = |age: u32| match migrated {
        true => tagged("person", "2.0.0", json!({"age": age, "team": "t1"})),
        false => tagged("person", "1.0.0", json!({"age": age.to_string(), "team": "t1"})),
    };
    let mut all = vec![
        ("t1".to_owned(), json!({"type": "crew", "name": "Zoë 🚀"})),
        ("p1".to_owned(), person(30)),
        ("p2".to_owned(), person(41)),
        ("loose".to_owned(), json!({"free": [null, true, {}]})),
        ("point".to_owned(), json!({"x": 1, "y": -2.5})),
    ];
    for form in FORMS {
        let full = json!({"value": 9007199254740993u64, "note": null, "scale": {"unit": "mm"}});
        all.push((format!("{form}-1"), tagged(form, "1.0.0", full)));
        all.push((format!("{form}-2"), tagged(form, "1.0.0", json!({"value": 0.5, "extra": "~"}))));
    }
    all
}

#[tokio::test]
#[ignore = "adds this release to tests/releases"]
async fn write_the_fixtures_of_this_release() {
    let folder = Folder::new();
    // Enough of them for history to have a digest.
    for number in 0..20 {
        run(&folder, json!({"description": format!("No. {number}")}), "publish team - -m why");
    }
    run(&folder, person("string"), "publish person -");
    FORMS.iter().for_each(|form| run(&folder, measurement(), &format!("publish {form} -")));
    run(&folder, "", "settings --kind-field type --kind crew=team --policy person=backward");
    run(&folder, json!({"fields": ["x", "y"]}), "layouts publish point -");
    for (key, mut document) in documents(false) {
        if key == "point" {
            document = json!({"datatype": "point/v1", "data": [1, -2.5]});
        }
        document["_id"] = key.into();
        run(&folder, document, "import -");
    }
    run(&folder, person("integer"), "publish person - --major");
    let steps = json!([{"op": "convert", "path": "/age", "to": "integer"}]);
    let migration = json!({"schema": "person", "from": "1.0.0", "to": "2.0.0", "steps": steps});
    run(&folder, migration, "migrations add -");
    run(&folder, "", "migrate person --apply");
    run(&folder, "", "join --install");
    FORMS.iter().for_each(|form| run(&folder, "", &format!("compact {form} --as {form}")));

    let release = root().join(env!("CARGO_PKG_VERSION"));
    fs::create_dir(&release).unwrap();
    fs::copy(folder.0.path().join("docschema.db"), release.join("docschema.db")).unwrap();
    let batch = folder.store().await.scan(BUCKET, &Scan::ALL).await.unwrap();
    let line = |key, text| format!("[{},{}]\n", json!(key), String::from_utf8_lossy(text));
    let lines: String = batch.iter().map(|entry| line(entry.key, entry.text)).collect();
    fs::write(release.join("bucket.jsonl"), lines).unwrap();
}

fn assert_read_whole(folder: &Folder) {
    let server = folder.serve("--log off");
    let assert_documents = |migrated| {
        for (key, expected) in documents(migrated) {
            let mut document = server.get(&format!("docs/{key}")).body;
            document.as_object_mut().unwrap().retain(|name, _| !name.starts_with('_'));
            assert_eq!(document, expected, "{key}");
        }
    };
    assert_documents(true);
    let audit = folder.run("audit --json").json();
    let counts = ["scanned", "valid", "untagged", "references", "dangling"].map(|it| &audit[it]);
    assert_eq!(counts, [11, 9, 2, 2, 0]);

    for number in 0..20 {
        let schema = server.get(&format!("schemas/team/1.0.{number}")).body;
        assert_eq!(schema["description"], format!("No. {number}"));
    }
    for (version, age) in [("1.0.0", "string"), ("2.0.0", "integer")] {
        let schema = server.get(&format!("schemas/person/{version}")).body;
        assert_eq!(schema["properties"], person(age)["properties"]);
    }
    let first = folder.run("history team --json").json()[0].take();
    assert_eq!([&first["author"], &first["message"]], ["tester", "why"]);
    let settings = server.get("settings").body;
    let chosen =
        [&settings["kind_field"], &settings["kinds"]["crew"], &settings["policies"]["person"]];
    assert_eq!(chosen, ["type", "team", "backward"]);

    // A document that is written again takes the form of its schema, as it did then.
    for form in FORMS {
        let raw = || {
            let stored = server.get(&format!("docs/{form}-1?raw=true")).body;
            ["datatype", "data", "~"].map(|name| stored[name].clone())
        };
        let (before, path) = (raw(), format!("docs/{form}-1"));
        assert_eq!(server.send(&format!("PUT {path}"), server.get(&path).text).status, 200);
        assert!(raw() == before && before.iter().any(|it| !it.is_null()), "{form}");
    }

    let joined = folder.run("join team person --key t1").json();
    assert_eq!([0, 1].map(|at| &joined["children"][at]["key"]), ["p1", "p2"]);
    run(folder, "", "migrate person --undo --apply");
    assert_documents(false);
    run(folder, "", "migrate person --apply");
    assert_documents(true);
    assert_eq!(folder.pipe("{}", "publish team - --json").json()["version"], "1.0.20");
}

#[test]
fn the_store_of_every_release_is_read_whole() {
    for release in releases() {
        let folder = Folder::new();
        fs::copy(release.join("docschema.db"), folder.0.path().join("docschema.db")).unwrap();
        assert_read_whole(&folder);
    }
}

#[tokio::test]
async fn the_bucket_of_every_release_is_read_whole_in_every_store() {
    let (couch, mongo) = (couchdb::shared().await, mongodb::shared().await);
    for release in releases() {
        let lines = fs::read_to_string(release.join("bucket.jsonl")).unwrap();
        for folder in [Folder::new(), couch.folder(), mongo.folder()] {
            let fixture = Fixture::on(folder).await;
            fixture.plant_all(lines.lines().map(|line| serde_json::from_str(line).unwrap())).await;
            run(&fixture.folder, "", "join --install");
            assert_read_whole(&fixture.folder);
        }
    }
}

#[tokio::test]
async fn a_bucket_is_whole_after_being_copied_through_every_store() {
    let (couch, mongo) = (couchdb::shared().await, mongodb::shared().await);
    let (first, last) = (Folder::new(), Folder::new());
    fs::copy(releases()[0].join("docschema.db"), first.0.path().join("docschema.db")).unwrap();
    let folders = [first, couch.folder(), mongo.folder(), last];
    for (from, to) in folders.iter().zip(&folders[1..]) {
        let line = format!("copy {} --to-bucket {}", to.location(), to.bucket());
        run(from, "", &line);
        super::assert_failed(from.run(&line), "must be empty");
        run(to, "", "join --install");
    }
    assert!(!folders[3].run("export --raw").out.contains("_rev"));
    assert_read_whole(&folders[3]);
}
