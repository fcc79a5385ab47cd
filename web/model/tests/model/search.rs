use docschema_core::json::Document;
use docschema_core::select::Condition;
use docschema_web_model::search::{STATUSES, cell, comparison};
use proptest::prelude::*;
use serde_json::json;

#[test]
fn an_address_names_a_status_as_the_api_does() {
    for (status, name, _) in STATUSES {
        assert_eq!(json!(status), name);
    }
}

#[test]
fn a_cell_is_short_and_has_no_brackets() {
    assert_eq!(cell(&json!({"tags": ["a", 1], "none": []})), "tags: a, 1, none: []");
    assert_eq!(cell(&json!("é".repeat(99))), "é".repeat(60) + "…");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_filter_finds_the_text_that_was_typed(typed in "([a1<>=&|]|a and a){0,5}") {
        let condition: Condition = comparison("f", "=", &typed).parse().unwrap();
        let holds = |text: &str| condition.holds(&Document::of_value(&json!({"f": text})));
        prop_assert!(holds(&typed) && !holds("other"));
    }
}
