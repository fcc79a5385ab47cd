//! `plan` and `apply`.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use super::{ORDER, order};
use crate::databases::on_every_store;
use crate::support::{Folder, object};

on_every_store!(a_project_goes_from_documents_to_a_rollout);

async fn a_project_goes_from_documents_to_a_rollout(folder: Folder) {
    let documents = (1..=4).map(|it| json!({"docType": "order", "total": it * 10}).to_string());
    folder.pipe(&Vec::from_iter(documents).join("\n"), "import -");
    folder.ends(0, "init --no-enums", "inferred from 4 documents");
    let (bucket, manifest) = (folder.bucket(), folder.read("docschema.toml"));
    let file = format!("schemas/{bucket}/order.json");
    let enforced = format!("[buckets.{bucket}]\nenforcement = \"reject\"");
    folder.file("docschema.toml", manifest.replace(&format!("[buckets.{bucket}]"), &enforced));
    folder.ends(0, "plan", "Of 4 stored order documents, 0 would not match");
    folder.ends(2, "show order", "no schema");
    folder.ends(0, "apply --yes", "Published order 1.0.0");
    folder.ends(0, "plan", "No changes");

    folder.edit(&file, |schema| schema["properties"]["total"]["maximum"] = 25.into());
    let refused = folder.ends(1, "apply --yes --json", "").json();
    let planned = &refused["buckets"][bucket]["schemas"][0];
    assert_eq!((&planned["action"], &planned["impact"]["affected"]), (&json!("refuse"), &json!(2)));
    assert!(planned["old_in_new"]["witness"]["total"].as_i64().unwrap() > 25);
    folder.ends(1, "plan --write", "order | 2.0.0");
    assert_eq!(
        (folder.title("order"), &folder.value(&file)["title"]),
        (json!("order | 1.0.0"), &json!("order | 1.0.0"))
    );

    folder.edit(&file, |schema| schema["title"] = "order | 2.0.0".into());
    folder.ends(0, "plan", "No migration leads from order 1.0.0 to 2.0.0");
    let steps = "steps:\n  - {op: compute, path: /total, expression: '25', when: 'total > 25'}";
    folder.put(
        &format!("migrations/{bucket}/cap.yaml"),
        format!("schema: order\nfrom: 1.0.0\nto: 2.0.0\n{steps}"),
    );
    folder.ends(0, "apply --yes", "2 valid today would no longer match");
    folder.ends(0, "apply", "No changes");
    folder.ends(0, "migrate order --apply", "Migrated 2 documents");
    folder.fine("retire order@1");
    folder.ends(0, "plan", "No changes");
    if folder.location().contains("://") {
        assert_eq!(folder.fine("enforce --json").json()["state"], "installed");
    }
}

#[test]
fn a_file_is_the_same_version_in_every_environment() {
    let folder = Folder::shop();
    let environment =
        "[environments.production]\nstore = \"live.db\"\nbuckets = {default = \"live\"}\n";
    folder.file("docschema.toml", folder.read("docschema.toml") + environment);
    folder.fine("apply --yes --create --env production");
    for field in ["note", "coupon"] {
        folder.add_field(ORDER, field);
        folder.ends(1, "apply --yes --require-versions", "--write");
        folder.fine("apply --yes");
    }
    assert_eq!(folder.value(ORDER)["title"], "order | 1.2.0");
    folder.fine("apply --yes --require-versions --env production");
    assert_eq!(folder.title("order --store live.db --bucket live"), "order | 1.2.0");
    folder.ends(2, "plan --env prod", "it has production");

    // A number that is too low is not changed in passing.
    folder.add_field(ORDER, "gift");
    folder.edit(ORDER, |schema| schema["title"] = "order | 1.2.1".into());
    folder.ends(1, "apply --yes", "must be \"order | 1.3.0\"");
    folder.ends(0, "plan --write", "1.2.0 -> 1.3.0");
    assert_eq!(folder.value(ORDER)["title"], "order | 1.3.0");
    assert_eq!(folder.title("order"), "order | 1.2.0");
}

