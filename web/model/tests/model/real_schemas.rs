use std::fs;
use std::path::Path;

use docschema_core::schema::Schema;
use docschema_web_model::edit::{Edit, apply};
use docschema_web_model::form::Shape;
use docschema_web_model::outline::{Role, Row, outline};
use serde_json::Value;

const ROWS_TRIED: usize = 12;

fn schemas() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/documents");
    let Ok(entries) = folder.read_dir() else {
        assert!(std::env::var_os("CI").is_none(), "{} is missing", folder.display());
        eprintln!("skipped: {} is missing", folder.display());
        return Vec::new();
    };
    let read = |entry: fs::DirEntry| fs::read_to_string(entry.path().join("schema.json")).unwrap();
    entries.map(Result::unwrap).map(read).collect()
}

/// Runs of edits that end where they began.
fn round_trips(row: &Row, schema: &Value) -> Vec<Vec<Edit>> {
    let mut trips = vec![vec![Edit::Retype(row.kind)]];
    if schema.as_object().is_some_and(|members| !members.is_empty()) {
        trips.push(vec![Edit::Set("x-note", Some("é\"".into())), Edit::Set("x-note", None)]);
    }
    if let Role::Field { required } = row.role {
        trips.push(vec![Edit::Require(required)]);
        trips.push(vec![Edit::Rename("a/b ~".into()), Edit::Rename(row.label.clone())]);
    }
    if row.is_movable() {
        trips.push(vec![Edit::Reorder(0), Edit::Reorder(row.siblings.0)]);
    }
    trips
}

#[test]
fn edits_that_cancel_out_leave_every_byte() {
    for text in schemas() {
        let root: Value = serde_json::from_str(&text).unwrap();
        let rows = outline(&root);
        for row in rows.iter().step_by(rows.len().div_ceil(ROWS_TRIED)) {
            for trip in round_trips(row, root.pointer(&row.pointer).unwrap()) {
                let (end, _) =
                    trip.iter().fold((text.clone(), row.pointer.clone()), |(text, at), edit| {
                        let edited = apply(&text, &at, edit).unwrap();
                        (edited.text, edited.focus)
                    });
                assert!(end == text, "{trip:?} at {} changed {}", row.pointer, root["$id"]);
            }
        }
    }
}

#[test]
fn every_schema_starts_a_form() {
    for text in schemas() {
        let shape = Shape::new(&Schema::parse(text.as_bytes()).unwrap());
        assert!(shape.kind().admits(&shape.starting_value()));
    }
}
