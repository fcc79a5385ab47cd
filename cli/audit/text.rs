//! An audit's report for people.

use docschema_core::audit::{AuditReport, Group, MAX_GROUPS, VersionUse};

use crate::output::{FirstFew, count, counted_line};
use crate::references;

const SHOWN_GROUPS: usize = 20;

pub fn lines(report: &AuditReport) -> Vec<String> {
    let version = |VersionUse { schema, version, valid, invalid }: &VersionUse| {
        format!("{:>9}  {schema} {version}: {invalid} invalid", valid.saturating_add(*invalid))
    };
    let mut lines = Vec::new();
    for (heading, items) in [
        ("Versions in use", report.versions.iter().map(version).collect()),
        ("Naming no version, and fitting several majors", group_lines(&report.ambiguous)),
        ("Failures", group_lines(&report.failures)),
        ("Broken references", report.relations.broken.iter().map(references::line).collect()),
        ("Unknown schemas and versions", group_lines(&report.unknown_versions)),
        ("Untagged documents", group_lines(&report.untagged_kinds)),
        ("Undeclared fields", group_lines(&report.undeclared)),
    ] {
        if !items.is_empty() {
            lines.extend([heading.to_owned()].into_iter().chain(items).chain([String::new()]));
        }
    }
    if report.truncated {
        lines
            .push(format!("A list had over {MAX_GROUPS} entries, so its rare ones are not exact."));
    }
    for (number, noun, remark) in [
        (report.conflicted, "document", "with conflicting revisions: only the winner was checked"),
        (report.skipped, "value", "skipped: only JSON objects are documents"),
    ] {
        lines.extend((number > 0).then(|| format!("{} {remark}", count(number, noun))));
    }
    lines.extend(references::summary(&report.relations));
    lines.push(summary(report));
    lines.extend(report.estimate.map(|estimate| {
        let [rate, low, high] = [estimate.rate, estimate.low, estimate.high].map(|it| it * 100.0);
        format!(
            "About {rate:.2}% of all documents fail: {low:.2}% to {high:.2}%, with 95% confidence"
        )
    }));
    lines
}

pub fn summary(report: &AuditReport) -> String {
    let AuditReport { scanned, valid, invalid, untagged, unknown, scope, .. } = report;
    let verb = match (report.complete, scope.sample) {
        (false, _) => "Stopped after",
        (true, Some(_)) => "Sampled",
        (true, None) => "Scanned",
    };
    let split = scope.split.map(|split| format!(" in split {split}")).unwrap_or_default();
    let documents = count(*scanned, "document");
    format!(
        "{verb} {documents}{split}: {valid} valid, {invalid} invalid, {untagged} untagged, {unknown} of an unknown version"
    )
}

pub fn group_lines(groups: &[Group]) -> Vec<String> {
    let FirstFew { mut shown, more } =
        FirstFew::of(groups.iter().map(line), groups.len() as u64, SHOWN_GROUPS);
    shown.extend((more > 0).then(|| format!("{:>9}  and {more} more; --json has them", "")));
    shown
}

pub fn line(group: &Group) -> String {
    let Group { schema, version, kind, field, message, count, examples, .. } = group;
    let names =
        [schema, version, kind, field].into_iter().flatten().filter(|name| !name.is_empty());
    let place = Some(names.cloned().collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty());
    let what = [place, message.clone()].into_iter().flatten().collect::<Vec<_>>().join(": ");
    let what = if what.is_empty() { "without a kind" } else { &what };
    counted_line(*count, what, examples.iter().cloned())
}
