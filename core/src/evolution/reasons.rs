//! Refusals in plain words.

use serde_json::Value;

use super::{Impact, Renamed, Standing};
use crate::compat::{DROPPED, Direction, Report, Verdict};
use crate::json::pointer;
use crate::version::Version;

/// Why programs that know only `version` cannot be promised the draft's documents.
pub(super) fn readers(name: &str, version: Version, report: &Report) -> String {
    let answer = &report.new_in_old;
    if answer.declared == Verdict::Unknown {
        let reason = answer.reason.as_deref().unwrap_or("no reason is known");
        return format!("new documents could not be proved to match {name} {version}: {reason}");
    }
    let change =
        report.changes.iter().find(|change| change.hurts_declared.contains(&Direction::NewInOld));
    let example = || answer.witness.as_ref().map(|witness| format!(", for example {witness}"));
    let cause = change.map(|change| format!(": {}", change.message)).or_else(example);
    format!("new documents would not match {name} {version}{}", cause.unwrap_or_default())
}

pub(super) fn unscannable(name: &str, version: Version, report: &Report) -> String {
    let reason = report.old_in_new.reason.as_deref().unwrap_or_default();
    format!("documents of {name} {version} could not be proved to match: {reason}")
}

pub(super) fn documents(name: &str, impact: &Impact) -> String {
    let example = impact.examples.iter().find(|example| example.standing == Standing::Affected);
    let cause = example.and_then(|example| {
        Some(format!(", for example {:?}: {}", example.key, example.issues.first()?.message))
    });
    format!("{} would no longer match{}", stored(impact.affected, name), cause.unwrap_or_default())
}

/// `None` when no document holds a renamed field.
pub(super) fn renames(name: &str, impact: &Impact) -> Option<String> {
    let mut held = impact.held();
    let Renamed { path, to, holders } = held.next()?;
    let others = match held.count() {
        0 => String::new(),
        count => format!(" (and {count} more like it)"),
    };
    let field = Value::from(pointer::segments(path).last()?);
    Some(format!(
        "{path} seems to have become {to}{others}, which would leave its value behind in {}: \
         publish a major version and migrate, or give the values up with \
         `\"{DROPPED}\": [{field}]` in the schema of their object",
        stored(*holders, name)
    ))
}

pub(super) fn untagged(name: &str, impact: &Impact) -> String {
    let failing = match impact.untagged_affected {
        0 => String::new(),
        count => format!(", of which {count} would no longer match"),
    };
    format!(
        "the scan settles nothing, as it met no {name} document and passed over {}{failing}: \
         adopt them, or map their kind to a schema in the settings",
        stored(impact.untagged, "untagged")
    )
}

fn stored(count: u64, kind: &str) -> String {
    format!("{count} stored {kind} {}", if count == 1 { "document" } else { "documents" })
}
