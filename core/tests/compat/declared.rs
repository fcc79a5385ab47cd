//! What the `declared` verdicts forgive, and what they do not.

use docschema_core::compat::Verdict::{No, Yes};
use docschema_core::compat::{self, Change, Comparison, Rule, Verdict};
use docschema_core::set::OPTIONS;
use serde_json::{Value, json};

use crate::check_with;

/// Declared `old_in_new` and `new_in_old`, which swap when the schemas do.
fn declared(old: &Value, new: &Value) -> [Verdict; 2] {
    let [forth, back] = [[old, new], [new, old]].map(|[old, new]| {
        let report = check_with(old.clone(), new.clone(), OPTIONS);
        [report.old_in_new.declared, report.new_in_old.declared]
    });
    assert_eq!(forth, [back[1], back[0]], "{old} {new}");
    forth
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn with(schema: &Value, keyword: &str, value: Value) -> Value {
    let mut schema = schema.clone();
    schema[keyword] = value;
    schema
}

fn text() -> Value {
    json!({"type": "string"})
}

/// The ways in which a schema can be part of another.
const PLACES: [fn(&Value) -> Value; 7] = [
    Value::clone,
    |inner| object(json!({"meta": inner})),
    |inner| json!({"type": "array", "items": inner}),
    |inner| json!({"type": "object", "additionalProperties": inner}),
    |inner| json!({"patternProperties": {"^x-": inner}}),
    |inner| object(json!({"meta": {"anyOf": [{"type": "null"}, inner]}})),
    |inner| json!({"properties": {"a": {"$ref": "#/$defs/a"}, "next": {"$ref": "#"}}, "$defs": {"a": inner}}),
];

#[test]
fn an_optional_field_of_an_open_object_that_names_its_fields_is_forgiven() {
    let (old, new) = (object(json!({"a": text()})), object(json!({"a": text(), "b": text()})));
    for place in PLACES {
        assert_eq!(declared(&place(&old), &place(&new)), [Yes, Yes], "{}", place(&new));
    }
}

#[test]
fn a_rule_for_the_other_fields_is_a_break() {
    let rules = [
        ("additionalProperties", text()),
        ("additionalProperties", json!(false)),
        ("unevaluatedProperties", json!(false)),
        ("patternProperties", json!({"^n": text()})),
        ("propertyNames", json!({"maxLength": 3})),
        ("maxProperties", json!(1)),
        ("dependentRequired", json!({"other": ["a"]})),
        ("not", json!({"required": ["other"], "properties": {"other": text()}})),
    ];
    let open = [json!({"type": "object"}), object(json!({"a": text()}))];
    for (place, old) in PLACES.iter().flat_map(|place| open.iter().map(move |old| (place, old))) {
        for (keyword, rule) in &rules {
            let new = place(&with(old, keyword, rule.clone()));
            assert_eq!(declared(&place(old), &new), [No, Yes], "{new}");
        }
    }
}

#[test]
fn an_added_field_does_not_hide_a_break_beside_it() {
    let (old, grown) = (object(json!({"a": text()})), object(json!({"a": text(), "b": text()})));
    assert_eq!(declared(&old, &with(&grown, "additionalProperties", json!(false))), [No, Yes]);
    assert_eq!(declared(&old, &with(&grown, "required", json!(["b"]))), [No, Yes]);
    let listing = with(&old, "propertyNames", json!({"enum": ["a", "b"]}));
    assert_eq!(declared(&listing, &grown)[0], No);
}

#[test]
fn nothing_is_forgiven_in_an_object_that_names_no_fields() {
    let named = object(json!({"retries": text()}));
    for free in [json!({"type": "object"}), object(json!({}))] {
        for place in PLACES {
            assert_eq!(declared(&place(&free), &place(&named)), [No, Yes], "{}", place(&free));
        }
    }
}

#[test]
fn a_variant_is_free_form_whatever_its_siblings_name() {
    let event = |click: &Value, other: &Value| {
        let variant = |kind: &str, data: &Value| {
            with(
                &object(json!({"kind": {"const": kind}, "data": data})),
                "required",
                json!(["kind"]),
            )
        };
        json!({"oneOf": [variant("click", click), variant("other", other)]})
    };
    let (point, free) = (object(json!({"x": text()})), json!({"type": "object"}));
    let old = event(&point, &free);
    assert_eq!(declared(&old, &event(&point, &object(json!({"y": text()})))), [No, Yes]);
    assert_eq!(
        declared(&old, &event(&object(json!({"x": text(), "y": text()})), &free)),
        [Yes, Yes]
    );
}

#[test]
fn nothing_is_forgiven_about_the_tags_or_the_databases_fields() {
    for closed in [true, false] {
        let schema = |fields: Value| with(&object(fields), "additionalProperties", json!(!closed));
        for (field, rule) in
            [("_id", json!({"type": "integer"})), ("docType", json!({"const": "a"}))]
        {
            let new = schema(json!({"a": text(), field: rule}));
            assert_eq!(declared(&schema(json!({"a": text()})), &new), [No, Yes], "{new}");
        }
    }
    let nested = |fields: Value| object(json!({"inner": object(fields)}));
    let with_id = nested(json!({"a": text(), "_id": text()}));
    assert_eq!(declared(&nested(json!({"a": text()})), &with_id), [Yes, Yes]);
}

/// Each removed field, and where it seems to have gone.
fn destinations(old: Value, new: Value) -> Vec<String> {
    let changes = check_with(old, new, OPTIONS).changes;
    let moved = |change: &Change| {
        assert_eq!(change.to.is_some(), change.dropped_in.is_some());
        let to = change.to.as_ref()?;
        assert!(change.advice.is_some());
        Some(format!("{} {to}", change.path))
    };
    let mut found: Vec<_> = changes.iter().filter_map(moved).collect();
    found.sort();
    found
}

#[test]
fn a_removed_field_is_followed_to_its_new_name() {
    let email = json!({"type": "string", "format": "email"});
    let number = json!({"type": "integer"});
    let contact = object(json!({"email": text()}));
    for (old, new, expected) in [
        (json!({"email": text()}), json!({"mail": text()}), &["/email /mail"][..]),
        (json!({"email": text()}), json!({"address": email}), &["/email /address"]),
        (json!({"zip": number}), json!({"Zip": text()}), &["/zip /Zip"]),
        (
            json!({"tel": text(), "zip": text()}),
            json!({"phone": text(), "code": text()}),
            &["/tel /phone", "/zip /code"],
        ),
        (json!({"email": text()}), json!({"contact": contact}), &["/email /contact/email"]),
        (json!({"contact": contact}), json!({"email": text()}), &["/contact /email"]),
        (json!({"contact": contact}), json!({"reach": contact}), &["/contact /reach"]),
        (json!({"age": number}), json!({"city": text()}), &[]),
        (json!({"a": text(), "b": text()}), json!({"a": text()}), &[]),
    ] {
        assert_eq!(destinations(object(old), object(new)), expected);
    }
    let dropped = with(&object(json!({"mail": text()})), "x-dropped", json!(["email"]));
    assert_eq!(destinations(contact, dropped), [""; 0]);
}

#[test]
fn two_downloaded_sets_are_compared_schema_by_schema() {
    let set = |version: &str, id: Value| {
        let person = with(
            &object(json!({"name": text(), "_id": id})),
            "title",
            json!(format!("person | {version}")),
        );
        format!("{:#}", json!({"_id": "docSchemas", "person": person}))
    };
    let (old, new) =
        (set("1.0.0", json!({"type": "number"})), set("1.1.0", json!({"type": "integer"})));
    let found = compat::compare_texts(&old, &new, OPTIONS, Rule::default()).unwrap();
    assert!(matches!(&found, Comparison::Sets(sets) if sets.verdict == No));
    // The editor's worker hands it to the page as text.
    assert_eq!(serde_json::from_str::<Comparison>(&json!(found).to_string()).unwrap(), found);
}
