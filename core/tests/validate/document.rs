//! The tokenizer reads what `serde_json` reads, and refuses what it refuses.

use docschema_core::json::{self, Document, Locator, MAX_DEPTH, Span};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{seeded, validator};

fn string() -> impl Strategy<Value = String> {
    let pieces = vec![
        "a",
        "b",
        "name",
        "sixteen bytes...",
        "é",
        "語",
        "😀",
        r"\n",
        r#"\""#,
        r"\\",
        r"\/",
        r"\u0061",
        r"\u0000",
        r"\ud83d\ude00",
    ];
    let pieces = prop::collection::vec(prop::sample::select(pieces), 0..4);
    pieces.prop_map(|pieces| format!("\"{}\"", pieces.concat()))
}

/// Well-formed text, with repeated names and odd spacing.
fn text() -> impl Strategy<Value = String> {
    let words = vec![
        "null",
        "true",
        "false",
        "0",
        "-0",
        "1",
        "1.0",
        "10e-1",
        "-12.50",
        "1E+400",
        "18446744073709551616",
        "9007199254740993",
    ];
    let scalar = prop_oneof![prop::sample::select(words).prop_map(str::to_owned), string()];
    scalar.prop_recursive(4, 40, 6, |inner| {
        let space = || prop::sample::select(vec!["", "", " ", "\r\n\t"]);
        let value = (space(), inner, space()).prop_map(|(a, value, b)| format!("{a}{value}{b}"));
        let member = (space(), string(), space(), value.clone())
            .prop_map(|(a, name, b, value)| format!("{a}{name}{b}:{value}"));
        prop_oneof![
            prop::collection::vec(value, 0..6).prop_map(|items| format!("[{}]", items.join(","))),
            prop::collection::vec(member, 0..6).prop_map(|all| format!("{{{}}}", all.join(","))),
        ]
    })
}

/// Compares as text, so that order counts.
fn assert_reads_like_serde(text: &[u8]) {
    let ours = Document::parse(text).map(|document| document.to_value().to_string());
    assert_eq!(ours, json::parse::<Value>(text).map(|value| value.to_string()));
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn well_formed_text_gives_the_same_value(text in text()) {
        prop_assert!(Document::parse(text.as_bytes()).is_ok());
        assert_reads_like_serde(text.as_bytes());
    }

    #[test]
    fn damaged_text_gives_the_same_value_or_error(
        text in text(),
        place: prop::sample::Index,
        byte in prop_oneof![any::<u8>(), prop::sample::select(b"\"\\,:[]{}0-+.eud ".to_vec())],
    ) {
        let (before, after) = text.as_bytes().split_at(place.index(text.len()));
        for rest in [&[][..], &after[1..], &[&[byte], after].concat(), &[&[byte], &after[1..]].concat()] {
            assert_reads_like_serde(&[before, rest].concat());
        }
    }

    #[test]
    fn verdicts_are_those_on_a_tree(first in text(), second in text()) {
        let parsed: Value = json::parse(first.as_bytes()).unwrap();
        let pair = format!("[{first},{second}]");
        let tree: Value = json::parse(pair.as_bytes()).unwrap();
        for schema in [
            json!({"uniqueItems": true}),
            json!({"items": {"uniqueItems": true, "maxProperties": 2, "required": ["a"]}}),
            json!({"items": {"const": parsed}}),
            json!({"contains": {"const": parsed}}),
            json!({"contains": {"type": "integer", "maximum": 9007199254740992_u64}}),
            json!({"contains": {"type": "string", "minLength": 2, "maxLength": 3}}),
            json!({"items": {"propertyNames": {"$ref": "#"}}, "maxLength": 2}),
        ] {
            let expected = jsonschema::is_valid(&schema, &tree);
            prop_assert_eq!(validator(schema).is_valid(pair.as_bytes()), Ok(expected));
        }
    }
}

#[test]
fn a_repeated_name_is_found_in_a_large_object() {
    let members: Vec<_> = (0..5000).map(|n| format!("\"key-{}\":{n}", n % 4999)).collect();
    assert_reads_like_serde(format!("{{{}}}", members.join(",")).as_bytes());
}

#[test]
fn nesting_stops_where_serde_stops() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_reads_like_serde(nested(MAX_DEPTH).as_bytes());
    assert!(json::parse::<Value>(nested(MAX_DEPTH + 1).as_bytes()).is_err());
    let error = Document::parse(nested(1_000_000).as_bytes()).err().unwrap();
    assert_eq!(error.to_string(), "line 1, column 128: nested more than 127 levels deep");
}

#[test]
fn documents_alive_at_once_keep_their_own_text() {
    let first = Document::parse("\u{feff}{\"docType\":\"a\\tb\",\"n\":1}".as_bytes()).unwrap();
    let second = Document::parse(br#"{"doc\u0054ype":"c\td"}"#).unwrap();
    assert_eq!((first.text("docType"), second.text("docType")), (Some("a\tb"), Some("c\td")));
    assert_eq!((first.text("n"), first.has("n"), second.has("n")), (None, true, false));
}

#[test]
fn only_live_values_may_hold_what_json_cannot() {
    for text in ["[NaN]", "-Infinity", r#""\ud83d""#] {
        assert!(Document::parse(text.as_bytes()).is_err());
        assert!(Document::parse_live(text.as_bytes()).is_ok());
    }
}

#[test]
fn an_error_says_what_the_text_is_instead() {
    for (text, cause) in [
        (&b" \n"[..], "the text is empty"),
        (b"\xff\xfe{\0}\0", "the text is UTF-16, not UTF-8"),
        (b"[\"\xe9\"]", "the text is not UTF-8"),
        (b"\x1f\x8b\x08", "this is a compressed file, not JSON"),
        (b"a/item.json", "this is the name of a file, not its text"),
        (b"[True]", "expected value: JSON has true, false and null"),
        (b"{'a':1}", "key must be a string: JSON takes only straight double quotes"),
    ] {
        assert_eq!(Document::parse(text).err().unwrap().cause, cause);
    }
}

#[test]
fn a_value_is_located_far_into_a_line() {
    let text = format!("{{\"b\":0,\n\"z\":\"{}\",\"b\":[1,22],\"a\":3}}", "é".repeat(1000));
    let Span { start, end } = Locator::new(&text).span("/b/1").unwrap();
    assert_eq!([start.line, start.column, end.column], [2, 1015, 1017]);
}
