//! Schemas as people keep them: in several files, in YAML, inside other formats, and generated.

mod openapi;
mod references;

use serde_json::{Value, json};

use super::{aged, assert_shows};
use crate::support::{Folder, object};

fn with_files(files: &[(&str, &dyn ToString)]) -> Folder {
    let folder = Folder::new();
    for (name, text) in files {
        std::fs::create_dir_all(folder.0.path().join(name).parent().unwrap()).unwrap();
        folder.file(name, text.to_string());
    }
    folder
}

#[track_caller]
fn assert_ends(folder: &Folder, line: &str, status: i32, parts: &[&str]) {
    let ran = folder.run(line);
    let text = ran.out + &ran.error;
    assert_eq!(ran.status, status, "{line}: {text}");
    assert_shows(&text, parts);
}

#[track_caller]
fn assert_divides(folder: &Folder, schema: &str, valid: Value, invalid: Value) {
    for (document, status) in [(valid, 0), (invalid, 1)] {
        let ran = folder.pipe(&document.to_string(), &format!("validate {schema}"));
        assert_eq!(ran.status, status, "{schema}, {document}: {}{}", ran.out, ran.error);
    }
}

fn to(reference: &str) -> Value {
    json!({"$ref": reference})
}

fn typed(kind: &str) -> Value {
    json!({"type": kind})
}

#[test]
fn a_draft_refused_for_a_dependent_names_its_major_version() {
    let folder = with_files(&[
        ("vitals.json", &aged("integer")),
        ("next.json", &aged("string")),
        ("person.json", &object(json!({"v": to("vitals")}))),
    ]);
    assert_ends(&folder, "publish vitals vitals.json", 0, &[]);
    assert_ends(&folder, "publish person person.json", 0, &[]);
    assert_ends(&folder, "settings --policy vitals=none", 0, &[]);
    assert_ends(&folder, "check vitals next.json --bucket default", 1, &["as vitals 2.0.0"]);
    assert_ends(&folder, "publish vitals next.json --major", 0, &["Published vitals 2.0.0"]);
}

#[test]
fn no_changed_file_of_a_folder_is_passed_over() {
    let folder = with_files(&[
        ("old/dog.yaml", &"type: string"),
        ("new/dog.YML", &"type: integer"),
        ("old/package.json", &json!({"name": "a"})),
        ("new/package.json", &json!({"name": "a"})),
    ]);
    assert_ends(&folder, "check old new", 1, &["dog: Breaking"]);
    folder.file("new/package.json", json!({"name": "b"}));
    assert_ends(&folder, "check old new", 2, &["/package.json", "would accept anything"]);
    folder.file("old/dog.json", typed("string"));
    assert_ends(&folder, "check old new", 2, &["also named dog"]);
}

#[test]
fn definitions_are_compared_and_published_but_validate_nothing() {
    let file = |kind| format!("{:#}", json!({"$defs": {"Person": aged(kind)}}));
    let folder = with_files(&[("old.json", &file("integer")), ("new.json", &file("string"))]);
    assert_ends(&folder, "check old.json new.json", 1, &["`Person.age`", "new.json:7:11"]);
    assert_ends(&folder, "validate old.json", 2, &["#/$defs/Person"]);
    assert_divides(&folder, "old.json#/$defs/Person", json!({"age": 1}), json!({"age": ""}));
    assert_ends(&folder, "publish common old.json", 0, &[]);
    assert_ends(&folder, "publish common new.json", 1, &["Refused"]);
}

