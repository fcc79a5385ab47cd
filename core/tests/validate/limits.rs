//! No schema or document overflows the stack or takes exponential time.

use docschema_core::json::{Document, MAX_DEPTH};
use docschema_core::schema::{Options, Schema};
use docschema_core::validate::{FormOptions, Messages, Validator};
use serde_json::{Map, Value, json};

use crate::{issues_of, validator};

/// Unoptimised frames are several times larger.
const STACK: usize = if cfg!(debug_assertions) { 4 << 20 } else { 512 << 10 };

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(STACK).spawn(test).unwrap().join().unwrap();
}

type Link = fn(Value) -> Value;

const LINKS: [Link; 5] = [
    |next| next,
    |next| json!({"allOf": [next], "unevaluatedProperties": false}),
    |next| json!({"anyOf": [{"type": "null"}, next]}),
    |next| json!({"oneOf": [{"type": "null"}, next]}),
    |next| json!({"if": true, "then": next}),
];

/// `length` definitions that each lead to the next, then lists of the whole.
fn chain(length: usize, link: Link) -> Schema {
    let to = |index| json!({"$ref": format!("#/$defs/{index}")});
    let mut definitions: Map<_, _> =
        (0..length).map(|index| (index.to_string(), link(to(index + 1)))).collect();
    definitions.insert(length.to_string(), json!({"type": "array", "items": to(0)}));
    Schema::new(json!({"$ref": "#/$defs/0", "$defs": definitions}))
}

fn nested(depth: usize, inner: &str) -> String {
    "[".repeat(depth) + inner + &"]".repeat(depth)
}

#[test]
fn chains_of_references_run_or_are_refused_at_every_depth() {
    on_small_stack(|| {
        for link in LINKS {
            for length in [1, 30, 110, 500, 1000] {
                let Ok(validator) = Validator::new(&chain(length, link), Options::default()) else {
                    assert!(length >= 500);
                    continue;
                };
                for depth in [0, 1, 2, 3, 7, 15, 30, 90, MAX_DEPTH] {
                    let text = nested(depth, "1");
                    assert_eq!(validator.issues(text.as_bytes()).unwrap().len(), 1);
                    let fields = Document::parse(text.as_bytes()).unwrap();
                    validator
                        .check_form(&fields, FormOptions::default(), &Messages::default())
                        .unwrap();
                }
                assert_eq!(validator.is_valid(nested(90, "").as_bytes()), Ok(length == 1));
            }
        }
    });
}

#[test]
fn the_limits_are_named() {
    let error = Validator::new(&chain(5000, LINKS[0]), Options::default()).err().unwrap();
    assert_eq!(error.cause, "more than 1024 subschemas in a row apply to the same value");
    let validator = Validator::new(&chain(300, LINKS[0]), Options::default()).unwrap();
    assert_eq!(
        issues_of(&validator, json!([[[]]])),
        ["depth: The value must be nested at most 2 levels deep"]
    );
    let deep = (0..200).fold(json!({}), |inner, _| json!({"not": inner}));
    let error = Validator::new(&Schema::new(deep), Options::default()).err().unwrap();
    assert_eq!(error.cause, "nested more than 127 levels deep");
}

#[test]
fn cycles_and_the_deepest_schema_end() {
    on_small_stack(|| {
        let deepest = (1..MAX_DEPTH).fold(json!({}), |inner, _| json!({"items": inner}));
        for mut schema in [json!({"$ref": "#"}), json!({"anyOf": [{"$ref": "#"}]}), deepest] {
            schema["minimum"] = 2.into();
            assert_eq!(issues_of(&validator(schema), json!(1)).len(), 1);
        }
    });
}

#[test]
fn nested_unions_are_explained_in_bounded_time() {
    let operation = |name| json!({"type": "object", "properties": {"op": {"const": name}, "arg": {"$ref": "#"}}});
    let validator = validator(json!({"oneOf": [operation("a"), operation("b"), operation("c")]}));
    let expression =
        |depth| (0..depth).fold(json!({"op": "x"}), |arg, _| json!({"op": "b", "arg": arg}));
    assert_eq!(
        issues_of(&validator, expression(2)),
        [r#"arg.arg.op enum: op must be "a", "b" or "c""#]
    );
    assert_eq!(issues_of(&validator, expression(60)).len(), 1);
}

#[test]
fn only_recursion_limits_how_deeply_documents_nest() {
    let long = (0..50).fold(json!({"type": "array"}), |inner, _| json!({"allOf": [inner]}));
    assert_eq!(validator(long).is_valid(nested(MAX_DEPTH, "").as_bytes()), Ok(true));
}
