//! Form mode.

use docschema_core::json::Document;
use docschema_core::validate::{FormError, FormOptions, Messages, Submission};
use serde_json::{Value, json};

use crate::{lines_of, validator};

const KEEP: FormOptions = FormOptions { keep_empty_strings: true, zone_offset: None };

fn fill(schema: &Value, fields: &str, options: FormOptions) -> Submission {
    let fields = Document::parse_live(fields.as_bytes()).unwrap();
    validator(schema.clone()).check_form(&fields, options, &Messages::default()).unwrap()
}

/// `query` is written like a query string, without escapes.
fn post(schema: &Value, query: &str) -> Result<Submission, FormError> {
    let entries = query.split('&').filter_map(|entry| entry.split_once('='));
    let entries: Vec<_> = entries.map(|(name, value)| (name.to_owned(), value.into())).collect();
    validator(schema.clone()).check_entries(&entries, FormOptions::default(), &Messages::default())
}

/// `issues` are paths with keywords.
#[track_caller]
fn expect(submission: Submission, value: Value, issues: &[&str]) {
    let lines = lines_of(&submission.issues);
    let found: Vec<_> = lines.iter().map(|line| line.split_once(':').unwrap().0).collect();
    assert_eq!((submission.value, &found[..]), (value, issues));
}

#[track_caller]
fn check(schema: &Value, fields: Value, value: Value, issues: &[&str]) {
    expect(fill(schema, &fields.to_string(), FormOptions::default()), value, issues);
}

