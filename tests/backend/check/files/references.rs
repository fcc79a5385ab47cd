//! References from one schema file to another.

use serde_json::{Value, json};

use super::{aged, assert_divides, assert_ends, assert_shows, to, typed, with_files};
use crate::support::object;

#[test]
fn a_reference_reaches_the_file_beside_its_own() {
    let item = object(json!({"id": to("id.json")}));
    let folder = with_files(&[
        ("old/id.json", &typed("string")),
        ("old/item/id.json", &typed("integer")),
        ("old/item/item.json", &item),
        ("new/id.json", &typed("string")),
        ("new/item/id.json", &typed("string")),
        ("new/item/item.json", &item),
    ]);
    assert_divides(&folder, "old/item/item.json", json!({"id": 1}), json!({"id": "1"}));
    assert_ends(
        &folder,
        "check old/item/item.json new/item/item.json",
        1,
        &["new/item/id.json:1:2"],
    );
    let report = folder.run("check old new --json").json();
    let change = &report["schemas"]["item/item"]["changes"][0];
    assert_eq!(
        [&change["new"]["document"], &change["new"]["pointer"]],
        ["new/item/id.json", "/type"]
    );

    std::fs::remove_file(folder.0.path().join("new/item/id.json")).unwrap();
    assert_ends(&folder, "check old new", 2, &["new/item/item.json: line 1", "\"id.json\""]);
    let piped = folder.pipe(&item.to_string(), "check - old/item/item.json");
    assert_shows(&piped.error, &["standard input lies in no folder"]);
}

#[test]
fn a_side_may_not_take_its_files_from_the_other() {
    let order = object(json!({"id": to("id.json")}));
    let by_id = object(json!({"id": to("urn:id")}));
    let folder = with_files(&[
        ("new/order.json", &order),
        ("new/by-id.json", &by_id),
        ("new/id.json", &json!({"$id": "urn:id", "type": "string"})),
        ("order.json", &order),
        ("other/order.json", &order),
        ("other/by-id.json", &by_id),
    ]);
    for line in [
        "check - new/order.json --ref new",
        "check new/order.json - --ref new/id.json",
        "check order.json new/order.json --ref new/id.json",
        "check other/by-id.json new/by-id.json --ref new",
    ] {
        let ran = folder.pipe(&order.to_string(), line);
        assert_eq!(ran.status, 2, "{line}: {}", ran.out);
        assert_shows(&ran.error, &["would read new/id.json"]);
    }
    // A library that is a part of neither side serves both.
    assert_eq!(folder.pipe(&order.to_string(), "check - other/order.json --ref new").status, 0);
}

#[test]
fn given_files_of_one_name_are_told_apart_or_refused() {
    let both = |top: &str| {
        object(
            json!({"u": to(&format!("{top}user/id.json")), "i": to(&format!("{top}item/id.json"))}),
        )
    };
    let folder = with_files(&[
        ("user/id.json", &typed("string")),
        ("item/id.json", &typed("integer")),
        ("beside.json", &both("")),
        ("far/away.json", &both("")),
        ("web.json", &both("https://example.com/")),
        ("vague.json", &to("id.json")),
    ]);
    let given = "--ref user/id.json --ref item/id.json";
    for schema in ["beside.json", "far/away.json", "web.json"] {
        let (valid, invalid) = (json!({"u": "a", "i": 1}), json!({"u": 1, "i": 1}));
        assert_divides(&folder, &format!("{schema} {given}"), valid, invalid);
    }
    assert_ends(
        &folder,
        &format!("validate vague.json {given}"),
        2,
        &["user/id.json or item/id.json"],
    );
    assert_ends(&folder, "validate web.json --ref user/id.json", 2, &["already stands for"]);
    assert_ends(&folder, "validate far/away.json --ref user/id.json", 2, &["item/id.json"]);
}

