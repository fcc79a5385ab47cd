//! The commands of the real program.

use serde_json::{Value, json};

use crate::support::{Folder, object};

fn with_schema() -> Folder {
    let folder = Folder::new();
    folder.file("a.json", object(json!({"n": {"type": "integer"}})));
    folder
}

fn counts(report: &Value) -> Value {
    json!([report["valid"], report["invalid"]])
}

#[test]
fn movies_are_imported_validated_and_exported_with_the_same_values() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/vega-datasets/data/movies.json");
    let text = std::fs::read_to_string(path).expect("`npm install` provides vega-datasets");
    let movies: Vec<Value> = serde_json::from_str(&text).unwrap();
    let folder = Folder::new();
    folder.file("movies.json", text);
    let schema = |title: Value| {
        object(json!({"Title": {"type": title}, "IMDB Rating": {"type": ["number", "null"]}}))
    };
    folder.file("strict.json", schema(json!("string")));
    folder.file("movie.json", schema(json!(["string", "number", "null"])));

    let strict = folder.run("validate strict.json movies.json --json");
    assert_eq!((strict.status, counts(&strict.json())), (1, json!([3191, 10])));
    assert_eq!(folder.run("import movies.json --json").json()["imported"], 3201);
    let exported = folder.run("export").out;
    assert!(exported.lines().eq(movies.iter().map(Value::to_string)));

    folder.run("publish movie movie.json --bucket tagged");
    assert_eq!(folder.run("import movies.json --schema movie --bucket tagged").status, 0);
    let stamped = folder.run("export --bucket tagged").out;
    let tags = r#","docSchema":"movie","docSchemaVersion":"1.0.0""#;
    assert_eq!(stamped.matches(tags).count(), 3201);
    assert_eq!(stamped.replace(tags, ""), exported);
    let again = folder.pipe(&stamped, "validate movie@1.0.0 --bucket tagged --json");
    assert_eq!((again.status, counts(&again.json())), (0, json!([3201, 0])));
}

#[test]
fn import_keeps_digits_escapes_and_the_key_field() {
    let folder = Folder::new();
    let spaced =
        r#"[ {"id": 2, "n": [1.10, 1E+2, -0, 18446744073709551617], "s": "\\\" \u00e9\\" } ]"#;
    assert_eq!(folder.pipe(spaced, "import - --key id").status, 0);
    let exported = r#"{"id":2,"n":[1.10,1E+2,-0,18446744073709551617],"s":"\\\" \u00e9\\"}"#;
    assert_eq!(folder.run("export").out.trim_end(), exported);

    let again = folder.pipe("{\"id\": 2}\n{\"id\": 3}", "import - --key id --json");
    assert_eq!(again.json()["errors"], json!([{"key": "2", "error": "the key \"2\" is taken"}]));
    assert_eq!(
        (again.status, folder.run("export").out),
        (1, format!("{exported}\n{{\"id\":3}}\n"))
    );
}

