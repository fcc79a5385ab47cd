//! Layouts as teams write them, derived from schemas, and compared.

use docschema_core::compact::{Definition, Encoding, Encodings, LayoutId, Layouts, check, derive};
use serde_json::{Value, json};

use crate::{decode, encode, encodings, graph, json};

fn shapes() -> Encodings {
    encodings(
        r#"{"layouts": {
        "triangle/v1": {"_id": "datatype/triangle/v1", "fields": ["opposite", "adjacent", "colour"]},
        "square/v1": {"fields": ["side"], "tiedTo": {"schema": "square", "version": "1.2.0"}},
        "framed/v1": {"fields": ["title", "shape"]},
        "shapes/v1": {"fields": [["triangle/v1"], ["square/v1"], ["square/v1"]]},
        "egg/v1": {"fields": [["hen/v1"]]},
        "hen/v1": {"fields": [["egg/v1"]]},
        "orphan/v1": {"fields": [["lost/v3"]]},
        "twice/v1": {"fields": ["a", "a"]}
    }}"#,
    )
}

#[test]
fn values_get_their_names_and_annotations_are_kept() {
    let stored = r#"{"datatype":"triangle/v1","data":[30.50,40,"red"],"owner":"ops"}"#;
    let plain = r#"{"opposite":30.50,"adjacent":40,"colour":"red","owner":"ops"}"#;
    let encodings = shapes();
    assert_eq!(decode(&encodings, stored).unwrap().to_string(), plain);
    let triangle = encodings.layouts.get("triangle/v1").unwrap();
    assert_eq!(encode(&encodings, &json(plain), Encoding::Positional(triangle)), stored);
}

#[test]
fn both_kinds_of_nesting_are_read() {
    let named =
        r#"{"datatype":"framed/v1","data":["t",[{"datatype":"square/v1","data":[2],"by":"me"}]]}"#;
    assert_eq!(
        decode(&shapes(), named).unwrap(),
        json!({"title": "t", "shape": [{"side": 2, "by": "me"}]})
    );
    let declared =
        r#"{"datatype":"shapes/v1","data":[[[1,2,"red"]],[[3],{"data":[4],"by":"me"}],[]]}"#;
    let expected = json!({
        "triangle": [{"opposite": 1, "adjacent": 2, "colour": "red"}],
        "square": [{"side": 3}, {"side": 4, "by": "me"}],
        "square_2": [],
    });
    assert_eq!(decode(&shapes(), declared).unwrap(), expected);
}

