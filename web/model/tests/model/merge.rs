use docschema_web_model::merge::{Side, merge_documents, merge_migrated, merge_schemas};
use proptest::prelude::*;
use serde_json::{Value, json};

#[test]
fn separate_changes_are_both_kept() {
    let base = json!({"title": "a | 1.0.0", "properties": {"a": {}, "b": {}}, "required": ["a"]});
    let mine = json!({"title": "a | 1.0.0", "properties": {"a": {}, "b": {}, "m": {}}, "required": ["a", "m"]});
    let theirs = json!({"title": "a | 2.0.0", "properties": {"a": {"minimum": 1}}});
    let merged = merge_schemas(&base, &mine, &theirs, &|_| Side::Mine);
    assert_eq!(merged.conflicts, []);
    assert_eq!(
        merged.value,
        json!({"title": "a | 2.0.0", "properties": {"a": {"minimum": 1}, "m": {}}, "required": ["m"]})
    );
}

#[test]
fn a_change_to_what_they_removed_is_a_conflict() {
    let [base, mine, theirs] = [json!({"a": {}}), json!({"a": {"minimum": 1}}), json!({})];
    for (side, expected) in [(Side::Mine, &mine), (Side::Theirs, &theirs)] {
        let merged = merge_schemas(&base, &mine, &theirs, &|_| side);
        assert_eq!(merged.conflicts.iter().map(|it| &it.pointer).collect::<Vec<_>>(), ["/a"]);
        assert_eq!(&merged.value, expected);
    }
}

/// The pointers of the conflicts, and the results of choosing my side and theirs.
fn outcomes([base, mine, theirs]: &[Value; 3]) -> (Vec<String>, Value, Value) {
    let [my, their] =
        [Side::Mine, Side::Theirs].map(|side| merge_schemas(base, mine, theirs, &|_| side));
    (my.conflicts.into_iter().map(|it| it.pointer).collect(), my.value, their.value)
}

fn variant(tag: &str, fields: &[&str]) -> Value {
    let mut schema = json!({"type": "object", "properties": {"by": {"const": tag}}});
    fields.iter().for_each(|name| schema["properties"][name] = json!({"type": "string"}));
    schema
}

#[test]
fn variants_are_merged_one_by_one_wherever_they_have_moved() {
    let sides = [
        [variant("cash", &[]), variant("card", &[]), variant("gift", &[])].to_vec(),
        [variant("card", &["last4"]), variant("cash", &[]), variant("bank", &["iban"])].to_vec(),
        [
            variant("cash", &["till"]),
            variant("card", &["name"]),
            variant("gift", &[]),
            variant("bank", &["bic"]),
        ]
        .to_vec(),
    ];
    let (conflicts, merged, _) = outcomes(&sides.map(|all| json!({"oneOf": all})));
    let expected = [
        variant("card", &["name", "last4"]),
        variant("cash", &["till"]),
        variant("bank", &["bic", "iban"]),
    ];
    assert_eq!((conflicts.len(), merged), (0, json!({"oneOf": expected})));
}

#[test]
fn variants_without_tags_are_known_by_their_fields() {
    let with = |names: &[&str]| json!({"properties": Value::from_iter(names.iter().map(|it| (*it, json!({"type": "string"}))))});
    let sides = [
        [with(&["a"]), with(&["b"])],
        [with(&["a", "m"]), with(&["b"])],
        [with(&["b", "t"]), with(&["a"])],
    ];
    let (conflicts, merged, _) = outcomes(&sides.map(|all| json!({"anyOf": all})));
    assert_eq!(
        (conflicts.len(), merged),
        (0, json!({"anyOf": [with(&["b", "t"]), with(&["a", "m"])]}))
    );
}

#[test]
fn a_change_to_a_variant_never_lands_on_its_replacement() {
    let sides = [variant("cash", &[]), variant("cash", &["till"]), variant("card", &[])];
    let (conflicts, _, theirs) = outcomes(&sides.map(|only| json!({"oneOf": [only]})));
    assert_eq!(
        (conflicts, theirs),
        (vec!["/oneOf/0".into()], json!({"oneOf": [variant("card", &[])]}))
    );
}

#[test]
fn a_removed_field_that_the_other_side_relies_on_is_one_conflict() {
    let base = json!({"properties": {"a": {}, "b": {}}});
    let removed = json!({"properties": {"b": {}}});
    for relying in [
        json!({"properties": {"a": {}, "b": {}}, "required": ["a"]}),
        json!({"properties": {"a": {"minimum": 1}, "b": {}}, "required": ["a"]}),
        json!({"properties": {"a": {}, "b": {}}, "if": {"required": ["a"]}, "then": {"required": ["b"]}}),
    ] {
        let expected = |mine: &Value, theirs: &Value| {
            (vec!["/properties/a".to_owned()], mine.clone(), theirs.clone())
        };
        for (mine, theirs) in [(&relying, &removed), (&removed, &relying)] {
            assert_eq!(
                outcomes(&[base.clone(), mine.clone(), theirs.clone()]),
                expected(mine, theirs)
            );
        }
    }
}

