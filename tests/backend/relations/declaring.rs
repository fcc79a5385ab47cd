//! Where a schema can have references, and what publishing says of them.

use serde_json::{Value, json};

use super::{entry, items, key_of, keys_of, text};
use crate::support::{Fixture, object};

/// The keys in `document` that an audit finds dangling, in a bucket with only the target `t`.
async fn dangling(schema: Value, document: Value) -> String {
    let fixture = Fixture::new().await;
    fixture.publish("target", object(json!({}))).await;
    fixture.publish("shared", object(json!({"by": key_of("target")}))).await;
    fixture.publish("holder", schema).await;
    fixture.plant_all([entry("target", "t", json!({})), entry("holder", "h", document)]).await;
    let report = fixture.folder.run("audit --json").json();
    let groups = items(&report["broken"]);
    let mut found: Vec<_> = groups
        .flat_map(|it| {
            items(&it["examples"])
                .map(|example| format!("{}={}", text(&it["path"]), text(&example["target"])))
        })
        .collect();
    found.sort();
    found.join(" ")
}

#[tokio::test]
async fn references_are_found_wherever_a_schema_puts_them() {
    let key = key_of("target");
    let shared = json!({"$defs": {"key": key}, "properties": {"a": {"$ref": "#/$defs/key"}, "b": {"$ref": "#/$defs/key"}, "c": {"$ref": "shared"}}});
    assert_eq!(dangling(shared, json!({"a": "t", "b": "x", "c": {"by": "y"}})).await, "b=x c.by=y");

    let dynamic = object(json!({"c": {"$dynamicRef": "shared"}}));
    assert_eq!(dangling(dynamic, json!({"c": {"by": "y"}})).await, "c.by=y");

    let thread = object(json!({"by": key, "replies": {"items": {"$ref": "#"}}}));
    assert_eq!(
        dangling(thread, json!({"by": "t", "replies": [{"replies": [{"by": "x"}]}]})).await,
        "by=x"
    );

    let map = json!({"properties": {"note": {}}, "patternProperties": {"^n-": {}}, "additionalProperties": key});
    assert_eq!(
        dangling(
            object(json!({"m": map})),
            json!({"m": {"note": "a", "n-1": "b", "k": "x", "z": null}})
        )
        .await,
        "m.*=x"
    );

    let twice = json!({"allOf": [object(json!({"a": key})), object(json!({"a": key, "b": {"prefixItems": [{}, key]}}))]});
    assert_eq!(dangling(twice, json!({"a": "x", "b": ["u", "y", "v"]})).await, "a=x b[]=y");
}

#[tokio::test]
async fn any_keyword_of_an_if_decides_whether_a_reference_applies() {
    let (key, parts) =
        (key_of("target"), json!([{"n": 1, "a": "x", "b": "y"}, {"n": 5, "a": "u", "b": "v"}]));
    let part = json!({
        "if": object(json!({"n": {"$ref": "#/definitions/large"}})),
        "then": object(json!({"a": key})),
        "else": object(json!({"b": key})),
    });
    for draft in
        ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"]
    {
        let schema = json!({
            "$schema": draft,
            "$id": "https://example.com/holder",
            "definitions": {"large": {"minimum": 5}},
            "properties": {"é %/": {"items": part}},
        });
        assert_eq!(dangling(schema, json!({"é %/": parts})).await, "é %/[].a=u é %/[].b=y");
    }
    let by_prefix = json!({"if": {"pattern": "^key-"}, "then": key});
    let schema = object(json!({"to": {"items": by_prefix}}));
    assert_eq!(dangling(schema, json!({"to": ["free text", "key-1"]})).await, "to[]=key-1");
}

#[tokio::test]
async fn a_field_declared_beside_unevaluated_properties_is_no_key() {
    let map =
        json!({"allOf": [object(json!({"note": {}}))], "unevaluatedProperties": key_of("target")});
    assert_eq!(
        dangling(object(json!({"m": map})), json!({"m": {"note": "a", "k": "x"}})).await,
        "m.*=x"
    );
}

#[tokio::test]
async fn an_alternative_has_references_only_where_it_applies() {
    let case = |kind: &str, value: Value| object(json!({"kind": {"const": kind}, "value": value}));
    let parts = json!({"parts": [{"kind": "text", "value": "a"}, {"kind": "link", "value": "x"}]});
    let one_of = json!({"oneOf": [case("link", key_of("target")), case("text", json!({}))]});
    let conditional =
        json!({"if": case("text", json!({})), "else": object(json!({"value": key_of("target")}))});
    for part in [one_of, conditional] {
        assert_eq!(
            dangling(object(json!({"parts": {"items": part}})), parts.clone()).await,
            "parts[].value=x"
        );
    }
    let either = object(json!({"to": {"items": {"anyOf": [key_of("target"), key_of("holder")]}}}));
    assert_eq!(dangling(either, json!({"to": ["t", "h", "x"]})).await, "to[]=x");
}

#[tokio::test]
async fn a_schema_can_say_whether_pairs_are_unique() {
    for (declared, duplicates) in [(json!(true), 2), (Value::Null, 1), (json!(false), 0)] {
        let fixture = Fixture::new().await;
        let mut schema = object(json!({"from": key_of("leg"), "to": key_of("leg")}));
        schema["x-relationship"] = declared;
        fixture.publish("leg", schema).await;
        let leg = |(key, day)| entry("leg", key, json!({"from": "a", "to": "b", "day": day}));
        fixture.plant_all([("a", 1), ("b", 1), ("c", 2)].map(leg)).await;
        assert_eq!(fixture.folder.run("audit --json").json()["duplicates"], duplicates);
    }
}

#[tokio::test]
async fn publishing_checks_targets_and_lists_a_changed_reference() {
    let fixture = Fixture::new().await;
    fixture.publish("author", object(json!({"mentor": key_of("author")}))).await;
    for (field, cause) in [
        (keys_of("autor"), "\"autor\", which is not in the bucket"),
        (json!({"type": "array", "x-references": "author"}), "belongs in `items`"),
        (json!({"x-references": ["author"]}), "as a string"),
    ] {
        let error = fixture
            .attempt("book", object(json!({"by": field})), false)
            .await
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause) && error.contains("/properties/by"), "{error}");
    }
    fixture.publish("book", object(json!({"by": key_of("author")}))).await;
    let changed =
        fixture.attempt("book", object(json!({"by": key_of("book")})), false).await.unwrap();
    assert_eq!(json!(changed.report.report)["changes"][0]["id"], "reference-changed");
}
