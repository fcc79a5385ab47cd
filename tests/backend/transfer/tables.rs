//! CSV that databases write, CSV without a schema, and CSV that we write.

use serde_json::{Value, json};

use super::exported;
use crate::support::{Folder, object};

fn outcome(schema: Option<&Value>, text: &str) -> String {
    let folder = Folder::new();
    schema.iter().for_each(|schema| drop(folder.pipe(&schema.to_string(), "publish a -")));
    let ran = folder.pipe(text, schema.map_or("import - --csv", |_| "import - --csv --schema a"));
    (ran.error + &exported(&folder, "")).trim_end().to_owned()
}

#[test]
fn a_stray_quote_merges_no_rows() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["id,name", "a,\"Big", "b,plain", "c,\"Small", "d,last"].join(end);
        let found = outcome(None, &text);
        let expected =
            "line 4, column 4: text follows the quote that closes the cell from line 2, column 3";
        assert!(found.contains(expected) && !found.contains('{'), "{found}");
    }
}

#[test]
fn cells_and_columns_without_a_schema() {
    for (text, expected) in [
        ("a, b\n\" x\", \" y, z\" \n", json!({"a": " x", "b": " y, z"})),
        ("a, b\n1,\" x\"", json!({"a": "1", "b": " x"})),
        ("a,b\n5\" disk, x", json!({"a": "5\" disk", "b": " x"})),
        ("tags[0],tags[1],tags[2]\n,b,", json!({"tags": [null, "b"]})),
        (
            "tags,tags.0,tags.1,home.city\n,a,b,c",
            json!({"tags": ["a", "b"], "home": {"city": "c"}}),
        ),
        ("shots[0].year,shots[1].year\n1,", json!({"shots": [{"year": "1"}]})),
        ("grid.0.0,grid.0.1\na,b", json!({"grid": [["a", "b"]]})),
        (
            "Sepal.Length,v1.0,q[1],pm2.5\na,b,c,d",
            json!({"Sepal.Length": "a", "v1.0": "b", "q[1]": "c", "pm2.5": "d"}),
        ),
        (
            "_id,a.2030\nObjectId(65a1b2c3d4e5f60718293a4b),ObjectId(7)",
            json!({"_id": "65a1b2c3d4e5f60718293a4b", "a": {"2030": "ObjectId(7)"}}),
        ),
    ] {
        assert_eq!(outcome(None, text), expected.to_string(), "{text:?}");
    }
    assert!(outcome(None, "tags,tags[0]\na,b").contains("fills \"tags\" or its field in two ways"));
}

#[test]
fn items_are_typed_by_the_schema_and_no_digit_is_lost() {
    let year = object(json!({"year": {"type": "integer"}}));
    let schema = object(json!({
        "n": {"type": "integer"}, "x": {"type": "number"}, "shots": {"type": "array", "items": year},
        "sizes": {"type": "object", "additionalProperties": {"type": "number"}},
    }));
    for (text, expected) in [
        ("Shots[0].Year,shots.1.year\n1,2", r#"{"shots":[{"year":1},{"year":2}]}"#),
        ("sizes.0,sizes.s\n1,2", r#"{"sizes":{"0":1,"s":2}}"#),
        ("shots[1].year\n1", "count from 0"),
        ("n\n01234", "n is \"01234\": a number would lose the leading zeros"),
        ("x\n007", "leading zeros"),
        ("n\n1.23457E+17", "its last digits were lost"),
        ("n;x\n1,23457E+17;1", "its last digits were lost"),
        ("n,x\n0,0.5", r#"{"n":0,"x":0.5}"#),
        ("n,x\n1e+3,6.02e+23", r#"{"n":1e+3,"x":6.02e+23}"#),
    ] {
        let found = outcome(Some(&schema), text);
        assert!(found.contains(expected), "{text:?}: {found}");
    }
}

#[test]
fn a_schema_inferred_from_csv_imports_it() {
    let folder = Folder::new();
    folder.file(
        "in.csv",
        "zip;count;price;ok;day;code;phone;tags[0];tags[1]\n\
         10115;1;1,5;yes;31.12.2030;7;+4930;1;x\n01234;0;2;NO;01.02.2030;x;+4940;2;\n10117;;3;no;;8;+4950;3;",
    );
    let schema = folder.run("infer in.csv").json();
    let types = ["zip", "count", "price", "ok", "day", "code", "phone", "tags"]
        .map(|name| schema["properties"][name]["type"].clone());
    assert_eq!(
        types,
        ["string", "integer", "number", "boolean", "string", "string", "string", "array"]
    );
    assert_eq!(schema["properties"]["day"]["format"], "date");
    assert_eq!(schema["properties"]["tags"]["items"]["type"], "string");
    assert_eq!(folder.pipe(&folder.read("in.csv"), "infer - --csv").json(), schema);
    folder.pipe(&schema.to_string(), "publish a -");
    assert_eq!(
        folder.run("import in.csv --schema a --dates day-first").out,
        "Imported 3 documents\n"
    );
    assert!(folder.pipe("day\n01/02/2030", "infer --csv").error.contains("option `dates`"));
}

#[test]
fn exported_csv_keeps_text_as_text_and_imports_again() {
    let folder = Folder::new();
    let documents = concat!(
        r#"{"zip":"007","n":-1.10,"home":{"city":"=1+1"},"tags":["a",1],"ok":true}"#,
        "\n",
        r#"{"zip":"a \"b\",\nc","home":{"city":"'-x"},"@x":"y"}"#,
        "\n",
    );
    folder.pipe(documents, "import -");
    let table = concat!(
        "\"zip\",\"n\",\"home.city\",\"tags\",\"ok\",\"'@x\"\r\n",
        "\"007\",-1.10,\"'=1+1\",\"[\"\"a\"\",1]\",true,\r\n",
        "\"a \"\"b\"\",\nc\",,\"''-x\",,,\"y\"\r\n",
    );
    assert_eq!(folder.run("export --csv").out, table);
    let chosen = folder.run("export --csv --fields n,zip");
    assert!(chosen.out.starts_with("\"n\",\"zip\"\r\n-1.10,\"007\"") && chosen.error.is_empty());
    let answer = folder.serve("--bucket default").send("POST export", json!({"format": "csv"}));
    assert_eq!([&*answer.text, answer.header("content-type")], [table, "text/csv; charset=utf-8"]);

    let schema = folder.pipe(documents, "infer").json();
    assert_eq!(outcome(Some(&schema), table), documents.replace('\n', " ").trim_end());
}

#[test]
fn each_row_is_read_by_the_schema_that_it_names() {
    let folder = Folder::new();
    for (name, kind) in [("a", "integer"), ("b", "string"), ("c", "boolean")] {
        let schema = object(json!({"n": {"type": kind}}));
        folder.pipe(&schema.to_string(), &format!("publish {name} -"));
    }
    folder.run("settings --kind switch=c");
    let text = "_id,n,docSchema,docSchemaVersion,docType\n\
        1,7,a,1.0.0,\n2,7,b,,\n3,true,,,switch\n4,7,,,\n";
    let ran = folder.pipe(text, "import - --csv");
    let value = |line| serde_json::from_str::<Value>(line).unwrap()["n"].clone();
    let values: Value = folder.run("export").out.lines().map(value).collect();
    assert_eq!(values, json!([7, "7", true, "7"]), "{}", ran.error);
}
