//! Outside data: successive versions of real schemas, and labelled synthetic pairs.

use docschema_core::compat::{self, Direction, Rule, Verdict};
use docschema_core::schema::{Options, Schema};
use serde_json::Value;

use crate::check_with;
use crate::outside::outside_data;

#[test]
fn every_real_pair_is_decided_and_no_recorded_break_is_missed() {
    let Some(path) = outside_data("evolution/real-pairs.jsonl") else { return };
    // The recorded witnesses were found without formats.
    let options = Options { formats: false, ..Options::default() };
    let mut recorded = 0;
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let pair: Value = serde_json::from_str(line).unwrap();
        let report = check_with(pair["old"].clone(), pair["new"].clone(), options);
        for (direction, name) in Direction::BOTH.into_iter().zip(["old_in_new", "new_in_old"]) {
            let answer = report.answer(direction);
            assert_ne!(answer.verdict, Verdict::Unknown, "{} {name}", pair["id"]);
            assert_eq!(answer.witness.is_some(), answer.verdict == Verdict::No, "{}", pair["id"]);
            if pair["witnesses"].get(name).is_some() {
                recorded += 1;
                assert_eq!(answer.verdict, Verdict::No, "{} {name}", pair["id"]);
            }
        }
    }
    assert!(recorded > 100);
}

#[test]
fn the_containment_suite_is_decided_as_labelled() {
    let Some(path) = outside_data("evolution/containment-suite.jsonl") else { return };
    let options = Options { formats: false, ..Options::default() };
    let (mut matched, mut others) = (0, Vec::new());
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let pair: Value = serde_json::from_str(line).unwrap();
        let [old, new] = ["old", "new"].map(|side| Schema::new(pair[side].clone()));
        let report = compat::check(&old, &new, options, Rule::default());
        for (direction, name) in Direction::BOTH.into_iter().zip(["old_in_new", "new_in_old"]) {
            let Some(label) = pair[name].as_bool() else { continue };
            match (report.as_ref().map(|report| report.answer(direction).verdict), label) {
                (Ok(Verdict::Yes), true) | (Ok(Verdict::No), false) => matched += 1,
                _ => others.push(format!("{} {name}", pair["id"].as_str().unwrap())),
            }
        }
    }
    // Their label says yes, but `{"prop1": 1}` refutes it.
    let mislabelled =
        ["2019-09", "2020-12"].map(|it| format!("sdbs:draft{it}/universal/ref#14 new_in_old"));
    assert_eq!(others, mislabelled);
    assert!(matched > 8000);
}
