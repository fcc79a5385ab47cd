//! What OpenAPI, MongoDB, Kubernetes and generators write means what they mean by it.

use std::sync::Arc;

use docschema_core::compat::{self, Comparison, Rule, Verdict};
use docschema_core::schema::file::{Contents, NoFiles, SchemaFile};
use docschema_core::schema::{Options, Resources, Schema};
use docschema_core::validate::Validator;
use serde_json::{Value, json};

#[track_caller]
fn assert_divides(schema: Value, valid: Value, invalid: Value) {
    let schema = Schema::parse(schema.to_string().as_bytes()).unwrap();
    let again = Schema::new(schema.standard().clone());
    assert_eq!(again.standard(), schema.standard());
    let validator = Validator::new(&schema, Options::default()).unwrap();
    for (documents, expected) in [(valid, true), (invalid, false)] {
        for document in documents.as_array().unwrap() {
            assert_eq!(
                validator.is_valid(document.to_string().as_bytes()),
                Ok(expected),
                "{document}"
            );
        }
    }
}

/// The declared verdicts: old in new, and new in old.
fn verdicts(old: &Value, new: &Value) -> [Verdict; 2] {
    let [old, new] = [old, new].map(Value::to_string);
    match compat::compare_texts(&old, &new, Options::default(), Rule::default()).unwrap() {
        Comparison::One(report) => [report.old_in_new.declared, report.new_in_old.declared],
        Comparison::Sets(report) => [report.verdict; 2],
    }
}

fn holding(field: Value) -> Value {
    json!({"properties": {"list": {"items": {"properties": {"a": field}}}}})
}

#[test]
fn nullable_adds_null_to_the_type_beside_it() {
    assert_divides(json!({"type": "string", "nullable": true}), json!([null, ""]), json!([1]));
    assert_divides(json!({"type": "string", "nullable": false}), json!([""]), json!([null]));
    assert_divides(json!({"bsonType": "bool", "nullable": true}), json!([null, true]), json!([1]));
    let listed = json!({"type": "string", "nullable": true, "enum": ["a"]});
    assert_divides(listed, json!(["a"]), json!([null]));
    let data = json!({"type": "string", "nullable": true});
    assert_divides(json!({"const": data}), json!([data]), json!([{"type": ["string", "null"]}]));

    let [with, without] =
        [true, false].map(|it| holding(json!({"type": "string", "nullable": it})));
    assert_eq!(verdicts(&with, &without), [Verdict::No, Verdict::Yes]);
    assert_eq!(verdicts(&with, &holding(json!({"type": ["null", "string"]}))), [Verdict::Yes; 2]);
}

#[test]
fn a_bson_type_is_its_json() {
    let (id, date) = ("65b9f1c2a4e5d6f708192a3b", "2024-01-31T09:30:00.000Z");
    for (types, valid, invalid) in [
        (json!("int"), json!([-2147483648_i64, 7]), json!([2147483648_i64, 1.5, "7"])),
        (json!(["int", "long"]), json!([i64::MAX]), json!([u64::MAX, 1.5])),
        (json!(["int", "double"]), json!([1e30, 1.5]), json!(["1"])),
        (json!("number"), json!([1, 1.5]), json!([null])),
        (json!(["objectId", "null"]), json!([id, null]), json!(["ada", 1])),
        (json!(["objectId", "date", "int"]), json!([id, date, 1]), json!(["ada", 1e30])),
        (json!(["objectId", "string"]), json!(["ada"]), json!([1])),
        (json!("binData"), json!(["AQI=", "123e4567-e89b-12d3-a456-426614174000"]), json!(["a b"])),
        (json!("timestamp"), json!([{"$timestamp": {"t": 1, "i": 1}}]), json!([{}, 1])),
    ] {
        assert_divides(json!({"bsonType": types}), valid, invalid);
    }
    let both = json!({"bsonType": "objectId", "pattern": "^65"});
    assert_divides(both, json!([id]), json!(["65", "00b9f1c2a4e5d6f708192a3b"]));
    let wide = json!({"bsonType": "int", "minimum": 0, "maximum": 1e30});
    assert_divides(wide, json!([0]), json!([-1, 1e10]));
}

