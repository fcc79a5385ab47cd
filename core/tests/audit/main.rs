//! Baselines, the history of audits, and metrics.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use docschema_core::audit::{
    AuditHistory, AuditReport, BaselineError, Cause, Group, MAX_GROUPS, Problem, metrics,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const DAY: i64 = 86_400;

fn groups(counts: &[(&str, u64)]) -> Vec<Group> {
    let group = |(field, count): &(&str, u64)| Group {
        schema: Some("a".to_owned()),
        field: Some((*field).to_owned()),
        count: *count,
        ..Group::default()
    };
    counts.iter().filter(|it| it.1 > 0).map(group).collect()
}

fn failing(counts: &[(&str, u64)]) -> AuditReport {
    let invalid = counts.iter().map(|it| it.1).sum();
    AuditReport { complete: true, invalid, failures: groups(counts), ..AuditReport::default() }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn exactly_the_causes_that_grew_fail(counts in prop::array::uniform4((0..4u64, 0..4u64))) {
        let named = || ["/a", "/b", "/c", "/d"].into_iter().zip(counts);
        let before: Vec<_> = named().map(|(field, it)| (field, it.0)).collect();
        let after: Vec<_> = named().map(|(field, it)| (field, it.1)).collect();
        let found = failing(&after).regressions(Some(&failing(&before)), &[]).unwrap();
        let found: Vec<_> = found.into_iter().map(|it| it.cause.field.unwrap()).collect();
        let grown: Vec<_> = named().filter(|(_, it)| it.1 > it.0).map(|it| it.0).collect();
        prop_assert_eq!(found, grown);
    }
}

#[test]
fn more_documents_fail_although_no_cause_has_grown() {
    let apart = failing(&[("/a", 1), ("/b", 1)]);
    let together = AuditReport { invalid: 1, ..apart.clone() };
    let found = apart.regressions(Some(&together), &[]).unwrap();
    assert_eq!((found.len(), found[0].before, found[0].count), (1, 1, 2));
}

#[test]
fn a_list_that_was_cut_short_cannot_pass() {
    let names: Vec<_> = (0..MAX_GROUPS).map(|number| format!("/{number}")).collect();
    let undeclared = groups(&names.iter().map(|name| (name.as_str(), 1)).collect::<Vec<_>>());
    let report = AuditReport { undeclared, truncated: true, ..failing(&[]) };
    assert_eq!(report.regressions(Some(&report), &[]), Ok(Vec::new()));
    assert_eq!(
        report.regressions(Some(&report), &[Problem::Undeclared]),
        Err(BaselineError::TooMany(Problem::Undeclared))
    );
}

#[test]
fn a_cause_is_dated_by_the_first_of_the_audits_in_a_row_that_found_it() {
    let mut history = AuditHistory::default();
    history.add(&failing(&[("/old", 1), ("/back", 1)]), 10);
    history.add(&failing(&[("/old", 2)]), 20);
    history.add(&failing(&[("/old", 3), ("/back", 1)]), 30);
    let seen = |history: &AuditHistory, field| {
        history.first_seen(&Cause::of_group(Problem::Invalid, &groups(&[(field, 1)])[0]))
    };
    assert_eq!([seen(&history, "/old"), seen(&history, "/back")], [Some(10), Some(30)]);

    history.add(&failing(&[(&"x".repeat(2000), 1)]), 40);
    assert!(history.truncated && history.findings.is_empty());
    history.add(&failing(&[("/old", 1)]), 50);
    assert_eq!(seen(&history, "/old"), None);
}

#[test]
fn frequent_audits_leave_one_for_each_earlier_day() {
    let mut history = AuditHistory::default();
    (0..500 * 24).for_each(|hour| history.add(&failing(&[]), hour * 3600));
    let times: Vec<_> = history.audits.iter().map(|audit| audit.time).collect();
    assert_eq!((times.len(), times[399]), (400, 500 * DAY - 3600));
    assert!(times[..349].windows(2).all(|pair| pair[1] - pair[0] == DAY));
    assert!(times[350..].windows(2).all(|pair| pair[1] - pair[0] == 3600));
}

#[test]
fn a_name_stays_inside_its_label() {
    let mut history = AuditHistory::default();
    history.add(&failing(&[("/\"} 9\nup\\", 2)]), 5);
    let text = metrics::prometheus(&[("b\"".to_owned(), history), Default::default()]);
    let line =
        r#"docschema_findings{bucket="b\"",problem="invalid",schema="a",field="/\"} 9\nup\\"} 2"#;
    assert_eq!(text.lines().last(), Some(line));
    assert!(!text.contains("bucket=\"\""));
}
