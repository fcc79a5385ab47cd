//! What inferred schemas say, case by case.

use serde_json::{Value, json};

use crate::{infer, many, outside, survey, value};

/// The schema of a field with these values.
fn field(name: &str, values: impl IntoIterator<Item = Value>) -> Value {
    let documents: Vec<_> = values.into_iter().map(|value| json!({name: value})).collect();
    infer(&documents)["properties"][name].clone()
}

fn repeated(name: &str, words: &[&str], times: usize) -> Value {
    field(name, words.repeat(times).into_iter().map(Value::from))
}

#[test]
fn fields_keep_their_order_and_are_required_when_always_there() {
    let schema = infer(&[
        json!({"zone": "a", "10": null, "tags": [], "later": null}),
        json!({"zone": "b", "10": true, "tags": ["x"], "note": "n", "later": null}),
    ]);
    let expected = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "required": ["zone", "10", "tags", "later"],
        "properties": {
            "zone": {"type": "string"},
            "10": {"type": ["boolean", "null"]},
            "tags": {"type": "array", "items": {"type": "string"}},
            "later": {},
            "note": {"type": "string"},
        },
    });
    assert_eq!(schema.to_string(), expected.to_string());
}

#[test]
fn the_kind_of_a_number_comes_from_all_values() {
    for (numbers, expected) in [
        ("1 2147483647 -2147483648", "integer int32"),
        ("1 2147483648", "integer int64"),
        ("-9223372036854775808", "integer int64"),
        ("1 9223372036854775808", "integer decimal"),
        ("1 2.5 0.30000000000000004 1e308 5e-324 0e999 1.500000000000000000000", "number double"),
        ("1.0", "number double"),
        ("0.5 9007199254740992", "number double"),
        ("0.5 9007199254740993", "number decimal"),
        ("0.1234567890123456789012", "number decimal"),
        ("1e400", "number decimal"),
    ] {
        let (kind, format) = expected.split_once(' ').unwrap();
        let found = field("n", numbers.split(' ').map(value));
        assert_eq!(found, json!({"type": kind, "format": format}), "{numbers}");
    }
}

#[test]
fn a_format_needs_every_value_to_have_it() {
    for (format, good, near) in [
        ("date", "2024-02-29", "2023-02-29"),
        ("date-time", "2024-02-29T10:00:00.5+01:00", "2024-02-29T10:00:00"),
        ("time", "10:00:00Z", "10:00"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567"),
        ("ipv4", "192.0.2.1", "1.2.3"),
        ("ipv6", "2001:db8::1", "2001:db8:::1"),
        ("email", "first.o'last+x@mail.example.com", "lodash@4.17.21"),
        ("uri", "https://example.com/a?b", "note:1"),
    ] {
        assert_eq!(repeated("v", &[good], 2)["format"], format);
        assert_eq!(repeated("v", &[good, near], 2), json!({"type": "string"}), "{near}");
    }
}

#[test]
fn only_a_few_frequent_words_make_an_enum() {
    let states = ["open", "closed", "on hold"];
    assert_eq!(repeated("state", &states, 10)["enum"], json!(["closed", "on hold", "open"]));
    let nullable = field("state", many(60, |n| json!(["open", "closed"].get(n % 3))));
    assert_eq!(nullable["enum"], json!(["closed", "open", null]));

    let straggler = many(100, |n| json!(if n == 7 { "lost" } else { states[n % 3] }));
    for schema in [
        repeated("state", &states, 9),
        repeated("state", &["open"], 100),
        repeated("team", &["team-1", "team-2"], 100),
        repeated("firstName", &["Ann", "Bo"], 100),
        repeated("ownerID", &["ann", "bo"], 100),
        field("state", straggler),
    ] {
        assert_eq!(schema, json!({"type": "string"}));
    }
}

#[test]
fn keys_that_are_data_make_a_map() {
    let integers =
        json!({"type": "object", "additionalProperties": {"type": "integer", "format": "int32"}});
    let word = |n: usize| {
        [n % 26, n / 26 % 26, n / 676]
            .map(|it| char::from(b'a' + it as u8))
            .iter()
            .collect::<String>()
    };
    for count in [30, 300, 3000] {
        assert_eq!(field("stock", many(count, |n| json!({format!("sku-{n}"): n}))), integers);
        assert_eq!(field("votes", many(count, |n| json!({word(n): n}))), integers);
    }
    let mixed = many(300, |n| json!({word(n): if n % 2 == 0 { json!("on") } else { json!(true) }}));
    assert_eq!(
        field("flags", mixed)["additionalProperties"],
        json!({"type": ["string", "boolean"]})
    );
    assert_eq!(field("years", [json!({"2021": 1, "2022": 2, "2023": 3})]), integers);
}

#[test]
fn fields_beside_data_keys_are_kept() {
    for count in [100, 3000] {
        let schema = field("day", many(count, |n| json!({"site": "s", format!("u{n}"): [n]})));
        assert_eq!(schema["required"], json!(["site"]));
        assert_eq!(schema["properties"], json!({"site": {"type": "string"}}));
        assert_eq!(schema["additionalProperties"]["type"], "array");
    }
}

#[test]
fn wide_and_numbered_records_stay_records() {
    let wide: Value = ('a'..='z').map(|name| (format!("field_{name}"), "text")).collect();
    let lines = json!({"line1": "a", "line2": "b", "line3": "c", "line4": "d"});
    for record in [wide, lines] {
        for count in [1, 50] {
            let schema = field("it", vec![record.clone(); count]);
            assert_eq!(
                schema["required"].as_array().unwrap().len(),
                record.as_object().unwrap().len()
            );
            assert_eq!(schema.get("additionalProperties"), None);
        }
    }
}

#[test]
fn each_kind_has_a_schema_and_one_schema_accepts_all() {
    let documents = [json!({"docType": "a/b", "x": 1}), json!({"docType": "c", "y": 2}), json!(7)];
    let inferred = survey(&documents).finish();
    let kinds: Vec<_> = inferred.kinds.iter().map(|it| it.kind.as_deref()).collect();
    assert_eq!(kinds, [None, Some("a/b"), Some("c")]);
    assert_eq!(inferred.kinds[1].schema["title"], "a-b");
    assert_eq!(inferred.kinds[1].schema["properties"]["docType"], json!({"const": "a/b"}));
    assert_eq!(infer(&documents)["anyOf"].as_array().unwrap().len(), 3);
}

#[test]
fn presence_and_samples_are_in_the_report() {
    let documents = [json!({"a": {"b": [1, 2]}}), json!({"a": {}}), json!({"a": null}), json!({})];
    let fields = json!(survey(&documents).finish().kinds[0].fields);
    let expected = json!([
        {"path": "a", "count": 3, "nulls": 1, "presence": 0.75, "types": ["object", "null"], "samples": []},
        {"path": "a.b", "count": 1, "nulls": 0, "presence": 0.5, "types": ["array"], "samples": []},
        {"path": "a.b[]", "count": 2, "nulls": 0, "presence": 1.0, "types": ["int32"], "samples": [1, 2]},
    ]);
    assert_eq!(fields, expected);
}

#[test]
fn real_documents_validate() {
    let Some(folder) = outside::outside_data("documents") else { return };
    let sets: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!sets.is_empty());
    for set in sets {
        let text = std::fs::read_to_string(set.join("documents.jsonl")).unwrap();
        infer(&text.lines().map(value).collect::<Vec<_>>());
    }
}
