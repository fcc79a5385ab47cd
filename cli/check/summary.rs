//! The closing lines of a check: the answers, and what follows from them.

use docschema_core::compat::{Answer, Bump, Direction, Report, Rule, SetReport, Verdict};
use docschema_core::evolution::{Decision, Review};
use serde_json::Value;

use crate::impact;
use crate::output::count;

const MAX_WITNESS_CHARACTERS: usize = 300;

/// `is_raised` says that the title raises the major version.
pub fn of_report(report: &Report, rule: Rule, is_raised: bool) -> Vec<String> {
    let mut lines = answers(report);
    lines.extend(renames([report]));
    lines.push(own_outcome(report, rule, is_raised).to_owned());
    lines
}

pub fn of_sets(report: &SetReport, rule: Rule) -> Vec<String> {
    let changed = |report: &Report| report.bump != Bump::Patch || !report.changes.is_empty();
    let mut lines: Vec<_> = (report.schemas.iter().filter(|(_, report)| changed(report)))
        .map(|(name, it)| {
            format!("{name}: {}", own_outcome(it, rule, report.raised.contains(name)))
        })
        .collect();
    lines.push(totals([
        report.schemas.len(),
        lines.len(),
        report.added.len(),
        report.removed.len(),
    ]));
    lines.extend(renames(report.schemas.values()));
    lines.push(outcome(report.verdict, report.bump).to_owned());
    lines
}

pub fn of_review(review: &Review) -> Vec<String> {
    [answers(&review.report), impact::lines(review), vec![decision(review)]].concat()
}

pub fn of_set_review(review: &SetReport<Review>) -> Vec<String> {
    let changed = || review.schemas.iter().filter(|(_, it)| it.decision != Decision::Unchanged);
    let mut lines = Vec::new();
    for (name, each) in changed() {
        lines.extend(impact::lines(each));
        lines.push(format!("{name}: {}", decision(each)));
    }
    lines.push(totals([
        review.schemas.len(),
        changed().count(),
        review.added.len(),
        review.removed.len(),
    ]));
    lines.push(outcome(review.verdict, review.bump).to_owned());
    lines
}

/// Only a bucket can tell whether a rename leaves values behind.
fn renames<'a>(reports: impl IntoIterator<Item = &'a Report>) -> Option<String> {
    let changes = reports.into_iter().flat_map(|report| &report.changes);
    let renamed = changes.filter(|it| it.to.is_some() && it.hurts_declared.is_empty()).count();
    (renamed > 0).then(|| {
        let fields = count(renamed as u64, "field");
        format!(
            "{fields} may have been renamed: publishing is refused if documents hold an old name."
        )
    })
}

fn totals([compared, changed, added, removed]: [usize; 4]) -> String {
    let compared = count(compared as u64, "schema");
    format!("{compared} compared, {changed} changed, {added} added, {removed} removed.")
}

fn decision(review: &Review) -> String {
    let versions: Vec<_> = review.all().map(|it| format!("{} {}", it.name, it.version)).collect();
    match review.decision {
        Decision::Unchanged => format!("Unchanged: this is {}.", versions[0]),
        Decision::Passes if review.opens_rollout() => {
            format!("Intended: the title raises the major version, to {}.", versions.join(", "))
        }
        Decision::Passes => format!("Compatible: publishing gives {}.", versions.join(", ")),
        Decision::NeedsScan | Decision::Refused => {
            format!("Refused: only `publish --major` accepts it, as {}.", versions[0])
        }
    }
}

fn answers(report: &Report) -> Vec<String> {
    let line = |it: Direction| format!("{} {}", it.question(), in_words(report.answer(it)));
    Direction::BOTH.map(line).into()
}

fn in_words(answer: &Answer) -> String {
    let example = answer.witness.as_ref().map(shortened).unwrap_or_default();
    match (answer.declared, answer.verdict) {
        (_, Verdict::Yes) => "Yes.".to_owned(),
        (Verdict::Yes, Verdict::No) => format!("Yes, except with undeclared fields: {example}"),
        (Verdict::Yes, Verdict::Unknown) => "Yes, but unknown with undeclared fields.".to_owned(),
        (_, Verdict::No) => format!("No: {example}"),
        (_, Verdict::Unknown) => "Unknown.".to_owned(),
    }
}

fn own_outcome(report: &Report, rule: Rule, is_raised: bool) -> &'static str {
    match is_raised {
        true => outcome(Verdict::Yes, Bump::Major),
        false => outcome(report.verdict(rule), report.bump),
    }
}

fn outcome(verdict: Verdict, bump: Bump) -> &'static str {
    match (verdict, bump) {
        (Verdict::No, _) => "Breaking: this needs a new major version.",
        (Verdict::Unknown, _) => "Undecided: without a proof, this needs a new major version.",
        (Verdict::Yes, Bump::Patch) => "Compatible: a patch, as the same documents are accepted.",
        (Verdict::Yes, Bump::Major) => "Intended: the title raises the major version.",
        (Verdict::Yes, Bump::Minor) => "Compatible: a new minor version.",
    }
}

pub fn shortened(witness: &Value) -> String {
    let text = witness.to_string();
    match text.char_indices().nth(MAX_WITNESS_CHARACTERS) {
        Some((end, _)) => format!("{}… (--json has all of it)", &text[..end]),
        None => text,
    }
}