#[test]
fn a_field_that_is_kept_stays_required() {
    let with = |a: Value| json!({"properties": {"a": a}, "required": ["a"]});
    let sides = [with(json!({})), with(json!({"minimum": 1})), json!({"properties": {}})];
    assert_eq!(outcomes(&sides).1, sides[1]);
}

#[test]
fn settings_that_contradict_each_other_are_one_conflict() {
    let number = |keyword: &str, value: i32| json!({"type": "integer", keyword: value});
    for sides in [
        [json!({"type": "integer"}), number("maximum", 5), json!({"type": "string"})],
        [json!({"type": "integer"}), number("maximum", 5), number("minimum", 6)],
        [json!({"enum": [1, 2]}), json!({"enum": [1, 2], "default": 2}), json!({"enum": [1]})],
    ] {
        let sides = sides.map(|field| json!({"properties": {"a": field}}));
        assert_eq!(
            outcomes(&sides),
            (vec!["/properties/a".into()], sides[1].clone(), sides[2].clone())
        );
    }
}

#[test]
fn a_description_goes_with_any_type() {
    let sides = [
        json!({"type": "integer"}),
        json!({"type": "integer", "description": "d"}),
        json!({"type": "string"}),
    ];
    let (conflicts, merged, _) = outcomes(&sides);
    assert_eq!((conflicts.len(), merged), (0, json!({"type": "string", "description": "d"})));
}

#[test]
fn documents_are_merged_by_field_and_by_item() {
    let base = json!({"title": "a", "enum": [1, 2], "lines": [{"n": 1, "m": 1}], "note": "x"});
    let mine =
        json!({"title": "b", "enum": [2], "lines": [{"n": 2, "m": 1}, {"n": 7}], "note": "y"});
    let theirs = json!({"title": "a", "enum": [1, 3], "lines": [{"n": 1, "m": 3}, {"n": 8}]});
    let merged = merge_documents(&base, &mine, &theirs, &|_| Side::Theirs);
    assert_eq!(
        merged.conflicts.iter().map(|it| &it.pointer).collect::<Vec<_>>(),
        ["/enum", "/note"]
    );
    assert_eq!(
        merged.value,
        json!({"title": "b", "enum": [1, 3], "lines": [{"n": 2, "m": 3}, {"n": 8}, {"n": 7}]})
    );
}

fn object() -> impl Strategy<Value = Value> {
    let members = |inner| {
        prop::collection::vec(("[abc]|enum|required|properties|items|oneOf|type", inner), 0..4)
            .prop_map(Value::from_iter)
    };
    let leaf = prop_oneof![
        (0..3).prop_map(Value::from),
        prop::sample::subsequence(vec!["a", "b"], 0..=2).prop_map(Value::from)
    ];
    members(leaf.prop_recursive(2, 8, 3, members).boxed())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_place_is_asked_about_twice(base in object(), mine in object(), theirs in object()) {
        for merge in [merge_schemas, merge_documents] {
            let conflicts = merge(&base, &mine, &theirs, &|_| Side::Mine).conflicts;
            let places: std::collections::BTreeSet<_> = conflicts.iter().map(|it| &it.pointer).collect();
            prop_assert_eq!(places.len(), conflicts.len());
        }
    }

    #[test]
    fn a_side_that_changed_nothing_costs_the_other_nothing(base in object(), other in object()) {
        for (mine, theirs) in [(&base, &other), (&other, &base), (&other, &other)] {
            for merge in [merge_schemas, merge_documents] {
                let merged = merge(&base, mine, theirs, &|_| Side::Mine);
                prop_assert_eq!((&merged.value, merged.conflicts.len()), (&other, 0));
            }
        }
    }
}

#[test]
fn an_edit_follows_a_migration_and_is_never_dropped_by_one() {
    let tagged = |version, mut document: Value| {
        (document["docSchema"], document["docSchemaVersion"]) = (json!("a"), json!(version));
        document
    };
    let migration =
        |from, to, steps| json!({"schema": "a", "from": from, "to": to, "steps": steps});
    let migrations: Vec<_> = serde_json::from_value(json!([
        migration("2.0.0", "3.0.0", json!([{"op": "move", "path": "/town", "to": "/home/town"}])),
        migration("3.0.0", "4.0.0", json!([{"op": "rename", "path": "/home", "to": "later"}])),
        migration(
            "1.0.0",
            "2.0.0",
            json!([
                {"op": "rename", "path": "/city", "to": "town"},
                {"op": "remove", "path": "/fax"},
            ])
        ),
    ]))
    .unwrap();
    let base = tagged("1.0.0", json!({"city": "Old", "fax": 1}));
    let mine = tagged("1.0.0", json!({"city": "New", "fax": 2}));
    let theirs = tagged("3.0.0", json!({"home": {"town": "Old"}}));
    let merged = merge_migrated(&migrations, [&base, &mine, &theirs], &|_| Side::Theirs);
    assert_eq!(merged.value, tagged("3.0.0", json!({"home": {"town": "New"}})));
    assert_eq!(Vec::from_iter(merged.conflicts.iter().map(|it| &*it.pointer)), ["/fax"]);
}
