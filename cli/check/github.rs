//! Findings as the workflow commands that make GitHub annotate a pull request.

use std::path::Path;

use super::finding::{Finding, Severity};
use crate::output::printable;
use crate::project::git;

pub fn annotations(findings: &[Finding<'_>]) -> String {
    let top = git::top(Path::new(".")).ok();
    findings.iter().map(|finding| annotation(finding, top.as_deref())).collect()
}

/// GitHub reads a path from the root of the repository, wherever the command ran.
fn from_top(file: &str, top: Option<&Path>) -> Option<String> {
    let path = Path::new(file).canonicalize().ok()?;
    let parts: Vec<_> =
        path.strip_prefix(top?).ok()?.iter().map(|it| it.to_string_lossy()).collect();
    Some(parts.join("/"))
}

fn annotation(finding: &Finding<'_>, top: Option<&Path>) -> String {
    let command = match finding.severity {
        // GitHub shows ten annotations of a kind for each step, so harmless changes get none.
        Severity::Note => return String::new(),
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    let mut properties = Vec::new();
    if let Some(location) = &finding.new {
        let file = from_top(&location.label, top);
        properties.push(format!("file={}", property(file.as_ref().unwrap_or(&location.label))));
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
