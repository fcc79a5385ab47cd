//! Imports during which the schemas or forms change, and imports that are run again after that.

use std::io::Cursor;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use docschema_api::{ImportOptions, Imported, OnError};
use docschema_bucket::input::{Input, Shape, Source};
use docschema_bucket::{Bucket, Error, ImportLog, Importer, Progress};
use docschema_store::{Batch, IfMissing, Outcome, Result, Scan, Store, Write, async_trait};
use serde_json::json;

use super::counts;
use crate::databases::on_every_store;
use crate::staged::{Script, Staged, crash};
use crate::support::{Fixture, Folder, object};

on_every_store!(a_publish_stops_what_it_makes_invalid, a_rerun_stores_each_document_once);

/// Runs a command just before one write of data or, without a command, fails just after it.
struct Interference {
    folder: Arc<Folder>,
    command: Option<&'static str>,
    writes_before: AtomicUsize,
}

#[async_trait]
impl Script for Interference {
    async fn write(
        &self,
        store: &dyn Store,
        bucket: &str,
        all: Vec<Write>,
    ) -> Result<Vec<Outcome>> {
        let is_due = all.len() > 1 && self.writes_before.fetch_sub(1, Relaxed) == 0;
        if let Some(command) = self.command.filter(|_| is_due) {
            assert_eq!(self.folder.run(command).status, 0, "{command}");
        }
        let outcomes = store.write(bucket, all).await;
        if is_due && self.command.is_none() { Err(crash()) } else { outcomes }
    }

    async fn scan(&self, store: &dyn Store, bucket: &str, scan: &Scan) -> Result<Batch> {
        store.scan(bucket, scan).await
    }
}

/// Imports `in.jsonl` ten at a time.
async fn import(
    folder: &Arc<Folder>,
    options: ImportOptions,
    writes_before: usize,
    command: Option<&'static str>,
) -> (Imported, Option<Error>) {
    let script =
        Interference { folder: folder.clone(), command, writes_before: writes_before.into() };
    let store = Arc::new(Staged { store: folder.store().await, script });
    let bucket = Bucket::open(store, folder.bucket(), IfMissing::Fail).await.unwrap();
    let source = Source::Documents(Input::new(Cursor::new(folder.read("in.jsonl")), Shape::Lines));
    let options = ImportOptions { batch_size: 10.try_into().ok(), ..options };
    let (mut log, progress) = (ImportLog::default(), Progress::default());
    let outcome = bucket.import(source, &options, Importer::Publisher, &progress, &mut log).await;
    (log.counts, outcome.err())
}

/// With `a` for the kind `a`, and a narrower version of it in `narrow.json`.
fn prepare(folder: Folder) -> Arc<Folder> {
    folder.pipe(&object(json!({"n": {"type": "integer"}})).to_string(), "publish a -");
    assert_eq!(folder.run("settings --kind a=a --policy a=backward").error, "");
    folder.file("narrow.json", object(json!({"n": {"type": "integer", "maximum": 10}})));
    Arc::new(folder)
}

fn write_file(folder: &Folder, name: &str, numbers: impl Iterator<Item = u32>) {
    let line =
        |(at, n)| format!("{}\n", json!({"id": format!("{name}{at}"), "docType": "a", "n": n}));
    folder.file("in.jsonl", numbers.enumerate().map(line).collect::<String>());
}

async fn a_publish_stops_what_it_makes_invalid(folder: Folder) {
    let folder = prepare(folder);
    // The publish sees ten good documents, while ten bad ones are on their way.
    write_file(&folder, "k", (0..40).map(|at| if at < 10 { 1 } else { 500 }));
    let (done, error) = import(&folder, Default::default(), 1, Some("publish a narrow.json")).await;
    let error = error.unwrap().to_string();
    assert!(error.starts_with("line 21, column 1: the document does not match a 1.1.0"), "{error}");
    assert_eq!(done.imported, 20);
    assert!(done.warnings[1].contains("do not accept 10 of the documents"), "{done:?}");
    assert_eq!(folder.run("audit --json").json()["invalid"], 10);
}