#[test]
fn absent_is_not_null() {
    let encodings = shapes();
    let triangle = Encoding::Positional(encodings.layouts.get("triangle/v1").unwrap());
    let stored = encode(&encodings, &json!({"opposite": null, "colour": "red"}), triangle);
    assert_eq!(stored, r#"{"datatype":"triangle/v1","data":[null,null,"red"],"~absent":[1]}"#);
    let filled = stored.replace("null,null", "null,7");
    assert_eq!(decode(&encodings, &filled).unwrap()["adjacent"], 7);
}

#[test]
fn a_tied_layout_stands_for_the_tags() {
    let (encodings, stored) = (shapes(), r#"{"datatype":"square/v1","data":[2]}"#);
    let document = json!({"side": 2, "docSchema": "square", "docSchemaVersion": "1.2.0"});
    assert_eq!(decode(&encodings, stored).unwrap(), document);
    assert_eq!(
        encode(
            &encodings,
            &document,
            Encoding::Positional(encodings.layouts.get("square/v1").unwrap())
        ),
        stored
    );
}

#[test]
fn the_byte_encoding_is_standard_cbor() {
    let encodings = shapes();
    let triangle = Encoding::Bytes(encodings.layouts.get("triangle/v1").unwrap());
    // 83 01 fa 3f c0 00 00 61 61: a list of 1, the float 1.5 and "a".
    let document = json!({"opposite": 1, "adjacent": 1.5, "colour": "a"});
    assert_eq!(
        encode(&encodings, &document, triangle),
        r#"{"datatype":"triangle/v1","data":"gwH6P8AAAGFh"}"#
    );
    // 9f 01 f9 3e 00 61 61 ff: another encoder's choice of an open list and a half float.
    assert_eq!(
        decode(&encodings, r#"{"datatype":"triangle/v1","data":"nwH5PgBhYf8="}"#).unwrap(),
        document
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    for (layout, data, cause) in [
        ("triangle/v1", "[1,2]", "triangle/v1 has 3 fields, but the document has values for 2"),
        (
            "shapes/v1",
            "[[],[[1,2]],[]]",
            "square/v1 has 1 fields, but the document has values for 2",
        ),
        ("triangle/v9", "[]", "the layout triangle/v9 is unknown"),
        ("framed/v1", r#"[1,{"datatype":"x/v1","data":[]}]"#, "the layout x/v1 is unknown"),
        ("egg/v1", "[[]]", "cycle: egg/v1 > hen/v1 > egg/v1"),
        ("orphan/v1", "[[]]", "the layout lost/v3 is unknown"),
        ("twice/v1", "[1,2]", "it has the field \"a\" twice"),
        ("square/v1", r#"[1],"side":2"#, "\"side\" is both a field of the layout"),
        ("square/v1", r#""not base64""#, "not base64"),
        ("square/v1", r#""gQEB""#, "1 bytes follow the values"),
        ("square/v1", r#""m///////////""#, "end of input"),
    ] {
        let stored = format!(r#"{{"datatype":"{layout}","data":{data}}}"#);
        let error = decode(&shapes(), &stored).unwrap_err().to_string();
        assert!(error.contains(cause), "{stored}: {error}");
    }
}

#[test]
fn another_programs_lookalike_is_plain_where_it_cannot_be_compact() {
    for (encodings, stored) in [
        (Encodings::default(), r#"{"datatype":"reading/v1","data":[1,2]}"#),
        (Encodings::default(), r#"{"~":1,"0":2}"#),
        (shapes(), r#"{"docSchema":"reading","datatype":"reading/v1","data":[1,2]}"#),
        (Encodings::default(), r#"{"~":1,"a-b":2}"#),
        (
            encodings(r#"{"layouts":{"a/v1":{"fields":["docSchema"]}}}"#),
            r#"{"docSchema":"a","datatype":"a/v1","data":"gQE="}"#,
        ),
        (shapes(), r#"{"datatype":"float32","data":[1,2]}"#),
        (shapes(), r#"{"datatype":"triangle/v1","data":{"a":1}}"#),
    ] {
        assert_eq!(decode(&encodings, stored).unwrap(), json(stored));
    }
}

#[test]
fn versions_are_ordered_by_number() {
    let id = |text: &str| text.parse::<LayoutId>();
    assert!(id("a/b/v10").unwrap() > id("a/b/v2").unwrap());
    for text in ["a", "/v1", "a/v", "a/v01", "a/v+1", "a/1", "a/v99999999999"] {
        assert!(id(text).is_err(), "{text}");
    }
}

fn derived(schema: Value, known: &Layouts) -> Layouts {
    let all = |fields: Vec<&str>| fields.into_iter().map(str::to_owned).collect();
    known.with(derive("order", &graph(schema), known, &Definition::default(), all).1)
}

#[test]
fn extended_json_gets_no_layout() {
    let schema = json!({"properties": {"seen": {"items": {"properties": {"$timestamp": {}}}}}});
    let layouts = derived(schema, &Layouts::default());
    assert_eq!(json!(layouts), json!({"order/v1": {"fields": ["seen"]}}));
}

#[test]
fn layouts_follow_a_schema_through_references_and_stop_at_recursion() {
    let schema = json!({
        "properties": {"_id": {}, "lines": {"items": {"$ref": "#/$defs/line"}}, "next": {"$ref": "#"}},
        "allOf": [{"properties": {"ship": {"properties": {"zip": {}}}}, "required": ["id"]}],
        "$defs": {"line": {"properties": {"sku": {}, "parts": {"items": {"$ref": "#/$defs/line"}}}}},
    });
    let expected = json!({
        "order/v1": {
            "fields": [["order.lines/v1"], "next", "ship", "id"],
            "nested": {"lines": "order.lines/v1", "ship": "order.ship/v1"},
        },
        "order.lines/v1": {"fields": ["sku", "parts"]},
        "order.ship/v1": {"fields": ["zip"]},
    });
    let layouts = derived(schema.clone(), &Layouts::default());
    assert_eq!(json!(layouts), expected);
    assert_eq!(json!(derived(schema, &layouts)), expected);
}

#[test]
fn a_schema_that_gains_a_field_gives_an_append() {
    let first = derived(json!({"properties": {"b": {}, "c": {}}}), &Layouts::default());
    let second = derived(json!({"properties": {"a": {}, "c": {}, "b": {}}}), &first);
    assert_eq!(json!(second)["order/v2"], json!({"fields": ["b", "c", "a"]}));
}

#[test]
fn only_appending_is_safe() {
    let layout = |fields: Value| serde_json::from_value(json!({"fields": fields})).unwrap();
    for (new, kinds, misread) in [
        (json!(["a", "b"]), json!([]), json!([])),
        (json!(["a", "b", "c"]), json!(["appended"]), json!([])),
        (json!(["b", "a"]), json!(["moved", "moved"]), json!([["a", "b"], ["b", "a"]])),
        (json!(["a"]), json!(["removed"]), json!([["b", null]])),
        (json!(["a", "c"]), json!(["removed", "reused"]), json!([["b", "c"]])),
        (json!(["a", ["b/v1"]]), json!(["items-changed"]), json!([["b", "b (a list of b/v1)"]])),
    ] {
        let report = check(&layout(json!(["a", "b"])), &layout(new));
        assert_eq!(report.changes.iter().map(|it| json!(it.kind)).collect::<Value>(), kinds);
        let pairs = report.misread.iter().map(|it| json!([it.written_as, it.read_as]));
        assert_eq!(pairs.collect::<Value>(), misread);
        assert_eq!(report.safe, report.misread.is_empty());
    }
}
