//! The options of import and export.

mod dumps;
mod keys;
mod overtaken;
mod tables;

use serde_json::{Value, json};

use crate::support::{Fixture, Folder, object};

fn with_schema() -> Folder {
    let folder = Folder::new();
    let mut schema = object(json!({
        "id": {"type": "string"},
        "n": {"type": "integer"},
        "price": {"type": ["number", "null"]},
        "ok": {"type": "boolean"},
        "tags": {"type": "array"},
        "home": {"$ref": "#/$defs/home"},
    }));
    schema["$defs"] =
        json!({"home": object(json!({"zip": {"type": "string"}, "floor": {"enum": [1, 2]}}))});
    folder.pipe(&schema.to_string(), "publish a -");
    folder
}

fn exported(folder: &Folder, options: &str) -> String {
    let ran = folder.run(format!("export {options}").trim_end());
    ran.out.replace(r#","docSchema":"a","docSchemaVersion":"1.0.0""#, "").replace('\n', " ")
        + &ran.error
}

fn counts(report: &Value) -> Value {
    json!([report["imported"], report["rejected"], report["conflicts"]])
}

#[test]
fn each_mode_requires_its_own_of_the_key() {
    for (options, status, expected, stored) in [
        ("--mode insert", 1, [1, 0, 1], "0 1"),
        ("--batch-size 1", 1, [0, 0, 1], "0"),
        ("--batch-size 1 --on-error skip", 0, [1, 0, 1], "0 1"),
        ("--mode replace", 1, [1, 0, 1], "1"),
        ("--mode upsert", 0, [2, 0, 0], "1 1"),
    ] {
        let folder = Folder::new();
        folder.pipe(r#"{"id": "a", "v": 0}"#, "import - --key id");
        let input = r#"[{"id": "a", "v": 1}, {"id": "b", "v": 1}]"#;
        let ran = folder.pipe(input, &format!("import - --key id --json {options}"));
        assert_eq!((ran.status, counts(&ran.json())), (status, json!(expected)), "{options}");
        let values = exported(&folder, "--fields v").replace(r#"{"v":"#, "").replace('}', "");
        assert_eq!(values.trim_end(), stored, "{options}");
    }
    assert!(
        Folder::new().pipe("{}", "import - --mode upsert").error.contains("\"_id\" is missing")
    );
}

#[test]
fn an_error_file_gets_each_document_that_is_left_out() {
    let folder = with_schema();
    folder.file(
        "in.jsonl",
        "{\"id\":\"a\"}\n{\"id\":\"b\",\"n\":\"x\"}\n\n{oops\n{\"id\":\"a\",\"n\":2}\n",
    );
    let ran = folder.run("import in.jsonl --schema a --key id --error-file bad.jsonl --json");
    assert_eq!((ran.status, counts(&ran.json())), (0, json!([1, 2, 1])));
    let bad: Vec<Value> = folder.read("bad.jsonl").lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(json!([bad[0]["line"], bad[1]["line"], bad[2]["key"]]), json!([2, 4, "a"]));
    assert_eq!(json!([bad[0]["text"], bad[1]["text"]]), json!([r#"{"id":"b","n":"x"}"#, "{oops"]));
    assert_eq!(exported(&folder, ""), r#"{"id":"a"} "#);
}

#[test]
fn no_output_file_overwrites_a_store_or_an_input() {
    let folder = Folder::new();
    folder.file("in.jsonl", "{}\n");
    folder.run("import in.jsonl");
    folder.run("import in.jsonl --store other.db");
    for line in [
        "import in.jsonl --error-file ./in.jsonl",
        "import in.jsonl --error-file docschema.db",
        "import in.jsonl --error-file other.db",
        "import in.jsonl --store new.db --error-file ./new.db",
        "audit --failures docschema.db-wal",
        "audit --failures a --checkpoint ./a",
        "infer in.jsonl --report in.jsonl",
        "infer --bucket default --report docschema.db",
    ] {
        let ran = folder.run(line);
        assert!(ran.status == 2 && ran.error.contains("write elsewhere"), "{line}: {}", ran.error);
    }
    let kept = [folder.run("export").out, folder.run("export --store other.db").out];
    assert_eq!((kept, folder.read("in.jsonl")), (["{}\n"; 2].map(String::from), "{}\n".into()));
}

#[test]
fn a_likely_slip_is_named() {
    let folder = Folder::new();
    let document = r#"{"sku":"a"}"#;
    folder.pipe(document, "import - --key sku");
    for (input, line, expected) in [
        ("id\tn\na\t1", "import -", "--csv"),
        (document, "import - --key SKU", "did you mean \"sku\""),
        (document, "import - --mode upsert", "(--key)"),
        (document, "import - --key sku", "--mode upsert"),
        ("", "export --where ksu=a", "no document meets"),
        ("", "export --fields sku,ksu", "no document has ksu\n"),
        ("", "export --fields sku,ku,a.sku --csv", "no document has ku or a.sku\n"),
    ] {
        let ran = folder.pipe(input, line);
        assert!((ran.out + &ran.error).contains(expected), "{line}: {}", ran.error);
    }
}

#[test]
fn csv_is_typed_by_the_schema_however_it_was_saved() {
    let plain = "id,n,price,ok,tags,home.zip,home.floor,No. 1\n\
                 007,12345678901234567890,1.10,TRUE,[1],01234,2,5\n\
                 \"a \"\"b\"\"\",,,no,,,,\n";
    let expected = r#"{"id":"007","n":12345678901234567890,"price":1.10,"ok":true,"tags":[1],"home":{"zip":"01234","floor":2},"No. 1":"5"} {"id":"a \"b\"","price":null,"ok":false} "#;
    for text in [
        plain.to_owned(),
        plain.trim_end().to_owned(),
        format!("\u{feff}\r\n{},,,,,,,\r\n", plain.replace('\n', "\r\n\r\n")),
        plain.replace('\n', "\r"),
        plain.replace('\n', ",\n"),
        plain.replace(',', ";").replace("id;n;", "ID; N ;"),
        plain.replace(',', "\t"),
        plain.replace(",01234", ",\"01234\"").replace(',', ", "),
        format!(
            "Staff, 2030\n\n\"As of May\";;\n{}",
            plain.replace(',', ";").replace("1.10", "1,10")
        ),
        format!("sep=;\r\n{}", plain.replace(',', ";")),
    ] {
        let folder = with_schema();
        folder.file("in.CSV", &text);
        assert_eq!(folder.run("import in.CSV --schema a").error, "", "{text:?}");
        assert_eq!(exported(&folder, ""), expected, "{text:?}");
    }
}

#[test]
fn bad_csv_names_its_line_and_writes_nothing() {
    let folder = with_schema();
    for (text, expected) in [
        ("id,n\r\n\"a\r\nb\",1\r\n\r\nc,x\r\n", "line 5, column 1: the document does not match"),
        ("id,n\na,1\nb", "line 3, column 1: the header has 2 columns and this row has 1"),
        ("n,id\n1,a\n2,\"b\n3,c\n", "line 3, column 3: a quote in this row is never closed"),
        ("id,n\na,1\nTotal,1\n,\n", "line 3, column 1: this looks like totals"),
        (
            "id;home.zip;n\na;b;1\nGesamt:;alle;1\nExported today;;",
            "line 3, column 1: this looks like totals",
        ),
        ("a,1\nb,2\n", "line 1, column 1: the header names none of the schema's fields"),
        ("Staff\n\nid,n\na,x\n", "line 4, column 1: the document does not match"),
        ("id,ID\n", "line 1, column 1: the header names the field \"ID\" twice"),
        ("id,\na,b\n", "line 2, column 1: column 2 holds a value"),
    ] {
        let error = folder.pipe(text, "import - --csv --schema a").error;
        assert!(error.contains(expected), "{text:?}: {error}");
    }
    assert_eq!(exported(&folder, ""), "");
}

#[test]
fn a_number_in_csv_is_read_only_where_it_has_one_meaning() {
    const ASKS: &str = "a point or a comma";
    for (delimiter, cell, option, expected) in [
        (',', "1.234", "", ":1.234}"),
        (',', "-1,234.50", "", ":-1234.50}"),
        (',', "1\u{a0}234", "", ":1234}"),
        (',', "1,234", "", ASKS),
        (',', "1,5", "", ASKS),
        (',', "1,234", " --decimal point", ":1234}"),
        (',', "1,234", " --decimal comma", ":1.234}"),
        (',', "1.5", " --decimal comma", "not the decimal mark"),
        (';', "1.234,5", "", ":1234.5}"),
        (';', "0.648", "", ":0.648}"),
        (';', "1.234", "", ASKS),
        (';', "1,2,3", "", "or a number"),
        (';', "5 kg", "", "or a number"),
    ] {
        let (folder, text) = (with_schema(), format!("id{delimiter}price\na{delimiter}\"{cell}\""));
        let error = folder.pipe(&text, &format!("import - --csv --schema a{option}")).error;
        let outcome = error + &exported(&folder, "--fields price");
        assert!(outcome.contains(expected), "{text:?}{option}: {outcome}");
    }
}

#[test]
fn dates_choices_and_headings_in_csv_take_the_schemas_spelling() {
    let schema = object(json!({
        "startDate": {"type": "string", "format": "date"},
        "city": {"enum": ["Köln", "ab", "AB"]},
        "note": {"anyOf": [{"const": "Köln"}, {"type": "string", "format": "date"}, {"type": "string"}]},
    }));
    for (text, option, expected) in [
        ("Start date\n2030/1/2", "", r#"{"startDate":"2030-01-02"}"#),
        ("start_date\n25.12.2030", "", "2030-12-25"),
        ("startDate\n12/25/2030", "", "2030-12-25"),
        ("startDate\n1/2/2030", "", "the day or the month comes first"),
        ("startDate\n1/2/2030", " --dates day-first", "2030-02-01"),
        ("startDate\n1/2/2030", " --dates month-first", "2030-01-02"),
        ("startDate\n25/12/2030", " --dates month-first", "must be a date"),
        ("startDate\n1/2/30", " --dates day-first", "must be a date"),
        ("city\n KÖLN ", "", r#"{"city":"Köln"}"#),
        ("city\nAB", "", r#"{"city":"AB"}"#),
        ("city\nAb", "", "city must be"),
        ("note\n1/2/2030\nköln", "", r#"{"note":"1/2/2030"} {"note":"köln"}"#),
    ] {
        let folder = Folder::new();
        folder.pipe(&schema.to_string(), "publish a -");
        let error = folder.pipe(text, &format!("import - --csv --schema a{option}")).error;
        let outcome = error + &exported(&folder, "");
        assert!(outcome.contains(expected), "{text:?}{option}: {outcome}");
    }
}

#[test]
fn extended_json_is_validated_and_stored_as_plain_values() {
    let folder = with_schema();
    let typed =
        r#"{"_id":{"$oid":"65a1b2c3d4e5f60718293a4b"},"n":{"$numberLong":"9007199254740993"}}"#;
    let dated = r#"{"_id":"b","id":{"$date":"2030-01-02T03:04:05.678Z"}}"#;
    assert_eq!(folder.pipe(&format!("{typed}\n{dated}"), "import - --schema a").error, "");
    let plain = r#"{"_id":"65a1b2c3d4e5f60718293a4b","n":9007199254740993} {"_id":"b","id":"2030-01-02T03:04:05.678Z"} "#;
    assert_eq!(exported(&folder, ""), plain);

    let (reversed, line) = (format!("{dated}\n{typed}"), "import - --mode upsert");
    assert_eq!(folder.pipe(&reversed, &format!("{line} --schema a")).error, "");
    assert_eq!(exported(&folder, ""), plain);
    let faulty = folder.pipe(r#"{"_id":{"$oid":"short"}}"#, line).error;
    assert!(faulty.contains("a $oid is not Extended JSON"), "{faulty}");
}

#[tokio::test]
async fn a_killed_import_is_finished_by_the_same_command() {
    let lines: String = (0..20_000).map(|it| format!("{{\"id\":\"k{it:05}\"}}\n")).collect();
    for line in ["import in.jsonl --json", "import in.jsonl --json --key id"] {
        let fixture = Fixture::new().await;
        let folder = &fixture.folder;
        folder.file("in.jsonl", &lines);
        let mut process = folder.spawn(&format!("{line} --batch-size 1"));
        while fixture.keys("").await.len() < 10 {
            assert!(process.try_wait().unwrap().is_none());
        }
        process.kill().and_then(|()| process.wait()).unwrap();
        assert!(folder.run("export").out.len() < lines.len());

        assert_eq!(counts(&folder.run(line).json()), json!([20_000, 0, 0]));
        assert!(folder.run("export").out == lines);
        assert_eq!(fixture.keys("docschema:import:").await, [""; 0]);
    }
}

#[test]
fn export_chooses_documents_and_fields() {
    let folder = Folder::new();
    let documents = r#"{"id":"a","docType":"x","n":9007199254740993,"zip":"10115","rows":[{"q":1E0,"r":2},3]}
        {"id":"b","docType":"y","n":9007199254740992,"day":"2020-05-01","a.b":true}
        {"id":"c","n":"many","day":"2019-05-01"}"#;
    folder.pipe(documents, "import - --key id");
    for (options, expected) in [
        ("--kind y --kind z", "b"),
        ("--where n>9007199254740992", "a"),
        ("--where n!=9007199254740992", "ac"),
        ("--where zip=10115", "a"),
        ("--where day>=2019-05-01 --where day<2020-01-01", "c"),
        ("--where rows.q=1", "a"),
        ("--where a.b=true", "b"),
        (r#"--where {"not":{"required":["day"]}}"#, "a"),
    ] {
        let found = exported(&folder, &format!("--fields id {options}"));
        assert_eq!(found.replace(r#"{"id":""#, "").replace("\"} ", ""), expected, "{options}");
    }
    assert_eq!(
        exported(&folder, "--fields rows.q,/a.b --key k"),
        r#"{"k":"a","rows":[{"q":1E0}]} {"k":"b","a.b":true} {"k":"c"} "#
    );
    assert_eq!(exported(&folder, "--key id"), exported(&folder, ""));
    for (options, expected) in [
        ("--key n", "another value"),
        ("--where n", "neither a comparison"),
        ("--where n=>7", "neither a comparison"),
        ("--where n=<7", "neither a comparison"),
        ("--where n>1&&n<7", "several comparisons"),
        ("--where n<>7", "neither a comparison"),
    ] {
        assert!(exported(&folder, options).contains(expected), "{options}");
    }
}

#[test]
fn the_splits_of_an_export_hold_each_document_once() {
    let folder = Folder::new();
    let lines: Vec<_> = (0..5000).map(|number| format!("{{\"n\":\"{number:04}\"}}")).collect();
    folder.pipe(&lines.join("\n"), "import -");
    let parts = [1, 2, 3].map(|number| folder.run(&format!("export --split {number}/3")).out);
    assert!(parts.iter().all(|part| part.lines().count() > 1000));
    let mut all: Vec<_> = parts.iter().flat_map(|part| part.lines()).collect();
    all.sort_unstable();
    assert_eq!(all, lines);
}

#[test]
fn the_rest_api_imports_and_exports_too() {
    let folder = with_schema();
    let server = folder.serve("--bucket default");
    let import = |query: &str, media_type, body: &str| {
        let route = format!("POST import?key=id&schema=a{query}");
        server.finish(server.ask(&route, &[("content-type", media_type)], body))
    };
    assert_eq!(counts(&import("", "text/csv; charset=utf-8", "id,n\na,1\nb,2")), json!([2, 0, 0]));
    let lines = "{\"id\":\"c\",\"n\":3}\n{\"id\":\"d\",\"n\":0.5}";
    let refused = import("", "application/x-ndjson", lines);
    assert_eq!(
        json!([refused["status"], refused["line"], refused["issues"][0]["path"]]),
        json!([422, 2, ["n"]])
    );
    assert_eq!(counts(&import("&on_error=skip", "application/x-ndjson", lines)), json!([1, 1, 0]));
    let taken = import("", "application/json", r#"[{"id": "a"}, {"id": "e"}]"#);
    assert_eq!((&taken["status"], counts(&taken["partial"])), (&json!(409), json!([1, 0, 1])));
    assert_eq!(import("&mood=upsert", "application/json", "[]")["status"], 400);

    let answer = server.send("POST export", json!({"where": ["n>=2"], "fields": ["n"]}));
    assert_eq!(answer.text, "{\"n\":2}\n{\"n\":3}\n");
    assert_eq!(server.send("POST export", json!({"where": ["n<null"]})).status, 422);
}
