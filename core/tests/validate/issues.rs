//! One issue for each cause, on the field itself, in plain words.

use docschema_core::validate::{MAX_ISSUES, Segment};
use serde_json::{Value, json};

use crate::{issues_of, validator};

#[track_caller]
fn check(schema: &Value, document: Value, expected: &[&str]) {
    assert_eq!(issues_of(&validator(schema.clone()), document), expected);
}

fn payment() -> Value {
    let way = |kind, field: &str, schema| json!({"title": kind, "type": "object", "required": ["kind", field], "properties": {"kind": {"const": kind}, field: schema}});
    json!({
        "oneOf": [way("bank", "iban", json!({"type": "string"})), {"$ref": "#/$defs/card"}, way("cash", "coin", json!({"enum": ["a", "b"]}))],
        "$defs": {"card": way("card", "last4", json!({"title": "Last digits", "minLength": 4}))},
    })
}

#[test]
fn a_tag_picks_the_branch() {
    let schema = payment();
    check(
        &schema,
        json!({"kind": "card", "last4": "12"}),
        &["last4 minLength: Last digits must have at least 4 characters"],
    );
    check(
        &schema,
        json!({"kind": "card", "iban": "x"}),
        &["last4 required: Last digits is required"],
    );
    check(
        &schema,
        json!({"kind": "cash", "coin": "c"}),
        &[r#"coin enum: coin must be "a" or "b""#],
    );
    check(
        &schema,
        json!({"kind": "gold"}),
        &[r#"kind enum: kind must be "bank", "card" or "cash""#],
    );
    check(&schema, json!({}), &["kind required: kind is required"]);
    check(&schema, json!(5), &["type: The value must be an object"]);
}

#[test]
fn without_a_tag_the_type_or_the_fields_pick_it() {
    let nullable = json!({"anyOf": [{"type": "null"}, {"type": "string", "format": "email"}]});
    check(&nullable, json!("x"), &["format: The value must be an email address"]);
    check(&nullable, json!(1), &["type: The value must be null or text"]);
    let shapes = json!({"anyOf": [
        {"required": ["radius"], "properties": {"radius": {}}},
        {"required": ["width", "height", "depth"], "properties": {"width": {"minimum": 1}}},
    ]});
    check(
        &shapes,
        json!({"width": 0, "depth": 1}),
        &["height required: height is required", "width minimum: width must be at least 1"],
    );
    let contact = json!({"properties": {"mail": {"title": "Email"}}, "anyOf": [{"required": ["mail"]}, {"required": ["phone"]}]});
    check(&contact, json!({}), &["mail required: Email or phone is required"]);
    let sizes = json!({"properties": {"size": {"oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]}}});
    check(&sizes, json!({"size": "m"}), &[r#"size enum: size must be "Small" or "Large""#]);
    check(
        &json!({"oneOf": [{"minimum": 1}, {"minimum": 2}]}),
        json!(3),
        &["oneOf: The value matches several options, but only one is allowed"],
    );
}

#[test]
fn issues_about_fields_are_on_the_fields() {
    let ship = json!({"properties": {"ship": {"required": ["zip"], "properties": {"zip": {"title": "Postcode"}}}}});
    check(&ship, json!({"ship": {}}), &["ship.zip required: Postcode is required"]);
    let both =
        ["a additionalProperties: a is not allowed", "b additionalProperties: b is not allowed"];
    check(&json!({"additionalProperties": false}), json!({"a": {"x": 1}, "b": 2}), &both);
    check(
        &json!({"properties": {"c": {}}, "additionalProperties": false}),
        json!({"a": 1, "b": 2}),
        &both,
    );
    check(
        &json!({"propertyNames": {"maxLength": 1}}),
        json!({"ab": 1}),
        &["ab propertyNames: An entry has a name that is not allowed"],
    );
    check(
        &json!({"propertyNames": false}),
        json!({"ab": 1}),
        &["ab propertyNames: ab has a name that is not allowed"],
    );
    check(
        &json!({"properties": {"propertyNames": false}}),
        json!({"propertyNames": {"a": 1}}),
        &["propertyNames falseSchema: propertyNames is not allowed"],
    );
    check(
        &json!({"not": {"required": ["a", "b"]}}),
        json!({"a": 1, "b": 2}),
        &["b not: b is not allowed together with a"],
    );
    for keyword in ["dependentRequired", "dependencies"] {
        let schema = json!({keyword: {"card": ["cvc"]}, "properties": {"card": {"title": "Card"}}});
        check(
            &schema,
            json!({"card": 1}),
            &["cvc dependentRequired: cvc is required when Card is given"],
        );
    }
}

#[test]
fn one_cause_gives_one_issue() {
    check(&json!({"type": "string", "enum": ["a"]}), json!(1), &["type: The value must be text"]);
    check(
        &json!({"required": ["a"], "allOf": [{"required": ["a"]}]}),
        json!({}),
        &["a required: a is required"],
    );
    let closed = json!({"allOf": [{"properties": {"a": {"type": "string"}, "b": {}}}], "unevaluatedProperties": false});
    check(
        &closed,
        json!({"a": 1, "b": 1, "c": 1}),
        &["a type: a must be text", "c unevaluatedProperties: c is not allowed"],
    );
}

#[test]
fn labels_are_the_nearest_titles() {
    let schema = json!({
        "title": "order | 1.2.0",
        "type": "object",
        "properties": {
            "billing": {"title": "Billing address", "$ref": "#/$defs/address"},
            "other": {"$ref": "#/$defs/address"},
            "tags": {"title": "Tags", "items": {"maxLength": 1}},
            "vat": {"title": "VAT number"},
        },
        "if": {"required": ["firm"]},
        "then": {"required": ["vat"]},
        "$defs": {"address": {"title": "Address", "type": "object"}},
    });
    check(&schema, json!([]), &["type: The value must be an object"]);
    check(
        &schema,
        json!({"billing": 1, "other": 1}),
        &[
            "billing type: Billing address must be an object",
            "other type: Address must be an object",
        ],
    );
    check(
        &schema,
        json!({"tags": ["a", "bc"]}),
        &["tags.1 maxLength: Item 2 of Tags must have at most 1 character"],
    );
    check(&schema, json!({"firm": true}), &["vat required: VAT number is required"]);
}

#[test]
fn no_message_repeats_a_key_of_a_map() {
    let seat = json!({"required": ["row"], "properties": {"row": {"type": "integer"}}, "additionalProperties": false});
    let guests = |map: Value| json!({"properties": {"guests": map}});
    let ada = |value: Value| json!({"guests": {"ada@example.com": value}});
    let schema = guests(
        json!({"title": "Guests", "additionalProperties": {"type": "object", "allOf": [seat]}}),
    );
    let at = "guests.ada@example.com";
    check(&schema, ada(json!(1)), &[&format!("{at} type: An entry of Guests must be an object")]);
    check(&schema, ada(json!({})), &[&format!("{at}.row required: row is required")]);
    check(
        &schema,
        json!({"guests": {"ada": 1}}),
        &["guests.ada type: An entry of Guests must be an object"],
    );
    let lists = guests(
        json!({"patternProperties": {"@": {"items": false}}, "additionalProperties": false}),
    );
    check(
        &lists,
        ada(json!([1])),
        &[&format!("{at}.0 falseSchema: Item 1 of An entry of guests is not allowed")],
    );
    check(
        &lists,
        json!({"guests": {"ada": 1}}),
        &["guests.ada additionalProperties: An entry of guests is not allowed"],
    );
    // An unknown field is named only if its name is like a field's.
    check(
        &seat,
        json!({"row": 1, "colour": 1}),
        &["colour additionalProperties: colour is not allowed"],
    );
    check(
        &seat,
        json!({"row": 1, "a@example.com": 1}),
        &["a@example.com additionalProperties: An entry is not allowed"],
    );
}

#[test]
fn a_name_made_of_digits_stays_a_name() {
    let validator = validator(json!({"additionalProperties": {"items": false}}));
    let issues = validator.issues(br#"{"7":[1],"a/~b":[1]}"#).unwrap();
    assert_eq!(issues[0].path, [Segment::Field("7".into()), Segment::Index(0)]);
    assert_eq!(issues[1].path[0], Segment::Field("a/~b".into()));
}

#[test]
fn issues_are_bounded() {
    let issues =
        issues_of(&validator(json!({"items": {"type": "string"}})), json!(vec![0; 200_000]));
    assert_eq!((issues.len(), issues[0].as_str()), (MAX_ISSUES, "0 type: Item 1 must be text"));
}
