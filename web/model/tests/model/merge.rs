use docschema_web_model::merge::{Side, merge};
use proptest::prelude::*;
use serde_json::{Value, json};

#[test]
fn separate_changes_are_both_kept() {
    let base = json!({"title": "a | 1.0.0", "properties": {"a": {}, "b": {}}, "required": ["a"]});
    let mine = json!({"title": "a | 1.0.0", "properties": {"a": {}, "b": {}, "m": {}}, "required": ["a", "m"]});
    let theirs = json!({"title": "a | 2.0.0", "properties": {"a": {"minimum": 1}}});
    let merged = merge(&base, &mine, &theirs, &|_| Side::Mine);
    assert_eq!(merged.conflicts, []);
    assert_eq!(
        merged.schema,
        json!({"title": "a | 2.0.0", "properties": {"a": {"minimum": 1}, "m": {}}, "required": ["m"]})
    );
}

#[test]
fn a_change_to_what_they_removed_is_a_conflict() {
    let [base, mine, theirs] = [json!({"a": {}}), json!({"a": {"minimum": 1}}), json!({})];
    for (side, expected) in [(Side::Mine, &mine), (Side::Theirs, &theirs)] {
        let merged = merge(&base, &mine, &theirs, &|_| side);
        assert_eq!(merged.conflicts.iter().map(|it| &it.pointer).collect::<Vec<_>>(), ["/a"]);
        assert_eq!(&merged.schema, expected);
    }
}

fn object() -> impl Strategy<Value = Value> {
    let members = |inner| {
        prop::collection::vec(("[abc]|enum|required", inner), 0..4).prop_map(Value::from_iter)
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
    fn a_side_that_changed_nothing_costs_the_other_nothing(base in object(), other in object()) {
        for (mine, theirs) in [(&base, &other), (&other, &base), (&other, &other)] {
            let merged = merge(&base, mine, theirs, &|_| Side::Mine);
            prop_assert_eq!((&merged.schema, merged.conflicts.len()), (&other, 0));
        }
    }
}