#[tokio::test]
async fn a_publish_during_the_last_write_fails_the_import() {
    let folder = prepare(Folder::new());
    write_file(&folder, "k", [500; 5].into_iter());
    let (_, error) = import(&folder, Default::default(), 0, Some("publish a narrow.json")).await;
    assert!(error.unwrap().to_string().contains("do not accept 5 of the documents"));
}

#[tokio::test]
async fn the_rest_is_stamped_with_a_new_version_of_the_same_major() {
    for (command, imported, last) in
        [("publish a narrow.json", 19, "1.1.0"), ("publish a narrow.json --major", 20, "1.0.0")]
    {
        let folder = prepare(Folder::new());
        write_file(&folder, "k", (0..20).map(|at| if at == 15 { 500 } else { 1 }));
        let schema = Some("a".into());
        let options = ImportOptions { schema, on_error: OnError::Skip, ..Default::default() };
        let (done, error) = import(&folder, options, 0, Some(command)).await;
        assert!(error.is_none() && done.imported == imported, "{done:?} {error:?}");
        assert!(folder.run("export").out.lines().last().unwrap().contains(last), "{command}");
    }
}

#[tokio::test]
async fn a_publish_while_the_file_is_read_stops_the_import_before_any_write() {
    let Fixture { folder, .. } = Fixture::new().await;
    let folder = prepare(folder);
    let mut import = folder.spawn("import - --schema a --batch-size 1");
    let mut input = import.stdin.take().unwrap();
    // More than a pipe holds, so the import is under way when this returns.
    let lines = format!("{}\n{}\n", json!({"notes": "n".repeat(4 << 20)}), json!({"n": 500}));
    std::io::Write::write_all(&mut input, lines.as_bytes()).unwrap();
    assert_eq!(folder.run("publish a narrow.json").status, 0);
    drop(input);
    assert_eq!(import.wait().unwrap().code(), Some(1));
    assert_eq!(folder.run("export").out, "");
}

async fn a_rerun_stores_each_document_once(folder: Folder) {
    let (folder, mut stored) = (prepare(folder), 0);
    for (key, between) in [
        (None, "publish a described.json"),
        (Some("id"), "publish a described.json"),
        (None, "compact a --as positional"),
        (Some("id"), "compact a --as short-names"),
    ] {
        let description = format!("after {stored}");
        let field = json!({"type": "integer", "description": description});
        folder.file("described.json", object(json!({"n": field})));
        write_file(&folder, &description, 0..35);
        let (schema, key) = (Some("a".into()), key.map(String::from));
        let options = ImportOptions { schema, key: key.clone(), ..Default::default() };
        assert_eq!(import(&folder, options, 1, None).await.0.imported, 10);
        assert_eq!(folder.run(between).status, 0, "{between}");

        let key = key.map(|key| format!(" --key {key}")).unwrap_or_default();
        let again = folder.run(&format!("import in.jsonl --schema a --json{key}"));
        assert_eq!(counts(&again.json()), json!([35, 0, 0]), "{between}{key}");
        stored += 35;
        assert_eq!(folder.run("export").out.lines().count(), stored, "{between}{key}");
    }
}

#[tokio::test]
async fn a_rerun_makes_up_the_same_keys_although_other_documents_are_skipped() {
    let folder = prepare(Folder::new());
    write_file(&folder, "k", (0..30).map(|at| if at == 25 { 500 } else { 1 }));
    import(&folder, ImportOptions { on_error: OnError::Skip, ..Default::default() }, 1, None).await;
    assert_eq!(folder.run("publish a narrow.json").status, 0);
    assert_eq!(
        counts(&folder.run("import in.jsonl --on-error skip --json").json()),
        json!([29, 1, 0])
    );
    assert_eq!(folder.run("export").out.lines().count(), 29);
}
