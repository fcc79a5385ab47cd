//! Compact encodings and migrations, on buckets.

#[path = "../../../core/tests/compact/awkward.rs"]
mod awkward;
mod converting;
mod interrupted;
mod killed;
mod layouts;
mod migrating;
mod nested;
mod types;

use std::collections::BTreeMap;

use docschema_api::{CompactRequest, Compaction, ExportFormat, ExportRequest};
use docschema_bucket::{Bucket, Progress, Result};
use docschema_core::compact::EncodingKind;
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::support::Folder;

type Documents = BTreeMap<String, Value>;

async fn compact(bucket: &Bucket, name: &str, encoding: EncodingKind) -> Result<Compaction> {
    let request = CompactRequest { name: name.to_owned(), encoding, dry_run: false };
    bucket.compact(&request, &Progress::default()).await
}

/// Without the database's own fields.
fn data(text: &str) -> Value {
    let mut document: Value = serde_json::from_str(text).unwrap();
    document.as_object_mut().unwrap().retain(|name, _| name != "_id" && name != "_rev");
    document
}

async fn documents(bucket: &Bucket) -> Documents {
    let (key, format) = (Some("the key".into()), Some(ExportFormat::PlainJson));
    let request = ExportRequest { key, format, ..ExportRequest::default() };
    let pieces = bucket.export(request, &Progress::default()).await.unwrap().pieces;
    let lines = String::from_utf8(pieces.try_concat().await.unwrap()).unwrap();
    let keyed = |mut document: Value| {
        let key = document.as_object_mut().unwrap().shift_remove("the key").unwrap();
        (key.as_str().unwrap().to_owned(), document)
    };
    lines.lines().map(data).map(keyed).collect()
}

/// What a command that succeeds prints, a document a line.
fn printed(folder: &Folder, line: &str) -> Vec<Value> {
    let ran = folder.run(line);
    assert_eq!(ran.status, 0, "{line}: {}", ran.error);
    ran.out.lines().map(data).collect()
}

/// Stores a migration between the first two versions of a layout.
fn add_steps(folder: &Folder, layout: &str, steps: Value) {
    folder.file("steps.json", json!({"layout": layout, "from": "v1", "to": "v2", "steps": steps}));
    let ran = folder.run("migrations add steps.json");
    assert_eq!(ran.status, 0, "{}", ran.error);
}
