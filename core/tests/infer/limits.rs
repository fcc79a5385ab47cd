//! Summaries stay small, whatever the documents hold.

use docschema_core::infer::{InferError, MAX_KINDS};
use serde_json::{Value, json};

use crate::{infer, many, survey};

#[test]
fn a_large_map_is_the_same_in_runs_of_any_size() {
    let documents =
        many(2500, |n| json!({"id": n, format!("k{n}"): {"a": n, format!("j{}", n % 1200): "x"}}));
    let whole = infer(&documents);
    assert!(whole.to_string().len() < 500, "{whole}");
    for size in [7, 999, 1001] {
        let mut merged = survey(&[]);
        documents.chunks(size).for_each(|run| merged.merge(survey(run)).unwrap());
        assert_eq!(merged.finish().schema(), whole);
    }
}

#[test]
fn a_tree_keyed_by_data_does_not_grow_without_bound() {
    // Four keys at each of twelve levels: no object is wide, but nearly every path is new.
    let branch = |n: usize| {
        let path = (n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 30;
        let key = |level: u64| ["a", "b", "c", "d"][(path >> (2 * level) & 3) as usize];
        json!({"name": "n", "tree": (0..12).fold(json!(n), |inner, level| json!({key(level): inner}))})
    };
    let inferred = survey(&many(20_000, branch)).finish();
    assert!(inferred.kinds[0].fields.len() <= 40_000);
    assert_eq!(inferred.schema()["properties"]["name"], json!({"type": "string"}));
}

#[test]
fn the_deepest_document_has_a_schema_that_can_be_read() {
    let nest = |wrap: fn(Value) -> Value| (0..126).fold(json!(1), |inner, _| wrap(inner));
    infer(&[
        nest(|inner| json!({"a": inner})),
        nest(|inner| json!([inner])),
        json!({"docType": "k"}),
    ]);
}

#[test]
fn a_kind_field_with_endless_values_is_refused() {
    let mut full = survey(&many(MAX_KINDS, |n| json!({"docType": n})));
    let refusal = full.merge(survey(&[json!({"docType": "one more"})]));
    assert_eq!(refusal, Err(InferError::TooManyKinds("docType".to_owned())));
}
