//! `docschema check`, on files, sets and buckets.

mod files;

use serde_json::{Value, json};

use crate::support::{Fixture, Folder, object, tagged};

fn with_schemas(old: &Value, new: &Value) -> Folder {
    let folder = Folder::new();
    folder.file("old.json", format!("{old:#}"));
    folder.file("new.json", format!("{new:#}"));
    folder
}

fn aged(kind: &str) -> Value {
    object(json!({"age": {"type": kind}}))
}

#[track_caller]
fn assert_shows(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn the_status_follows_the_policy_and_the_strictness() {
    let widened = with_schemas(&aged("integer"), &aged("number"));
    for (policy, status) in [("both", 1), ("backward", 0), ("FORWARD", 1), ("none", 0)] {
        let ran = widened.run(&format!("check old.json new.json --policy {policy}"));
        assert_eq!(ran.status, status, "{policy}: {}{}", ran.out, ran.error);
    }
    let grown = with_schemas(
        &aged("integer"),
        &object(json!({"age": {"type": "integer"}, "note": {"type": "string"}})),
    );
    assert_eq!(grown.run("check old.json new.json --json").json()["bump"], "minor");
    assert_eq!(grown.run("check old.json new.json").status, 0);
    assert_eq!(grown.run("check old.json new.json --strict").status, 1);

    let dated =
        with_schemas(&json!({"type": "string"}), &json!({"type": "string", "format": "date"}));
    assert_eq!(dated.run("check old.json new.json").status, 1);
    assert_eq!(dated.run("check old.json new.json --no-formats").status, 0);
}

#[test]
fn what_cannot_be_decided_does_not_pass() {
    let matching = |pattern| json!({"type": "string", "pattern": pattern});
    let folder = with_schemas(&matching(r"^(a+)\1$"), &matching(r"^(a+)(?:\1)$"));
    let ran = folder.run("check old.json new.json");
    assert_eq!(ran.status, 3);
    assert_shows(&ran.out, &["error[undecided]", "Unknown."]);
}

#[test]
fn a_break_is_shown_in_both_files_however_they_were_saved() {
    let folder = with_schemas(&aged("integer"), &aged("string"));
    let clean = folder.run("check old.json new.json").out;
    assert_shows(
        &clean,
        &["error[type-changed]", "new.json:5:7", "old.json:5:7", r#""type": "string""#],
    );
    folder.file("new.json", format!("\u{feff}{:#}\n\n", aged("string")).replace('\n', "\r\n"));
    assert_eq!(folder.run("check old.json new.json").out, clean);
}

#[test]
fn a_bad_schema_is_named_with_its_line() {
    let ran = with_schemas(&aged("integer"), &aged("text")).run("check old.json new.json");
    assert_eq!(ran.status, 2);
    assert_shows(&ran.error, &["new.json: line 5, column 7"]);
}

#[test]
fn names_stay_text_in_annotations_and_on_the_terminal() {
    let named = |kind| object(json!({"50%\n::error::\u{1b}[2J": {"type": kind}}));
    let folder = with_schemas(&named("integer"), &named("string"));
    let out = folder.run("check old.json new.json --github").out;
    let commands: Vec<_> =
        out.lines().filter(|line| line.trim_start().starts_with("::e")).collect();
    assert_eq!(commands.len(), 1, "{out}");
    assert_shows(
        commands[0],
        &["::error file=new.json,line=5,col=7,title=type-changed::", "50%25"],
    );
    assert!(!out.contains('\u{1b}'));
}

#[test]
fn a_change_to_a_shared_schema_breaks_those_that_refer_to_it() {
    let person = object(json!({"vitals": {"$ref": "vitals"}}));
    let set = |kind| json!({"_id": "docSchemas", "person": person, "vitals": aged(kind)});
    let folder = with_schemas(&set("integer"), &set("string"));
    for (side, kind) in [("before", "integer"), ("after", "string")] {
        std::fs::create_dir(folder.0.path().join(side)).unwrap();
        folder.file(&format!("{side}/person.json"), &person);
        folder.file(&format!("{side}/vitals.JSON"), format!("{:#}", aged(kind)));
    }
    for (sides, line) in [("old.json new.json", 15), ("before after", 5)] {
        let ran = folder.run(&format!("check {sides} --json"));
        let change = &ran.json()["schemas"]["person"]["changes"][0];
        assert_eq!((ran.status, &change["path"]), (1, &json!("/vitals/age")));
        assert_eq!(change["new"]["span"]["start"]["line"], line);
    }
    assert_eq!(folder.run("check old.json before").status, 0);
    assert_eq!(folder.run("check old.json before/person.json").status, 2);
}

#[test]
fn a_schema_may_join_a_set_but_not_leave_it() {
    let one = json!({"items": {"title": "items | 1.0.0", "type": "object"}});
    let two = json!({"items": one["items"], "person": aged("integer")});
    let folder = with_schemas(&one, &two);
    let grown = folder.run("check old.json new.json --json");
    assert_eq!((grown.status, &grown.json()["bump"]), (0, &json!("minor")));
    let shrunk = folder.run("check new.json old.json");
    assert_eq!(shrunk.status, 1);
    assert_shows(&shrunk.out, &["error[schema-removed]: person"]);
}

#[tokio::test]
async fn a_bucket_judges_by_its_documents_and_changes_nothing() {
    let fixture = Fixture::new().await;
    let folder = &fixture.folder;
    fixture.publish("person", object(json!({"name": {}}))).await;
    folder.file("person.json", object(json!({"name": {}, "age": {"type": "integer"}})));
    let ran = folder.run("check person.json --bucket default");
    assert_eq!(ran.status, 0);
    assert_shows(&ran.out, &["publishing gives person 1.1.0"]);

    fixture.plant("odd", tagged("person", "1.0.0", json!({"age": "old"}))).await;
    let ran = folder.run("check person person.json --bucket default --json");
    assert_eq!((ran.status, &ran.json()["impact"]["affected"]), (1, &json!(1)));
    assert_eq!(folder.run("check person@1.0.0 person.json --bucket default").status, 0);
    assert_eq!(folder.run("check preson person.json --bucket default").status, 2);
    assert_eq!(fixture.keys("docSchemas").await, ["docSchemas"]);

    folder.file("set.json", json!({"person": {"type": "object", "required": ["name"]}}));
    assert_eq!(folder.run("check set.json --bucket default").status, 1);
}

#[tokio::test]
async fn rest_gives_the_same_report() {
    let fixture = Fixture::new().await;
    let titled = |kind| json!({"title": "person | 1.0.0", "properties": aged(kind)["properties"]});
    fixture.publish("person", titled("integer")).await;
    let folder = with_schemas(&titled("integer"), &titled("string"));
    let offline = folder.run("check old.json new.json --json").json();
    let server = fixture.folder.serve("--bucket default");
    let served = server.send("POST schemas/person/check", json!({"schema": titled("string")})).body;
    for member in
        ["/old_in_new", "/new_in_old", "/bump", "/changes/0/message", "/changes/0/witness"]
    {
        assert_eq!(served.pointer(member).unwrap(), offline.pointer(member).unwrap(), "{member}");
    }
}