#[test]
fn a_bad_import_names_the_place_and_writes_nothing() {
    let folder = with_schema();
    folder.run("publish a a.json");
    let good: String = (0..60_000).map(|number| format!("{{\"id\":{number}}}\n")).collect();
    for (last, status, expected) in [
        (r#"{"id": "x",}"#, 2, "line 60001, column 12: trailing comma"),
        (
            r#"{"id": "x", "n": 1.5}"#,
            1,
            "line 60001, column 1: the document does not match a 1.0.0",
        ),
        (r#"{"id": "docSchemas"}"#, 1, "reserved"),
        (r#"{"id": null}"#, 1, "not a string or number"),
        ("{}", 1, "\"id\" is missing"),
        ("7", 1, "a JSON object"),
    ] {
        let ran = folder.pipe(&format!("{good}{last}"), "import - --key id --schema a");
        assert!(ran.status == status && ran.error.contains(expected), "{last}: {}", ran.error);
    }
    assert_eq!(folder.run("export").out, "");
}

#[test]
fn an_import_for_a_schema_makes_no_store_or_bucket() {
    let folder = with_schema();
    folder.run("publish a a.json");
    let ran = folder.pipe("{}", "import - --schema a --bucket misspelt");
    assert!(ran.error.contains("--bucket takes default"), "{}", ran.error);
    assert_eq!(folder.pipe("{}", "import - --schema a --store misspelt.db").status, 2);
    assert!(!folder.0.path().join("misspelt.db").exists());
}

#[test]
fn validate_counts_everything_and_places_what_it_explains() {
    let folder = with_schema();
    folder.file("d.JSONL", "\u{feff}{\"n\": 1}\r\n\r\n{\"n\": x}\r\n{\"n\": \"1\"}\r\n[]");
    let ran = folder.run("validate a.json d.JSONL --limit 2");
    let lines: Vec<_> = ran.out.lines().collect();
    assert_eq!(lines[0], "d.JSONL:3:7: expected value");
    assert!(lines[1].starts_with("d.JSONL:4:1: /n: "), "{lines:?}");
    assert_eq!((ran.status, lines[2]), (1, "1 valid, 3 invalid (2 shown; see --limit)"));

    let broken = folder.pipe("[{},\n{]", "validate a.json");
    assert!(broken.status == 2 && broken.error.contains("line 2, column 2"), "{}", broken.error);
}

#[test]
fn validate_reads_arrays_references_and_formats_as_told() {
    let folder = with_schema();
    folder.file("list.json", json!({"type": "array", "items": {"$ref": "a.json"}}));
    folder.file("mail.json", json!({"format": "email", "additionalProperties": false}));
    for (input, line, expected) in [
        (r#"[{"n": 1}, {"n": 2}]"#, "list.json --ref a.json", [1, 0]),
        (r#"[[], [{"n": ""}]]"#, "list.json --ref a.json --array documents", [1, 1]),
        (r#"["x", {"docType": "k", "_id": 1}]"#, "mail.json", [1, 1]),
        (r#""x""#, "mail.json --no-formats", [1, 0]),
    ] {
        let report = folder.pipe(input, &format!("validate {line} --json")).json();
        assert_eq!(counts(&report), json!(expected), "{line}");
    }
}

#[test]
fn no_keyword_sees_the_tag_fields_unless_the_schema_names_them() {
    for (schema, status) in [
        (json!({"maxProperties": 1}), 0),
        (json!({"allOf": [{"const": {"n": 1}}]}), 0),
        (json!({"not": {"minProperties": 2}}), 0),
        (json!({"propertyNames": {"maxLength": 1}}), 0),
        (json!({"patternProperties": {"^doc": false}}), 0),
        (json!({"properties": {"n": {}}, "unevaluatedProperties": false}), 0),
        (json!({"properties": {"docType": {"const": "other"}}}), 1),
    ] {
        let folder = Folder::new();
        folder.file("a.json", &schema);
        let ran = folder.pipe(r#"{"docType": "k", "n": 1}"#, "validate a.json");
        assert_eq!(ran.status, status, "{schema}");
    }
}

#[test]
fn publish_says_what_it_did_in_its_status() {
    let folder = with_schema();
    folder.file("b.json", object(json!({"n": {"type": "string"}})));
    folder.file("invalid.json", "{\n  \"type\": 5\n}");
    for (line, status, expected) in [
        ("export", 2, "no store at this path"),
        ("publish a a.json", 0, "Published a 1.0.0"),
        ("publish a a.json", 0, "a is unchanged at 1.0.0"),
        ("publish a invalid.json", 2, "invalid.json: line 2, column 3"),
        ("publish a b.json", 1, "new documents would not match a 1.0.0"),
        ("publish a b.json --major --dry-run", 0, "Would publish a 2.0.0"),
        ("publish a b.json --major --base 0.9.0", 2, "a is at 1.0.0"),
        ("publish a b.json --major --base 0.9.0 --dry-run", 2, "a is at 1.0.0"),
        ("publish a b.json --major --base 1.0.0 -m textual", 0, "Published a 2.0.0"),
        ("restore a 1.0.0", 1, "Refused"),
        ("settings --policy a=none", 0, "policy of a: none"),
        ("restore a 1.0.0", 0, "Published a 2.1.0"),
        ("history a", 0, "textual\n* a@2.1.0"),
        ("export --bucket other", 2, "no bucket named \"other\"; --bucket takes default"),
    ] {
        let ran = folder.run(line);
        let printed = ran.out + &ran.error;
        assert!(ran.status == status && printed.contains(expected), "{line}: {printed}");
    }
}
