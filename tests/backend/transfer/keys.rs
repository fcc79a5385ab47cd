//! Keys that a file repeats, revisions that it carries, and files with nothing to import.

use serde_json::{Value, json};

use super::counts;
use crate::databases::{couchdb, on_every_store};
use crate::support::Folder;

on_every_store!(a_repeated_key_is_named_before_any_write, a_replace_overwrites_no_later_write);

fn values(folder: &Folder) -> Value {
    let lines = folder.run("export --fields v").out;
    lines.lines().map(|line| line.parse::<Value>().unwrap()["v"].take()).collect()
}

async fn a_repeated_key_is_named_before_any_write(folder: Folder) {
    folder
        .file("in.jsonl", "{\"id\":\"a\",\"v\":1}\n{\"id\":\"b\",\"v\":2}\n{\"id\":\"a\",\"v\":3}");
    for (mode, expected) in [
        ("insert", "line 3, column 1: the key \"a\" is also on line 1"),
        ("upsert", "line 1, column 1: the key \"a\" is also on line 3"),
    ] {
        let ran = folder.run(&format!("import in.jsonl --key id --batch-size 1 --mode {mode}"));
        assert!(ran.status == 1 && ran.error.contains(expected), "{}", ran.error);
        assert!(!ran.out.contains("upsert"), "{}", ran.out);
        assert_eq!(values(&folder), json!([]));
    }
    for (mode, expected) in [("insert", [1, 2]), ("upsert", [3, 2])] {
        let ran =
            folder.run(&format!("import in.jsonl --key id --on-error skip --json --mode {mode}"));
        assert_eq!((counts(&ran.json()), values(&folder)), (json!([2, 0, 1]), json!(expected)));
    }
}

#[test]
fn repeats_are_found_across_a_large_file() {
    let lines: String =
        (0..60_000).map(|it| format!("{{\"_id\":\"key-{}\"}}\n", it % 59_998)).collect();
    let report = Folder::new().pipe(&lines, "import - --json").json();
    assert_eq!(counts(&report), json!([0, 0, 2]));
    assert_eq!(
        report["errors"][1]["error"],
        "line 60000, column 1: the key \"key-1\" is also on line 2"
    );
}

async fn a_replace_overwrites_no_later_write(folder: Folder) {
    folder.pipe(r#"[{"id":"a","v":1},{"id":"b","v":1},{"id":"c","v":1}]"#, "import - --key id");
    let edited = folder.run("export --revisions").out.replace(r#""v":1"#, r#""v":2"#);
    folder.pipe(r#"{"id":"b","v":7}"#, "import - --key id --mode upsert");
    // The second run finds its own writes.
    for _ in 0..2 {
        let ran = folder.pipe(&edited, "import - --mode replace --json");
        assert_eq!((ran.status, counts(&ran.json())), (1, json!([2, 0, 1])));
        assert!(
            ran.error.contains("\"b\" was changed or deleted after the export"),
            "{}",
            ran.error
        );
        assert_eq!(values(&folder), json!([2, 7, 2]));
    }
    assert_eq!(folder.pipe(&edited, "import - --mode upsert").status, 0);
    assert_eq!(values(&folder), json!([2, 2, 2]));
    assert!(!folder.run("export").out.contains("docschema:"));
    assert_eq!(folder.run("export --revisions --fields v").status, 2);
}

#[tokio::test]
async fn couchdb_keeps_attachments_and_honours_its_own_revisions() {
    let server = couchdb::shared().await;
    let folder = server.folder();
    folder.pipe(r#"{"_id":"k","v":1,"_attachments":{"note":{"data":"NDI="}}}"#, "import -");
    let stale = folder.run("export").out;
    for mode in ["upsert", "replace"] {
        assert_eq!(
            folder.pipe(r#"{"_id":"k","v":2}"#, &format!("import - --mode {mode}")).error,
            ""
        );
        assert_eq!(folder.run("export").json()["_attachments"]["note"]["length"], 2, "{mode}");
    }
    assert_eq!(folder.pipe(&stale, "import - --mode replace").status, 1);
    assert_eq!(values(&folder), json!([2]));
    assert_eq!(folder.pipe(&stale, "import - --mode upsert").status, 0);
    assert_eq!(values(&folder), json!([1]));
}

#[test]
fn a_file_without_documents_is_an_error() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default");
    for (text, option) in
        [("", ""), ("\n", ""), ("[]", ""), (r#"{"docs":[]}"#, ""), ("a,b\n", " --csv")]
    {
        let ran = folder.pipe(text, &format!("import -{option}"));
        assert!(ran.status == 2 && ran.error.contains("no documents"), "{text:?}: {}", ran.error);
    }
    assert_eq!(server.finish(server.send("POST import", ""))["status"], 422);
}
