//! Successive versions of real schemas.

use docschema_core::compat::{Direction, Verdict};
use docschema_core::schema::Options;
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
