//! Schemas that could make a comparison hang or overflow get an answer all the same.

use docschema_core::compat::{Bump, Verdict};
use serde_json::{Map, Value, json};

use crate::check;

#[test]
fn an_undecided_answer_names_its_place_and_reason() {
    let code =
        |pattern: &str| json!({"properties": {"code": {"type": "string", "pattern": pattern}}});
    let answer = check(code("^(a+)b\\1$"), code("^(a+)b(\\1)$")).old_in_new;
    assert_eq!((answer.verdict, answer.place.as_deref()), (Verdict::Unknown, Some("/code")));
    assert!(answer.reason.unwrap().contains("patterns"));
}

#[test]
fn a_hard_puzzle_runs_out_of_budget() {
    // Eleven pigeons in ten holes: impossible, but no search by cases can show it quickly.
    let sits = |pigeon: u8, hole: u8| json!({"required": [format!("{pigeon}-{hole}")]});
    let housed = (0..11)
        .map(|pigeon| json!({"anyOf": (0..10).map(|hole| sits(pigeon, hole)).collect::<Vec<_>>()}));
    let alone = (0..10)
        .map(|hole| json!({"oneOf": (0..11).map(|pigeon| sits(pigeon, hole)).collect::<Vec<_>>()}));
    let puzzle = json!({"type": "object", "allOf": housed.chain(alone).collect::<Vec<_>>()});
    let answer = check(puzzle, json!({"type": "null"})).old_in_new;
    assert_eq!(answer.verdict, Verdict::Unknown);
    assert!(answer.reason.unwrap().contains("budget"));
}

#[test]
fn a_witness_that_doubles_at_each_level_is_not_built() {
    let doubling = |leaf: &str| {
        let level = |depth: u8| {
            let next = json!({"$ref": format!("#/$defs/{}", depth + 1)});
            (
                depth.to_string(),
                json!({"type": "object", "required": ["l", "r"], "properties": {"l": next, "r": next}}),
            )
        };
        let levels: Map<_, _> =
            (0..40).map(level).chain([("40".into(), json!({"type": leaf}))]).collect();
        json!({"$ref": "#/$defs/0", "$defs": levels})
    };
    let report = check(doubling("integer"), doubling("string"));
    assert_eq!(report.old_in_new.verdict, Verdict::Unknown);
    assert_eq!(report.changes[0].id, "type-changed");
}

#[test]
fn every_break_in_a_wide_schema_is_listed() {
    let wide = |kind: &str| {
        let fields: Map<_, _> =
            (0..300).map(|index| (format!("f{index}"), json!({"type": kind}))).collect();
        json!({"type": "object", "properties": fields})
    };
    let changes = check(wide("string"), wide("integer")).changes;
    assert_eq!(changes.iter().filter(|change| change.hurts_declared.len() == 2).count(), 300);
}

#[test]
fn one_changed_variant_among_many_is_decided() {
    let union = |most: u16| {
        let variant = |index: u16| -> Value {
            json!({"type": "object", "required": ["kind"], "properties": {
                "kind": {"const": index}, "note": {"maxLength": if index == 150 { most } else { 10 }},
            }})
        };
        json!({"oneOf": (0..200).map(variant).collect::<Vec<_>>()})
    };
    let report = check(union(10), union(20));
    assert_eq!((report.old_in_new.verdict, report.new_in_old.verdict), (Verdict::Yes, Verdict::No));
    assert_eq!(report.changes.len(), 1);
}

#[test]
fn a_long_list_of_numbers_is_compared_within_the_budget() {
    let list = |end: u32| json!({"type": "integer", "enum": (0..end).collect::<Vec<_>>()});
    let report = check(list(40_000), list(40_001));
    assert_eq!(
        (report.old_in_new.verdict, report.new_in_old.witness),
        (Verdict::Yes, Some(json!(40_000)))
    );
    assert_eq!(report.changes[0].message, "The document may now be 40000.");
}

#[test]
fn listed_numbers_are_equal_by_value() {
    let list = |text: &str| json!({"enum": text.parse::<Value>().unwrap()});
    let respelt = check(list("[0, 100, 0.5, -3, null]"), list("[null, -0.0, 1e2, 5.0E-1, -3.00]"));
    assert_eq!([respelt.old_in_new.verdict, respelt.new_in_old.verdict], [Verdict::Yes; 2]);
    for other in ["[1]", "[10.1]", "[-10]", "[\"1e1\"]", "[10.000000000000000000001]"] {
        assert_eq!(check(list("[10]"), list(other)).old_in_new.verdict, Verdict::No, "{other}");
    }
}

#[test]
fn every_rename_in_a_wide_schema_is_listed() {
    let wide = |stem: &str| {
        let field = |index| (format!("{stem}{index}"), json!({"type": "string"}));
        json!({"type": "object", "properties": (0..10_000).map(field).collect::<Map<_, _>>()})
    };
    let report = check(wide("old"), wide("new"));
    assert_eq!([report.old_in_new.declared, report.new_in_old.declared], [Verdict::Yes; 2]);
    let renamed = report.changes.iter().filter(|it| it.to == Some(it.path.replace("old", "new")));
    assert_eq!(renamed.count(), 10_000);
}

#[test]
fn a_long_list_is_compared_with_its_other_spellings() {
    let list = json!({"enum": (0..5_000).collect::<Vec<_>>()});
    let range = |most: u32| json!({"type": "integer", "minimum": 0, "maximum": most});
    assert_eq!(check(range(4_999), list.clone()).bump, Bump::Patch);
    assert_eq!(check(range(5_000), list).old_in_new.witness, Some(json!(5_000)));

    let titled = |end: u32| {
        let constant = |index| json!({"type": "integer", "const": index, "title": "A code"});
        json!({"oneOf": (0..end).map(constant).collect::<Vec<_>>()})
    };
    let report = check(titled(3_000), titled(3_001));
    assert_eq!(
        (report.old_in_new.verdict, report.new_in_old.witness),
        (Verdict::Yes, Some(json!(3_000)))
    );
}