#[test]
fn a_folder_is_searched_by_id_and_a_published_schema_needs_no_files() {
    let order = json!({
        "$id": "https://example.com/order",
        "properties": {"to": to("common/address.yaml"), "total": to("urn:shop:money#amount"), "next": to("order.json")},
        "$defs": {"address": false},
    });
    let money = json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "id": "urn:shop:money",
        "definitions": {"it": {"id": "#amount", "minimum": 0, "exclusiveMinimum": true}},
    });
    let folder = with_files(&[
        ("sub/order.json", &order),
        (
            "sub/common/address.yaml",
            &"properties:\n  zip: {$ref: '#/$defs/zip'}\n  last: {$ref: ../order.json}\n$defs:\n  zip: {type: string}\n",
        ),
        ("lib/deep/any name.json", &money),
        ("lib/package.json", &json!({"name": "lib"})),
    ]);
    let valid = json!({"to": {"zip": "1", "last": {"total": 1}}, "next": {}});
    let invalid = [json!({"to": {"zip": 1}}), json!({"next": {"to": {"last": {"total": 0}}}})];
    assert_ends(&folder, "validate sub/order.json", 2, &["urn:shop:money", "--ref"]);
    for document in &invalid {
        assert_divides(&folder, "sub/order.json --ref lib", valid.clone(), document.clone());
    }
    assert_ends(&folder, "publish order sub/order.json --ref lib", 0, &["Published order 1.0.0"]);
    assert_ends(&folder, "check sub/order.json --ref lib --bucket default", 0, &["Unchanged"]);

    folder.file("sub/common/address.yaml", "properties:\n  zip:\n    type: text\n");
    let fault = "sub/common/address.yaml: line 3, column 5 (/properties/zip/type)";
    assert_ends(&folder, "publish order sub/order.json --ref lib", 2, &[fault]);
    folder.file("sub/common/address.yaml", "properties:\n  zip:\n    type: integer\n");
    assert_ends(
        &folder,
        "check sub/order.json --ref lib --bucket default",
        1,
        &["address.yaml:3:5"],
    );

    ["sub", "lib"].iter().for_each(|it| std::fs::remove_dir_all(folder.0.path().join(it)).unwrap());
    for document in invalid {
        assert_divides(&folder, "order --bucket default", valid.clone(), document);
    }
}

#[test]
fn each_side_reaches_its_own_file_of_an_id() {
    let order = json!({"$id": "https://example.com/a/order", "$ref": "https://example.com/b/id"});
    let id = |kind| json!({"$id": "https://example.com/b/id", "type": kind});
    let folder = with_files(&[
        ("old/a/order.json", &order),
        ("old/b/id.json", &id("string")),
        ("new/a/order.json", &order),
        ("new/b/id.json", &id("integer")),
    ]);
    for options in ["", " --ref new"] {
        let line = format!("check old/a/order.json new/a/order.json{options}");
        assert_ends(&folder, &line, 1, &["old/b/id.json:1:"]);
    }
}

#[test]
fn named_schemas_reach_each_other_their_own_parts_and_files() {
    let by_name = json!({
        "dog": {"properties": {"id": to("id.json"), "cat": to("cat"), "a": to("#/$defs/a")}, "$defs": {"a": typed("null")}},
        "cat": {"items": to("#/$defs/a"), "$defs": {"a": typed("boolean")}},
    });
    let folder = with_files(&[
        ("named.json", &by_name),
        ("pointed.yaml", &"dog: {properties: {cat: {$ref: '#/cat'}}}\ncat: {type: array}"),
        ("unquoted.yaml", &"items:\n  $ref: #/$defs/a"),
        ("id.json", &typed("integer")),
        ("cat.json", &false),
    ]);
    for invalid in [json!({"id": ""}), json!({"cat": [null]}), json!({"a": true})] {
        assert_divides(
            &folder,
            "named.json#/dog",
            json!({"id": 1, "cat": [true], "a": null}),
            invalid,
        );
    }
    assert_divides(&folder, "pointed.yaml#/dog", json!({"cat": []}), json!({"cat": 1}));
    assert_ends(&folder, "validate unquoted.yaml --draft 4", 2, &["line 2", "needs quotes"]);
}

#[test]
fn a_bare_name_stays_a_reference_to_the_bucket() {
    let folder = with_files(&[
        ("vitals.json", &aged("integer")),
        ("person.json", &object(json!({"v": to("vitals")}))),
    ]);
    assert_divides(&folder, "person.json", json!({"v": {"age": 1}}), json!({"v": {"age": ""}}));
    assert_ends(&folder, "publish vitals vitals.json", 0, &[]);
    assert_ends(&folder, "publish person person.json", 0, &[]);
    assert_eq!(folder.run("show person").json()["properties"]["v"], to("vitals"));
}

#[test]
fn the_server_follows_no_reference_to_a_file_but_reads_yaml() {
    let folder = with_files(&[("id.json", &typed("string"))]);
    let server = folder.serve("--bucket default");
    let publish =
        |schema: Value| server.send("POST schemas/a", json!({"schema": schema, "base": null}));
    let absolute = format!("file://{}/id.json", folder.0.path().display());
    for schema in [to("id.json"), to(&absolute), json!({"spec": {"replicas": 1}})] {
        assert!((400..500).contains(&publish(schema).status));
    }
    assert_eq!(publish("properties:\n  n: {type: string, nullable: true}\n".into()).status, 201);
    assert_divides(&folder, "a --bucket default", json!({"n": null}), json!({"n": 1}));
}
