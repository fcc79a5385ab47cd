//! Broken references, for people.

use docschema_core::relations::{Broken, Fault, ReferenceReport};

use crate::output::{count, counted_line};

/// Empty where there are no references.
pub fn summary(report: &ReferenceReport) -> Option<String> {
    let ReferenceReport { references, dangling, wrong_kind, duplicates, .. } = report;
    let (references, duplicates) = (
        (*references > 0).then(|| count(*references, "reference"))?,
        count(*duplicates, "duplicate relationship"),
    );
    Some(format!(
        "Checked {references}: {dangling} dangling, {wrong_kind} to the wrong kind, {duplicates}"
    ))
}

pub fn line(Broken { schema, path, fault, count, examples }: &Broken) -> String {
    let (what, link) = match fault {
        Fault::Dangling => (format!("{schema} {path}: dangling"), "->"),
        Fault::WrongKind => (format!("{schema} {path}: to the wrong kind"), "->"),
        Fault::Duplicate => (format!("{schema}: duplicate relationship"), "="),
    };
    counted_line(
        *count,
        &what,
        examples.iter().map(|it| format!("{} {link} {}", it.key, it.target)),
    )
}
