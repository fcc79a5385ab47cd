//! `check --against`

use serde_json::json;

use super::{ORDER, order};
use crate::support::{Folder, object};

#[test]
fn a_project_is_checked_against_a_commit_with_no_store() {
    let folder = Folder::new();
    folder.fine("init");
    folder.put(ORDER, order());
    folder.ends(2, "check --against HEAD", "needs a git repository");
    folder.git("init -q");
    folder.ends(0, "check --against HEAD --write", "order 1.0.0: new");
    folder.commit();
    folder.ends(0, "check --against HEAD", "No changes");
    folder.ends(2, "check --against nowhere", "knows no commit");

    folder.add_field(ORDER, "note");
    folder.ends(0, "check --against HEAD", "1.0.0 -> 1.1.0");
    folder.ends(1, "check --against HEAD --strict", "Refused");
    folder.ends(1, "check --against HEAD --require-versions", "order | 1.1.0");
    folder.edit(ORDER, |schema| schema["title"] = "order | 1.0.1".into());
    folder.ends(1, "check --against HEAD", "must be \"order | 1.1.0\"");
    folder.fine("check --against HEAD --write");
    folder.fine("check --against HEAD --require-versions");

    folder.edit(ORDER, |schema| schema["required"] = json!(["note"]));
    folder.ends(
        1,
        "check --against HEAD --github",
        "::error file=schemas/default/order.json,line=",
    );
    folder.fine("check --against HEAD --policy forward");
    folder.edit(ORDER, |schema| schema["title"] = "order | 2.0.0".into());
    folder.ends(0, "check --against HEAD --markdown", "a new major version");
    assert_eq!(folder.git("status --porcelain"), format!(" M {ORDER}\n"));
    assert!(!folder.has("docschema.db"));

    folder.commit();
    folder.edit(ORDER, |schema| schema["title"] = "order | 1.9.0".into());
    folder.ends(1, "check --against HEAD", "must be \"order | 2.0.0\"");
    std::fs::remove_file(folder.0.path().join(ORDER)).unwrap();
    folder.ends(1, "check --against HEAD", "schema-removed");
}

#[test]
fn a_change_in_a_shared_file_is_seen_from_any_folder() {
    let folder = Folder::new();
    folder.put("db/docschema.toml", "shared = [\"../shapes\"]\n[buckets.a]\n[buckets.b]\n");
    folder.put("shapes/money.json", json!({"type": "number"}));
    folder.put("db/schemas/a/order.json", object(json!({"total": {"$ref": "money.json"}})));
    folder.put(
        "db/schemas/b/bill.json",
        object(json!({"sum": {"$ref": "../../../shapes/money.json"}})),
    );
    folder.commit();
    folder.put("shapes/money.json", json!({"type": "string"}));
    let mut check = folder.command("check --against HEAD --json");
    let ran = check.current_dir(folder.0.path().join("db/schemas")).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&ran.stdout).unwrap();
    assert_eq!(ran.status.code(), Some(1));
    assert_eq!(
        [&report["buckets"]["a"]["verdict"], &report["buckets"]["b"]["verdict"]],
        ["no", "no"]
    );
    let mut annotate = folder.command("check --against HEAD --github");
    let ran = annotate.current_dir(folder.0.path().join("db/schemas")).output().unwrap();
    assert!(String::from_utf8(ran.stdout).unwrap().contains("::error file=shapes/money.json,"));

    let shapes = folder.0.path().join("shapes");
    folder.ends(
        1,
        &format!("check --against HEAD db/schemas/a --ref {}", shapes.display()),
        "Breaking",
    );
    folder.ends(1, "check --against HEAD db/schemas/b/bill.json", "Breaking");
    folder.put("new.json", order());
    folder.ends(0, "check --against HEAD new.json", "1 added");
    folder.ends(2, "check --against HEAD typo.json", "no file or folder");
}

#[test]
fn two_files_or_folders_pass_where_the_title_raises_the_major() {
    let folder = Folder::new();
    let schema = |title: &str, kind: &str| json!({"title": title, "type": kind});
    for name in ["a", "b"] {
        folder.put(&format!("old/{name}.json"), schema(&format!("{name} | 1.4.0"), "object"));
    }
    folder.put("new/a.json", schema("a | 2.0.0", "string"));
    folder.put("new/b.json", schema("b | 1.5.0", "string"));
    folder.ends(0, "check old/a.json new/a.json", "Intended");
    folder.ends(1, "check old/b.json new/b.json", "Breaking");
    folder.ends(1, "check old new", "a: Intended");
    folder.put("new/b.json", schema("b | 1.4.0", "object"));
    assert_eq!(folder.fine("check old new --json").json()["bump"], "major");
}

#[test]
fn a_schema_that_refers_to_another_by_name_is_compared() {
    let folder = Folder::shop();
    folder.put("schemas/default/cart.json", json!({"properties": {"last": {"$ref": "order"}}}));
    folder.fine("plan --write");
    folder.commit();
    folder.add_field(ORDER, "note");
    folder.ends(0, "check --against HEAD", "cart 1.0.0 -> 1.1.0: compatible");
}

#[test]
fn no_file_goes_unchecked() {
    let folder = Folder::shop();
    folder.put("schemas/default/billing/invoice.json", json!({"type": "object"}));
    folder.commit();
    for line in ["plan", "check --against HEAD"] {
        folder.ends(2, line, "invoice.json would be neither published nor checked");
    }
    std::fs::remove_dir_all(folder.0.path().join("schemas/default/billing")).unwrap();
    folder.fine("check --against HEAD");
    folder.file("docschema.toml", "[buckets.defualt]");
    folder.ends(2, "check --against HEAD", "would go unchecked");
}