#[test]
fn a_mongodb_validator_is_read_inside_its_wrapper() {
    let inner =
        json!({"properties": {"n": {"bsonType": "int", "minimum": 0, "exclusiveMinimum": true}}});
    let wrapped = json!({"$jsonSchema": inner});
    for schema in [wrapped.clone(), json!({"validator": wrapped, "validationLevel": "strict"})] {
        assert_divides(schema, json!([{"n": 1}]), json!([{"n": 0}, {"n": "1"}]));
    }
    let stored = Validator::new(&Schema::new(wrapped), Options::default()).unwrap();
    assert_eq!(stored.is_valid(br#"{"n": 0}"#), Ok(false));
}

#[test]
fn bson_types_that_look_alike_are_told_apart_by_proofs() {
    use Verdict::*;
    for (old, new, expected) in [
        (json!("int"), json!("string"), [No, No]),
        (json!("double"), json!("decimal"), [No, No]),
        (json!("int"), json!("long"), [No, No]),
        (json!("objectId"), json!("string"), [No, No]),
        (json!("int"), json!(["long", "int"]), [Yes, No]),
        (json!("number"), json!("double"), [No, Yes]),
        (json!(["date", "null"]), json!(["null", "date"]), [Yes, Yes]),
    ] {
        let [old, new] = [old, new].map(|types| holding(json!({"bsonType": types})));
        assert_eq!(verdicts(&old, &new), expected, "{old} {new}");
        let [old, new] = [old, new].map(|schema| json!({"$jsonSchema": schema}));
        assert_eq!(verdicts(&old, &new), expected, "{old} {new}");
    }
    let [plain, double] = [json!({"type": "number"}), json!({"bsonType": "double"})].map(holding);
    assert_eq!(verdicts(&plain, &double), [No, Yes]);

    let branch = |tag, kind| json!({"required": ["t"], "properties": {"t": {"const": tag}, "v": {"bsonType": kind}}});
    let union =
        |first, second| json!({"anyOf": [branch(first, "double"), branch(second, "decimal")]});
    assert_eq!(verdicts(&union("a", "b"), &union("a", "b")), [Yes; 2]);
    assert_eq!(verdicts(&union("a", "b"), &union("b", "a")), [No; 2]);
}

#[test]
fn a_rule_that_only_kubernetes_checks_is_never_proved_harmless() {
    let ruled = |rule, message| {
        holding(json!({"x-kubernetes-validations": [{"rule": rule, "message": message}]}))
    };
    assert_eq!(verdicts(&ruled("self > 1", "a"), &ruled("self > 1", "b")), [Verdict::Yes; 2]);
    assert_eq!(verdicts(&ruled("self > 1", "a"), &ruled("self > 2", "a")), [Verdict::Unknown; 2]);
    assert_eq!(
        verdicts(&holding(json!({})), &ruled("self > 2", "a")),
        [Verdict::Unknown, Verdict::Yes]
    );
    let set =
        json!({"x-kubernetes-list-type": "set", "items": {"x-kubernetes-int-or-string": true}});
    assert_divides(set, json!([[1, "1"]]), json!([[1, 1], [true]]));
}

#[test]
fn a_file_of_definitions_is_compared_by_them() {
    let person = |kind| json!({"properties": {"age": {"type": kind}}});
    for keyword in ["$defs", "definitions"] {
        let file = |kind| json!({keyword: {"Person": person(kind)}});
        let grown = json!({keyword: {"Person": person("integer"), "Dog": {}}});
        assert_eq!(verdicts(&file("integer"), &file("string")), [Verdict::No; 2]);
        assert_eq!(verdicts(&file("integer"), &grown), [Verdict::Yes; 2]);
        assert_eq!(verdicts(&grown, &file("integer"))[0], Verdict::No);
        assert_eq!(verdicts(&grown, &json!({}))[0], Verdict::No);
        assert!(Schema::new(grown).require_rules().is_err());
    }
}

#[test]
fn the_members_of_a_buckets_set_stay_as_they_are_written() {
    let set = json!({
        "tree": {"$dynamicAnchor": "node", "items": {"$dynamicRef": "#node"}},
        "key": {"$id": "https://example.com/key", "type": "string"},
        "person": {"anyOf": [{"$ref": "https://example.com/key"}, {"$ref": "tree"}]},
    });
    let file = Arc::new(SchemaFile::parse("", set.to_string().as_bytes()).unwrap());
    let Ok(Contents::Set(members)) = file.contents("", &NoFiles) else { panic!("no set") };
    for (name, schema) in &members {
        assert_eq!(**schema.value(), set[name]);
        Validator::new(schema, Options::default()).unwrap();
    }
    assert_eq!(members.len(), 3);
}

#[test]
fn anchors_of_other_languages_are_anchors() {
    let code = json!({"pattern": r"\A[A-Z]{3}\Z"});
    assert_divides(code.clone(), json!(["ABC"]), json!(["AABCZ", "ABC\n"]));
    assert_eq!(verdicts(&code, &json!({"pattern": "^[A-Z]{3}$"})), [Verdict::Yes; 2]);
    assert_divides(json!({"pattern": r"^\\A$"}), json!([r"\A"]), json!(["\\"]));
}

#[test]
fn a_bare_bracket_is_a_character_in_every_draft() {
    for draft in ["draft-04", "draft-06", "draft-07", "draft/2019-09", "draft/2020-12"] {
        let draft = format!("https://json-schema.org/{draft}/schema");
        let schema = json!({"$schema": draft, "pattern": "^[a-z]{2}]?}?$"});
        assert_divides(schema, json!(["ab", "ab]", "ab}"]), json!(["abc"]));
    }
}

#[test]
fn a_reference_may_hold_any_name() {
    let unrooted = json!({"$ref": "#definitions/a", "definitions": {"a": {"type": "integer"}}});
    assert_divides(unrooted, json!([1]), json!(["1"]));
    for draft in ["draft-04", "draft-07", "draft/2020-12"] {
        for name in ["Page<Dog>", "Box[Dog]", "Größe", "two words", "50%", "{a:\"b\"|c}", "C#"] {
            let schema = json!({
                "$schema": format!("https://json-schema.org/{draft}/schema"),
                "items": {"$ref": format!("#/definitions/{name}")},
                "definitions": {name: {"type": "integer"}},
            });
            assert_divides(schema, json!([[1]]), json!([["1"]]));
        }
    }
}

#[test]
fn schemas_that_are_named_by_paths_are_found_by_paths() {
    let given = [
        ("id.json", json!({"type": "string"})),
        ("item/id.json", json!({"type": "integer", "nullable": true})),
        ("item/item.json", json!({"$ref": "id.json"})),
        ("user/user.json", json!({"$ref": "id.json"})),
    ];
    let resources = Resources::from_iter(given.map(|(name, schema)| (name.to_owned(), schema)));
    let compile = |reference| {
        let schema = Schema::new(json!({"$ref": reference})).with_resources(resources.clone());
        Validator::new(&schema, Options::default())
    };
    let item = compile("item/item.json").unwrap();
    assert_eq!(
        ["1", "null", "\"1\""].map(|it| item.is_valid(it.as_bytes()).unwrap()),
        [true, true, false]
    );
    assert!(compile("user/user.json").is_err());

    let both = json!({"anyOf": [{"$ref": "user/id.json"}, {"$ref": "item/id.json"}]});
    let bucket = Resources::from_iter([("id".to_owned(), json!({}))]);
    let error = Schema::new(both).with_resources(bucket).require_distinct_references().unwrap_err();
    assert_eq!(error.pointer, "/anyOf/1/$ref");
}
