//! Refusals in plain words.

use super::{Impact, Standing};
use crate::compat::{Direction, Report, Verdict};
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

pub(super) fn documents(name: &str, impact: &Impact) -> String {
    let noun = if impact.affected == 1 { "document" } else { "documents" };
    let example = impact.examples.iter().find(|example| example.standing == Standing::Affected);
    let cause = example.and_then(|example| {
        Some(format!(", for example {:?}: {}", example.key, example.issues.first()?.message))
    });
    let (count, cause) = (impact.affected, cause.unwrap_or_default());
    format!("{count} stored {name} {noun} would no longer match{cause}")
}
