//! An audit's report for CI servers: a test for each schema, and one for having finished.

use std::collections::BTreeMap;
use std::io;

use docschema_core::audit::{AuditReport, Scope};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::gate::{self, Regressions};
use super::text;
use crate::output::printable;
use crate::references;

/// A suite for each report, and one for each bucket that has an error in place of a report.
pub fn document<'a>(
    reports: impl IntoIterator<Item = &'a AuditReport>,
    errors: &BTreeMap<String, String>,
    regressions: Option<&Regressions>,
) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        reports.into_iter().try_for_each(|report| suite(xml, report, regressions))?;
        errors.iter().try_for_each(|(bucket, cause)| {
            let scope = Scope { bucket: bucket.clone(), ..Scope::default() };
            suite(
                xml,
                &AuditReport { scope, unchecked: Some(cause.clone()), ..Default::default() },
                None,
            )
        })
    })?;
    Ok([xml.into_inner(), b"\n".to_vec()].concat())
}

/// By schema, a line for each thing that fails it. With `regressions`, only those do.
fn problems<'a>(
    report: &'a AuditReport,
    regressions: Option<&'a Regressions>,
) -> BTreeMap<&'a str, Vec<String>> {
    let mut schemas: BTreeMap<&str, Vec<String>> =
        report.versions.iter().map(|used| (used.schema.as_str(), Vec::new())).collect();
    if let Some(regressions) = regressions {
        for it in regressions.get(&report.scope.bucket).into_iter().flatten() {
            let name = it.cause.schema.as_deref().unwrap_or("(all documents)");
            schemas.entry(name).or_default().push(legal(gate::line(it).trim_start()));
        }
        return schemas;
    }
    for group in report.failures.iter().chain(&report.unknown_versions) {
        let name = group.schema.as_deref().unwrap_or("(unreadable documents)");
        schemas.entry(name).or_default().push(legal(text::line(group).trim_start()));
    }
    for broken in &report.relations.broken {
        schemas
            .entry(&broken.schema)
            .or_default()
            .push(legal(references::line(broken).trim_start()));
    }
    // Its groups may be among the rare ones that a long list leaves out.
    for used in report.versions.iter().filter(|used| used.invalid > 0) {
        let line = format!("{} invalid under {}", used.invalid, used.version);
        schemas.entry(&used.schema).or_default().push(line);
    }
    schemas
}

fn suite(
    xml: &mut Writer<Vec<u8>>,
    report: &AuditReport,
    regressions: Option<&Regressions>,
) -> io::Result<()> {
    let schemas = problems(report, regressions);
    let failures = schemas.values().filter(|lines| !lines.is_empty()).count();
    let (bucket, summary) = (legal(&report.scope.bucket), text::summary(report));
    let error = report.unchecked.as_deref().map(legal);
    let error = error.or_else(|| (!report.complete).then(|| summary.clone()));
    let counts = [schemas.len() + 1, failures, error.is_some().into()].map(|it| it.to_string());

    let cases = |xml: &mut Writer<Vec<u8>>| {
        case(xml, &bucket, "the scan finished", error.map(|text| ("error", text)))?;
        schemas.iter().try_for_each(|(name, lines)| {
            let failure = (!lines.is_empty()).then(|| ("failure", lines.join("\n")));
            case(xml, &bucket, &legal(name), failure)
        })?;
        xml.create_element("system-out").write_text_content(BytesText::new(&summary)).map(drop)
    };
    let counts = ["tests", "failures", "errors"].into_iter().zip(counts.iter().map(String::as_str));
    let suite = xml.create_element("testsuite").with_attribute(("name", "docschema audit"));
    suite.with_attributes(counts).write_inner_content(cases).map(drop)
}

/// `problem` is an element's name and text.
fn case(
    xml: &mut Writer<Vec<u8>>,
    bucket: &str,
    name: &str,
    problem: Option<(&str, String)>,
) -> io::Result<()> {
    let case =
        xml.create_element("testcase").with_attributes([("classname", bucket), ("name", name)]);
    let Some((element, text)) = problem else { return case.write_empty().map(drop) };
    let inner = |xml: &mut Writer<Vec<u8>>| {
        let message = ("message", text.lines().next().unwrap_or_default());
        xml.create_element(element)
            .with_attribute(message)
            .write_text_content(BytesText::new(&text))
            .map(drop)
    };
    case.write_inner_content(inner).map(drop)
}

/// Without the characters that XML cannot hold even when escaped.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