#[test]
fn blank_inputs_are_left_out_unless_kept() {
    let schema = json!({"required": ["name"], "properties": {
        "name": {"type": "string"}, "mail": {"type": "string", "format": "email"}, "age": {"type": "integer"},
    }});
    check(&schema, json!({"name": "", "mail": "", "age": null}), json!({}), &["name required"]);
    let kept = fill(&schema, r#"{"name":"","mail":"","age":""}"#, KEEP);
    expect(kept, json!({"name": "", "mail": ""}), &["mail format"]);
    let nullable = json!({"required": ["a"], "additionalProperties": {"type": ["number", "null"]}});
    check(&nullable, json!({"a": "", "b": "", "c": null}), json!({"a": null, "c": null}), &[]);
}

#[test]
fn an_untouched_optional_group_is_left_out() {
    let gift = json!({"type": "object", "required": ["to"], "properties": {"to": {"type": "string"}, "wrap": {"type": "boolean"}}});
    let schema = json!({"properties": {"gift": gift, "prefs": {"type": "object"}}});
    check(&schema, json!({"gift": {"to": "", "note": ""}}), json!({}), &[]);
    check(&schema, json!({"gift": {"to": "", "wrap": false}}), json!({}), &[]);
    check(
        &schema,
        json!({"gift": {"to": "", "note": "hi"}}),
        json!({"gift": {"note": "hi"}}),
        &["gift.to required"],
    );
    check(&schema, json!({"prefs": {"news": false}}), json!({"prefs": {"news": false}}), &[]);
    expect(fill(&schema, r#"{"gift":{"to":""}}"#, KEEP), json!({"gift": {"to": ""}}), &[]);
    let needed = json!({"required": ["gift"], "properties": {"gift": gift}});
    check(&needed, json!({"gift": {"to": ""}}), json!({"gift": {}}), &["gift.to required"]);
}

#[test]
fn text_becomes_a_number_only_when_it_spells_one() {
    let schema = json!({"required": ["qty"], "properties": {"qty": {"type": "integer"}}});
    for blank in ["", " "] {
        check(&schema, json!({"qty": blank}), json!({}), &["qty required"]);
    }
    for text in ["7", " 7 ", "+7", "007", "7."] {
        check(&schema, json!({"qty": text}), json!({"qty": 7}), &[]);
    }
    for text in ["7x", "0x7", "1,5", ".", "-", "e5", "--7", "7..", "Infinity"] {
        check(&schema, json!({"qty": text}), json!({"qty": text}), &["qty type"]);
    }
    let exact =
        fill(&json!({"items": {"type": "number"}}), r#"["-.50","0","9007199254740993"]"#, KEEP);
    assert_eq!(exact.value.to_string(), "[-0.50,0,9007199254740993]");
    expect(fill(&json!({}), r#"{"n":Infinity}"#, KEEP), json!({"n": "Infinity"}), &["n type"]);
    expect(fill(&json!({}), r#"{"n":NaN}"#, KEEP), json!({}), &[]);
}

#[test]
fn types_are_found_through_references_and_combinators() {
    let schema = json!({
        "allOf": [{"properties": {"a": {"$ref": "#/$defs/count"}}}],
        "properties": {
            "zip": {"type": ["string", "integer"]},
            "width": {"anyOf": [{"const": "auto"}, {"$ref": "#/$defs/count"}]},
            "level": {"enum": [1, 2, "3"]},
            "other": {"enum": [1, 2, "3"]},
        },
        "patternProperties": {"^is_": {"type": "boolean"}},
        "$defs": {"count": {"type": "integer"}},
    });
    let fields = json!({"a": "1", "zip": "007", "width": "4", "level": "2", "other": "3", "is_x": "on", "free": "5"});
    let value = json!({"a": 1, "zip": "007", "width": 4, "level": 2, "other": "3", "is_x": true, "free": "5"});
    check(&schema, fields, value, &[]);
}

#[test]
fn the_chosen_branch_decides_the_type() {
    let branch = |kind, of| json!({"properties": {"kind": {"const": kind}, "v": {"type": of}}});
    let union = json!({"oneOf": [branch("text", "string"), branch("count", "integer")]});
    let conditional = json!({
        "if": {"properties": {"kind": {"const": "text"}}},
        "then": {"properties": {"v": {"type": "string"}}},
        "else": {"properties": {"v": {"type": "integer"}}},
    });
    for schema in [union, conditional] {
        check(&schema, json!({"kind": "text", "v": "7"}), json!({"kind": "text", "v": "7"}), &[]);
        check(&schema, json!({"kind": "count", "v": "7"}), json!({"kind": "count", "v": 7}), &[]);
    }
}

fn order() -> Value {
    let row =
        json!({"type": "object", "required": ["qty"], "properties": {"qty": {"type": "integer"}}});
    json!({"type": "object", "properties": {
        "ship": {"properties": {"zip": {"type": "string"}}},
        "tags": {"type": "array", "items": {"type": "string"}, "minItems": 1},
        "items": {"type": "array", "items": row},
        "stock": {"type": "object", "additionalProperties": {"type": "integer"}},
        "point": {"type": "array", "prefixItems": [{"type": "number"}, {"type": "number"}]},
        "a.b": {"type": "boolean"},
    }})
}

#[test]
fn issues_lead_to_inputs_although_blank_rows_are_left_out() {
    let rows = json!({"items": [{"qty": ""}, {"qty": "x"}], "tags": [""]});
    check(&order(), rows, json!({"items": [{"qty": "x"}]}), &["items.1.qty type"]);
    let sparse = post(&order(), "items[4000000000].qty=x&items[2].qty=1").unwrap();
    expect(sparse, json!({"items": [{"qty": 1}, {"qty": "x"}]}), &["items.4000000000.qty type"]);
    check(&order(), json!({"point": ["", "2"]}), json!({"point": [null, 2]}), &["point.0 type"]);
}

#[test]
fn a_row_keeps_its_place_where_that_is_its_meaning() {
    let answer = json!({"type": ["integer", "null"]});
    let schema = json!({"required": ["week"], "properties": {
        "week": {"type": "array", "items": {"type": "boolean"}, "minItems": 3, "maxItems": 3},
        "boxes": {"type": "array", "items": {"type": "boolean"}},
        "quiz": {"type": "array", "items": answer, "minItems": 4, "maxItems": 4},
        "pair": {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": 2},
        "slot": {"type": "array", "prefixItems": [{"type": "boolean"}, {"type": "string"}]},
        "any": {"type": "array", "items": answer},
    }});
    for (query, name, value) in [
        ("", "week", json!([false, false, false])),
        ("week[1]=on", "week", json!([false, true, false])),
        ("boxes[1]=on&boxes[4]=on", "boxes", json!([false, true, false, false, true])),
        ("quiz[0]=1&quiz[1]=&quiz[2]=3&quiz[3]=", "quiz", json!([1, null, 3, null])),
        ("quiz[3]=4", "quiz", json!([null, null, null, 4])),
        ("quiz[0]=&quiz[1]=", "quiz", json!(null)),
        ("pair[1]=a&pair[4]=b", "pair", json!(["a", "b"])),
        ("slot[1]=a", "slot", json!([false, "a"])),
        ("any[0]=1&any[1]=&any[2]=3", "any", json!([1, 3])),
    ] {
        let Submission { value: read, issues } = post(&schema, query).unwrap();
        assert_eq!((&read[name], issues.len()), (&value, 0), "{query}");
    }
    let far = post(&schema, "week[0]=on&week[2]=on&boxes[4000000000]=on").unwrap();
    assert_eq!(lines_of(&far.issues)[0].split_once(':').unwrap().0, "boxes.9999 type");
}

#[test]
fn entry_names_nest() {
    for (query, value) in [
        ("ship.zip=01&ship[city]=X", json!({"ship": {"zip": "01", "city": "X"}})),
        ("tags=a", json!({"tags": ["a"]})),
        ("tags=a&tags=b", json!({"tags": ["a", "b"]})),
        ("tags=&tags[]=a&tags[]=b", json!({"tags": ["a", "b"]})),
        ("items[0].qty=1&items.1.qty=2", json!({"items": [{"qty": 1}, {"qty": 2}]})),
        (
            "items[][qty]=1&items[].sku=a&items[].qty=2",
            json!({"items": [{"qty": 1, "sku": "a"}, {"qty": 2}]}),
        ),
        ("stock[10]=3", json!({"stock": {"10": 3}})),
        ("a.b=false&a.b=true", json!({"a.b": true})),
        ("__proto__.x=1&[odd=2", json!({"__proto__": {"x": "1"}, "[odd": "2"})),
        ("", json!({})),
    ] {
        expect(post(&order(), query).unwrap(), value, &[]);
    }
    assert_eq!(post(&order(), "ship=1&ship.zip=2"), Err(FormError::Conflict("ship.zip".into())));
    assert!(matches!(post(&order(), &("a.".repeat(99) + "a=1")), Err(FormError::LongName(_))));
}

#[test]
fn a_required_box_that_was_not_sent_is_unchecked() {
    let schema = json!({"required": ["terms", "news", "days", "prefs"], "properties": {
        "terms": {"title": "Terms", "const": true},
        "news": {"type": "boolean"},
        "extra": {"type": "boolean"},
        "days": {"type": "array"},
        "prefs": {"required": ["dark"], "properties": {"dark": {"type": "boolean"}}},
    }});
    let none = post(&schema, "").unwrap();
    assert_eq!(none.issues[0].message, "Terms must be checked");
    expect(
        none,
        json!({"terms": false, "news": false, "days": [], "prefs": {"dark": false}}),
        &["terms const"],
    );
    assert!(post(&schema, "terms=on").unwrap().issues.is_empty());
}

#[test]
fn a_list_of_itself_ends() {
    let schema = json!({"type": "array", "items": {"$ref": "#"}});
    assert_eq!(fill(&schema, r#""a""#, KEEP).issues.len(), 1);
}

#[test]
fn messages_spare_people_patterns_and_null() {
    let schema = json!({"properties": {
        "zip": {"pattern": "^[0-9]{5}$"}, "age": {"type": ["integer", "null"]}, "size": {"enum": ["S", null]},
    }});
    let fields = r#"{"zip":"1","age":"x","size":"L"}"#;
    let mut lines = lines_of(&fill(&schema, fields, FormOptions::default()).issues);
    lines.sort();
    assert_eq!(
        lines,
        [
            "age type: age must be a whole number",
            "size enum: size must be \"S\"",
            "zip pattern: zip is not in the expected format"
        ]
    );
}

#[test]
fn a_local_time_gets_its_seconds_and_zone() {
    let schema = json!({"properties": {"at": {"format": "date-time"}, "from": {"type": "string", "format": "time"}, "note": {}}});
    let zone_offset: fn(&str) -> i32 =
        |local| if local.starts_with("2030-07") { 120 } else { -570 };
    let options = FormOptions { zone_offset: Some(zone_offset), ..FormOptions::default() };
    let read = |fields: Value| fill(&schema, &fields.to_string(), options);
    let typed = json!({"at": "2030-07-01T14:30", "from": "09:05:07.5", "note": "09:05"});
    expect(
        read(typed),
        json!({"at": "2030-07-01T14:30:00+02:00", "from": "09:05:07.5-09:30", "note": "09:05"}),
        &[],
    );
    let kept = json!({"at": "2030-02-30T14:30", "from": "09:05:00Z"});
    expect(read(kept.clone()), kept, &["at format"]);
}
