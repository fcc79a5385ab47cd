//! Findings as the workflow commands that make GitHub annotate a pull request.

use super::finding::{Finding, Severity};
use crate::output::printable;

pub fn annotation(finding: &Finding<'_>) -> String {
    let command = match finding.severity {
        // GitHub shows ten annotations of a kind for each step, so harmless changes get none.
        Severity::Note => return String::new(),
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    let mut properties = Vec::new();
    if let Some(location) = &finding.new {
        properties.push(format!("file={}", property(&location.label)));
        if let Some(span) = location.excerpt.as_ref().map(|excerpt| excerpt.span) {
            properties.push(format!("line={},col={}", span.start.line, span.start.column));
        }
    }
    properties.push(format!("title={}", property(&finding.id)));
    let lines = std::iter::once(&finding.message).chain(&finding.notes).chain(&finding.advice);
    let lines: Vec<_> = lines.map(|line| data(line)).collect();
    format!("::{command} {}::{}\n", properties.join(","), lines.join("%0A"))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