#[test]
fn schemas_that_refer_to_each_other_are_published_in_one_commit() {
    let folder = Folder::shop();
    folder.put("schemas/default/a.json", object(json!({"b": {"$ref": "b"}})));
    folder.put(
        "schemas/default/b.json",
        object(json!({"a": {"$ref": "a"}, "c": {"$ref": "c.json"}})),
    );
    folder.put("schemas/default/c.json", json!({"title": "Sea", "type": "object"}));
    folder.ends(0, "apply --yes", "3 new versions");
    folder.ends(0, "plan --require-versions", "No changes");
    assert!(folder.fine("repair docSchemas0001").json().get("a").is_none());
    assert_eq!(folder.run("repair docSchemas0002").status, 2);

    folder.add_field("schemas/default/c.json", "depth");
    folder.fine("apply --yes");
    for name in ["a", "b", "c"] {
        let title = format!("{name} | 1.1.0");
        assert_eq!(folder.value(&format!("schemas/default/{name}.json"))["title"], title);
        assert_eq!(folder.title(name), title);
    }
    folder.ends(0, "plan --require-versions", "No changes");
}

#[test]
fn a_raised_major_accepts_the_break_of_that_schema_alone() {
    let folder = Folder::shop();
    folder.put("schemas/default/user.json", order());
    folder.fine("apply --yes");
    for file in [ORDER, "schemas/default/user.json"] {
        folder.edit(file, |schema| schema["properties"]["total"]["type"] = "string".into());
    }
    folder.edit(ORDER, |schema| schema["title"] = "order | 2.0.0".into());
    folder.ends(1, "apply --yes", "Refused, because of 1 change.");
    assert_eq!(folder.title("order"), "order | 1.0.0");
    let checked = folder.ends(1, "check schemas/default --json", "").json();
    assert_eq!(checked["raised"], json!(["order"]));
    folder.ends(0, &format!("check {ORDER}"), "Intended");
}

