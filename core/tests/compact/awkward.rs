//! Documents made to be misread: their names and values are those that the encodings use themselves.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

#[rustfmt::skip]
const NAMES: [&str; 24] = [
    "a", "b", "list", "object", "data", "datatype", "0", "1", "z", "10", "", "~", "~~", "~0",
    "~plain", "~absent", "~rest", "a-b", "é\"\n", "$ref", "a.b", "fields", "rows", "docType",
];

#[rustfmt::skip]
const VALUES: [&str; 36] = [
    "null", "true", "false", "0", "1", "-1", "-0", "255", "-129", "70000", "9007199254740993",
    "18446744073709551615", "-9223372036854775809", "123456789012345678901234567890",
    "1234567890123456789012345678901234567890123", "0.0", "-0.0", "1.0", "30.5", "0.648", "1.50",
    "1e+2", "5e-324", "1e+400", "0.1234567890123456789012", r#""""#, r#""a\nb""#, r#""😀\\""#,
    r#""thing/v1""#, r#""thing.list/v1""#, r#""unknown/v7""#, r#""gQE=""#, "[0,1]",
    r#"{"datatype":"thing.list/v1","data":[1,2]}"#, r#"{"~plain":{"a":1}}"#, r#"{"data":[1,2]}"#,
];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    // The first few names are likelier, so that they meet.
    let name = prop_oneof![select(&NAMES[..6]), select(&NAMES[..])];
    prop::collection::vec((name, values), 0..7).prop_map(Value::from_iter)
}

pub fn document() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        8 => select(&VALUES[..]).prop_map(|text| serde_json::from_str(text).unwrap()),
        1 => any::<i64>().prop_map(Value::from),
        1 => prop::num::f64::NORMAL.prop_map(Value::from),
    ];
    object(leaf.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from), object(inner)]
    }))
}
