//! Every named change, from the cases in `catalogue.json`.
//!
//! A case lists its findings as `id path hurts`. In `hurts`, `old` and `new` name whose documents
//! break, and `?` marks a break that the declared verdict forgives.

use docschema_core::compat::{self, Change, Direction, Rule};
use docschema_core::json::Position;
use docschema_core::schema::{Options, Schema};
use serde::Deserialize;
use serde_json::Value;

use crate::check;

#[derive(Deserialize)]
struct Case {
    old: Value,
    new: Value,
    changes: Vec<String>,
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("catalogue.json")).unwrap()
}

fn summary(change: &Change) -> String {
    let hurts = change.hurts.iter().map(|direction| {
        let side = if *direction == Direction::OldInNew { " old" } else { " new" };
        format!("{side}{}", if change.hurts_declared.contains(direction) { "" } else { "?" })
    });
    format!("{} #{}{}", change.id, change.path, hurts.collect::<String>())
}

#[test]
fn each_cause_gives_one_finding() {
    let differences: Vec<_> = cases()
        .into_iter()
        .filter_map(|case| {
            let changes = check(case.old, case.new).changes;
            for change in &changes {
                let explained = [change.advice.is_some(), change.witness.is_some()];
                assert_eq!(explained, [!change.hurts.is_empty(); 2], "{change:?}");
            }
            let found: Vec<_> = changes.iter().map(summary).collect();
            (found != case.changes).then(|| format!("{found:?}, not {:?}", case.changes))
        })
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn no_schema_differs_from_itself() {
    for schema in cases().into_iter().flat_map(|case| [case.old, case.new]) {
        assert_eq!(check(schema.clone(), schema).changes, []);
    }
}

#[test]
fn the_manual_lists_every_id() {
    let manual = include_str!("../../../docs/compatibility.md");
    for summary in cases().into_iter().flat_map(|case| case.changes) {
        let id = summary.split(' ').next().unwrap();
        let stem = id.rsplit_once('-').map_or(id, |(stem, _)| stem);
        assert!(
            manual.contains(&format!("`{id}`")) || manual.contains(&format!("`{stem}`")),
            "{id}"
        );
    }
}

#[test]
fn a_change_has_a_sentence_a_way_out_and_a_position_in_both_texts() {
    let old = "{\"title\": \"stock | 1.4.2\", \"properties\": {\"qty\": {\"minimum\": 0}}}";
    let new = "\u{feff}{\r\n\"properties\": {\r\n  \"qty\": {\"minimum\": 1}}}";
    let [old, new] = [old, new].map(|text| Schema::parse(text.as_bytes()).unwrap());
    let report = compat::check(&old, &new, Options::default(), Rule::default()).unwrap();
    let [change] = &report.changes[..] else { panic!("{:?}", report.changes) };
    assert_eq!(change.message, "`qty` must now be at least 1; it had to be at least 0.");
    assert!(change.advice.as_ref().unwrap().ends_with("publish as 2.0.0."));
    assert_eq!(change.old.span.unwrap().start, Position { line: 1, column: 51 });
    assert_eq!(change.new.span.unwrap().start, Position { line: 3, column: 11 });
}
