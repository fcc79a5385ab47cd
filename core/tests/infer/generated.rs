//! What holds for any documents.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{infer, survey, value};

/// Values and keys repeat, and come close to formats, enums and maps.
fn documents() -> impl Strategy<Value = Vec<Value>> {
    let text = prop_oneof![
        "open|closed|",
        "[a-b.'+]{0,3}@[a-b.-]{0,3}\\.[a-b]{0,2}",
        "202[34]-0[1-3]-[0-3][019](T[0-2]3:[56]9:[56]0(Z|\\+01:00)?)?",
        "https?://[a-c%\\[ é]{0,4}",
        "[0-2]{1,3}(\\.[0-2]{1,3}){3}",
        "\\PC{0,3}",
    ];
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        "-?(0|[1-9][0-9]{0,21})(\\.[0-9]{1,20})?(e-?[0-9]{1,2})?".prop_map(|it| value(&it)),
        text.prop_map(Value::from),
    ];
    let any = scalar.prop_recursive(3, 30, 6, |inner| {
        let key =
            prop_oneof!["[ab]", "docType|docSchema|_id|\\$ref|a/b|", "k?[0-9]{1,2}", "[a-z]{2}"];
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..6).prop_map(Value::from_iter),
        ]
    });
    let repeated = (prop::collection::vec(any, 1..25), 1..12_usize);
    repeated.prop_map(|(documents, times)| {
        documents.iter().cycle().take(documents.len() * times).cloned().collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_document_read_validates(documents in documents()) {
        infer(&documents);
    }

    #[test]
    fn a_lone_string_validates_against_its_format(text in "[a-b.'%\"+-]{0,4}@[a-b0.-]{0,5}[.a-b]{0,3}|[a-b]+://\\PC{0,5}") {
        infer(&[json!(text)]);
    }

    #[test]
    fn merging_runs_gives_what_one_run_does(documents in documents(), size in 1..20_usize) {
        let mut merged = survey(&[]);
        documents.chunks(size).for_each(|run| merged.merge(survey(run)).unwrap());
        prop_assert_eq!(json!(merged.finish()).to_string(), json!(survey(&documents).finish()).to_string());
    }
}
