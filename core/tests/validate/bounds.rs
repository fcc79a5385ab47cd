//! Bounds and multiples are exact.

use bigdecimal::BigDecimal;
use docschema_core::json;
use docschema_core::validate::MAX_ISSUES;
use proptest::prelude::*;
use serde_json::json;

use crate::{issues_of, seeded, validator};

/// Few enough to be often equal, or equal only as floats.
const NUMBER: &str = r"-?(0|1|9|10|19)(\.[05]{1,2}(0{20}[01])?)?(e(0|-1|400|-400)|E1)?";

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn multiples_are_exact(divisor in r"[1-9][0-9]{0,2}(e-[0-3])?|0\.0{0,2}[1-9]{1,2}", value in r"-?[1-9][0-9]{0,3}0{0,25}(\.[0-9]{1,3})?(e-?[0-9])?") {
        let remainder = value.parse::<BigDecimal>().unwrap() % divisor.parse::<BigDecimal>().unwrap();
        let validator = validator(json::parse(format!(r#"{{"multipleOf": {divisor}}}"#).as_bytes()).unwrap());
        prop_assert_eq!(validator.is_valid(value.as_bytes()), Ok(remainder == 0));
    }

    #[test]
    fn verdicts_are_exact(limit in NUMBER, value in NUMBER) {
        let order = value.parse::<BigDecimal>().unwrap().cmp(&limit.parse().unwrap());
        for (keyword, valid) in [
            ("minimum", order.is_ge()),
            ("exclusiveMinimum", order.is_gt()),
            ("maximum", order.is_le()),
            ("exclusiveMaximum", order.is_lt()),
        ] {
            let schema = format!(r#"{{"{keyword}": {limit}, "items": {{"minimum": 0.5}}}}"#);
            let validator = validator(json::parse(schema.as_bytes()).unwrap());
            prop_assert_eq!(validator.is_valid(value.as_bytes()), Ok(valid), "{}", keyword);
        }
    }
}

#[test]
fn issues_read_as_with_whole_bounds() {
    let draft4 = "http://json-schema.org/draft-04/schema#";
    for mut schema in [
        json!({"type": "integer", "minimum": 3, "maximum": 9}),
        json!({"exclusiveMinimum": 2, "exclusiveMaximum": 10}),
        json!({"$schema": draft4, "minimum": 2, "exclusiveMinimum": true}),
        json!({"$schema": draft4, "maximum": 2, "exclusiveMaximum": false}),
    ] {
        let whole = validator(schema.clone());
        schema["items"] = json!({"minimum": 0.5});
        let decimal = validator(schema);
        for value in [json!(2), json!(5), json!(10), json!("text")] {
            assert_eq!(issues_of(&decimal, value.clone()), issues_of(&whole, value));
        }
    }
    let prices = validator(json!({"items": {"minimum": 0.01}}));
    let issues = issues_of(&prices, json!(vec![0; 30_000]));
    assert_eq!(issues.len(), MAX_ISSUES);
    assert!(issues[0].starts_with("0 minimum: ") && issues[0].ends_with(" 0.01"), "{}", issues[0]);
}