#[test]
fn a_keyword_without_effect_is_warned_of() {
    let schema = "properties:\n  a: {const: 1}\n  b: {maxlength: 1}\n  c: {nullable: true}\n  d: {pattern: '[[:alpha:]]'}";
    let folder = with_files(&[("a.yaml", &schema)]);
    let ran = folder.pipe(r#"{"a": 2}"#, "validate a.yaml --draft 4 --json");
    assert_eq!((ran.status, &ran.json()["valid"]), (0, &json!(1)));
    let parts = [
        "warning[keyword-ignored]: a.yaml:2:7: `const`",
        "`maxLength`?",
        "a.yaml:4:7",
        "[:alpha:]",
    ];
    assert_shows(&ran.error, &parts);
    assert_ends(&folder, "publish a a.yaml --draft 4", 0, &["`const` is ignored", "`maxLength`?"]);
    assert_eq!(folder.run("show a").json()["$schema"], "http://json-schema.org/draft-04/schema#");
}

#[test]
fn documents_may_be_yaml_or_have_comments() {
    let folder = with_files(&[
        ("a.json", &"// People\n{\"properties\": {\"age\": {\"type\": \"integer\"},},}"),
        ("stream.yaml", &"age: 1\n---\n# second\nage: old\n"),
        ("list.yml", &"- age: 1\n  name: Ada\n- age: old\n"),
        ("commented.json", &"[ // two\n  {\"age\": 1}, /* and */\n  {\"age\": \"old\"},\n]"),
        ("broken.yaml", &"age: 1\n age: [\n"),
    ]);
    for (file, place) in [("stream.yaml", "4:1"), ("list.yml", "3:3"), ("commented.json", "3:3")] {
        let parts = [&*format!("{file}:{place}: /age"), "1 valid, 1 invalid"];
        assert_ends(&folder, &format!("validate a.json {file}"), 1, &parts);
    }
    assert_eq!(folder.pipe("age: old", "validate a.json --yaml").status, 1);
    assert_eq!(folder.pipe("required: [age]", "check a.json -").status, 1);
    assert_ends(&folder, "validate a.json broken.yaml", 2, &["broken.yaml: line 2"]);
    assert_ends(&folder, "import list.yml", 0, &[]);
    assert_eq!(folder.run("export").out.lines().count(), 2);
}

/// Each file is one model as Zod 4.7, pydantic 2.14, TypeBox 0.34 or typescript-json-schema 0.68
/// wrote it.
#[test]
fn the_output_of_generators_is_read_as_they_mean_it() {
    let user = json!({"email": "a@example.com", "age": 1, "role": "user", "nick": null, "point": [1, 2.5], "category": {"name": "a", "parent": {"name": "b"}}});
    let faults =
        json!({"/email": "A@", "/age": 0, "/nick": 1, "/point": [1], "/category/parent/name": 1});
    for (text, options, is_open) in [
        (include_str!("generated/zod.json"), "", false),
        (include_str!("generated/zod-input.json"), "", true),
        (include_str!("generated/zod-openapi.json"), " --draft 4", true),
        (include_str!("generated/pydantic.json"), "", true),
        (include_str!("generated/typebox.json"), " --draft 7", true),
        (include_str!("generated/typescript-json-schema.json"), "", true),
    ] {
        let mut grown: Value = text.parse().unwrap();
        grown["properties"]["phone"] = typed("string");
        let folder = with_files(&[("user.json", &text), ("grown.json", &grown)]);
        let mut lines = format!("{user}\n");
        for (pointer, value) in faults.as_object().unwrap() {
            let mut faulty = user.clone();
            *faulty.pointer_mut(pointer).unwrap() = value.clone();
            lines += &format!("{faulty}\n");
        }
        let ran = folder.pipe(&lines, &format!("validate user.json --json{options}"));
        assert_eq!(ran.error, "");
        assert_eq!(
            (&ran.json()["invalid"], &ran.json()["failures"][0]["line"]),
            (&json!(5), &json!(2)),
            "{text}"
        );
        assert_ends(
            &folder,
            &format!("check user.json grown.json{options}"),
            i32::from(!is_open),
            &["phone"],
        );
        assert_ends(&folder, &format!("publish user user.json{options}"), 0, &[]);
    }
}
