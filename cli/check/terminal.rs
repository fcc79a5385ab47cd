//! Findings for a terminal, with excerpts from the schemas.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};

use super::finding::{Finding, Severity};
use super::side::{Excerpt, Location};
use crate::output::printable;

/// A longer line is from a minified file, and would make every finding cost as much as the file.
const MAX_EXCERPT_BYTES: usize = 2000;

/// Notes come first and take a line each, so that what fails the check is left on the screen.
pub fn render(findings: &[Finding<'_>]) -> String {
    let renderer = match AutoStream::choice(&std::io::stdout()) {
        ColorChoice::Never => Renderer::plain(),
        _ => Renderer::styled(),
    };
    let of = |severity| findings.iter().filter(move |finding| finding.severity == severity);
    let notes: String =
        of(Severity::Note).map(|note| renderer.render(&[heading(note)]) + "\n").collect();
    let faults = of(Severity::Warning).chain(of(Severity::Error));
    let faults = faults.map(|finding| renderer.render(&[in_full(finding)]) + "\n");
    let blocks = std::iter::once(notes).filter(|notes| !notes.is_empty()).chain(faults);
    blocks.map(|block| block + "\n").collect()
}

fn heading<'a>(finding: &'a Finding<'_>) -> Group<'a> {
    let level = match finding.severity {
        Severity::Note => Level::NOTE,
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    Group::with_title(level.primary_title(printable(&finding.message)).id(&finding.id))
}

fn in_full<'a>(finding: &'a Finding<'_>) -> Group<'a> {
    let both = finding.new.is_some() && finding.old.is_some();
    let new = finding.new.iter().map(|at| show(at, AnnotationKind::Primary, both.then_some("now")));
    let old = finding.old.iter().map(|at| show(at, AnnotationKind::Context, Some("before")));
    heading(finding)
        .elements(new.chain(old))
        .elements(finding.notes.iter().map(|note| Level::NOTE.message(printable(note))))
        .elements(finding.advice.iter().map(|advice| Level::HELP.message(printable(advice))))
}

fn show<'a>(at: &Location<'a>, kind: AnnotationKind, label: Option<&'a str>) -> Element<'a> {
    let path = printable(&at.label);
    let Some(Excerpt { span, line }) = at.excerpt else { return Origin::path(path).into() };
    if line.len() > MAX_EXCERPT_BYTES {
        return Origin::path(path).line(span.start.line).char_column(span.start.column).into();
    }
    let offset = |column: usize| line.char_indices().nth(column - 1).map_or(line.len(), |it| it.0);
    let end = if span.end.line == span.start.line { offset(span.end.column) } else { line.len() };
    let marked = kind.span(offset(span.start.column)..end).label(label);
    Snippet::source(line).line_start(span.start.line).path(path).annotation(marked).into()
}