/// Runs `apply`, does `meanwhile` once the plan is shown, and then agrees to it.
fn apply_after(folder: &Folder, meanwhile: impl FnOnce()) -> (Option<i32>, String) {
    let mut child = folder.spawn("apply");
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.find(|line| line.starts_with("Plan:")).unwrap();
    meanwhile();
    child.stdin.take().unwrap().write_all(b"y\n").unwrap();
    let ended = child.wait_with_output().unwrap();
    (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
}

#[test]
fn only_the_plan_that_was_shown_is_applied() {
    let folder = Folder::shop();
    folder.add_field(ORDER, "note");
    let before = folder.read(ORDER);
    folder.ends(2, "apply", "--yes");
    let changes: [&dyn Fn(); 3] = [
        &|| folder.publish("other", &order()),
        &|| drop(folder.fine("settings --policy other=none")),
        &|| drop(folder.pipe(r#"{"type": "order", "note": 1}"#, "import -")),
    ];
    for change in changes {
        let (status, error) = apply_after(&folder, change);
        assert!(status == Some(2) && error.contains("has changed since the plan"), "{error}");
        assert_eq!((folder.title("order"), &folder.read(ORDER)), (json!("order | 1.0.0"), &before));
    }

    folder.file(ORDER, before.replace("note", "remark"));
    let (status, error) = apply_after(&folder, || folder.add_field(ORDER, "late"));
    assert!(status == Some(2) && error.contains("has changed since it was read"), "{error}");
    assert_eq!(apply_after(&folder, || ()).0, Some(0));
    assert_eq!(folder.title("order"), "order | 1.1.0");
}

#[test]
fn a_killed_run_is_finished_by_the_next() {
    for delay in [0, 20, 40, 60, 80, 120] {
        let folder = Folder::shop();
        folder.add_field(ORDER, "note");
        folder.put("schemas/default/user.json", order());
        folder.file("docschema.toml", folder.read("docschema.toml") + "user = \"user\"\n");
        let mut child = folder.spawn("apply --yes");
        std::thread::sleep(std::time::Duration::from_millis(delay));
        child.kill().and_then(|()| child.wait()).unwrap();
        folder.fine("apply --yes");
        assert_eq!(folder.fine("settings --json").json()["kinds"]["user"], "user");
        folder.add_field(ORDER, "coupon");
        folder.ends(0, "apply --yes", "Published order 1.2.0");
    }
}

#[test]
fn nothing_is_created_unasked_or_unsaid() {
    let folder = Folder::shop();
    for command in ["plan", "plan --write", "apply --yes", "pull"] {
        folder.ends(2, &format!("{command} --store typo.db"), "typo.db");
    }
    folder.ends(0, "plan --create --store typo.db", "+ order 1.0.0: new");
    folder.ends(2, "apply --yes --create --bucket typo", "has no bucket named \"typo\"");
    assert!(!folder.has("typo.db"));
    folder.ends(0, &format!("publish order {ORDER} --store typo.db"), "created the store typo.db");
    folder.ends(0, &format!("publish order {ORDER} --bucket typo"), "created the bucket \"typo\"");
    assert_eq!(folder.fine(&format!("publish order {ORDER} --bucket typo")).created, "");
}

#[test]
fn markdown_keeps_the_text_of_users_in_code() {
    let folder = Folder::shop();
    let field = "``` @team <img src=x>\n# heading";
    folder.edit(ORDER, |schema| schema["required"] = json!([field]));
    let comment = folder.ends(1, "plan --markdown", "3 valid today would no longer match").out;
    let parts: Vec<_> = comment.split("  `````").collect();
    assert_eq!(parts.len(), 3, "{comment}");
    assert!(parts[1].contains("@team") && parts[1].lines().skip(1).all(|it| it.starts_with("  ")));
    assert!(!parts[0].contains("@team") && parts[2] == "\n");
}

#[test]
fn faults_of_the_files_are_named() {
    let folder = Folder::shop();
    let manifest = folder.read("docschema.toml");
    let migration = |to: &str| json!({"schema": "order", "from": "1.0.0", "to": to, "steps": []});
    let faults: [(&str, String, i32, &str); 9] = [
        ("docschema.toml", format!("stroe = 1\n{manifest}"), 2, "line 1, column 1: unknown field"),
        (
            "docschema.toml",
            manifest.replace("\"docschema.db\"", "\"couchdb://a:hush@localhost\""),
            2,
            "holds a password",
        ),
        ("docschema.toml", format!("shared = [\"shaeps\"]\n{manifest}"), 2, "no folder shaeps"),
        (
            "docschema.toml",
            format!("{manifest}user = \"usre\"\n"),
            2,
            "\"usre\", which has no file",
        ),
        ("schemas/default/bad.json", r#"{"type": 5}"#.into(), 2, "bad.json: line 1, column 2"),
        ("schemas/default/order.yaml", "type: object".into(), 2, "also named order"),
        (
            "migrations/default/m.json",
            migration("0.1.0").to_string(),
            2,
            "m.json: 0.1.0 is not after",
        ),
        ("migrations/default/m.json", migration("3.0.0").to_string(), 1, "order ends at 1.0.0"),
        ("migrations/default/m.json", Value::Null.to_string(), 2, "m.json"),
    ];
    for (file, text, status, said) in faults {
        folder.put(file, text);
        assert!(!folder.ends(status, "apply --yes", said).error.contains("hush"));
        std::fs::remove_file(folder.0.path().join(file)).unwrap();
        folder.file("docschema.toml", &manifest);
    }
    folder.file("docschema.toml", format!("\u{feff}{}", manifest.replace('\n', "\r\n\r\n")));
    folder.ends(0, "plan", "No changes");
}

#[test]
fn a_schema_named_as_its_bucket_gets_just_the_kinds_that_the_plan_shows() {
    for (table, kinds) in
        [("", json!({"*": "shop"})), ("kinds = {a = \"shop\"}", json!({"a": "shop"}))]
    {
        let folder = Folder::new();
        folder.put("docschema.toml", format!("[buckets.shop]\n{table}"));
        folder.put("schemas/shop/shop.json", order());
        let shown = folder.fine("apply --yes --create").out;
        assert_eq!(shown.contains("+ kind *: shop"), table.is_empty(), "{shown}");
        assert_eq!(folder.fine("settings --json").json()["kinds"], kinds);
        folder.ends(0, "plan", "No changes");
    }
}

#[test]
fn a_break_that_passes_is_not_called_compatible() {
    let folder = Folder::shop();
    folder.edit(ORDER, |schema| schema["required"] = json!(["total"]));
    folder.ends(0, "plan", "stricter, but it breaks no stored document");
    folder.file(
        "docschema.toml",
        folder.read("docschema.toml") + "[buckets.default.policies]\norder = \"none\"",
    );
    folder.ends(0, "plan", "not compatible, but its policy allows that");
}
