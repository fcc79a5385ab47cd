//! How the stored documents stand against their schemas.

use docschema_core::audit::{AuditReport, Group, VersionUse};
use docschema_core::relations::Broken;
use docschema_core::select::{Search, Status};
use docschema_web_model::route::Page;
use docschema_web_model::search::can_be_fixed;
use leptos::prelude::*;

use super::adopt::Adopt;
use super::kinds::KindFieldHint;
use super::relations::fault_name;
use crate::bucket::Bucket;
use crate::scan::Scan;
use crate::ui::chart::{Bar, bars, card, meter, tile};
use crate::ui::controls::download_button;
use crate::ui::report::field_name;
use crate::ui::{Tone, count, digits, notice};

const MAX_KEYS: usize = 10;

#[component]
pub fn Audit(bucket: Bucket, audit: Scan<AuditReport>, changed: Trigger) -> impl IntoView {
    let is_empty = move || audit.found.get().is_some_and(|report| report.scanned == 0);
    let has_strays = move || audit.found.get().is_none_or(|report| report.untagged > 0);
    let shown = move |report: &AuditReport| {
        let unchecked = report.unchecked.as_ref().filter(|_| !bucket.schema_names().is_empty());
        let advice = "No document names a schema, or is of a kind that is mapped to one.";
        let unchecked = unchecked.map(|_| notice(Tone::Caution, "Nothing was checked", advice));
        (unchecked, figures(report), charts(bucket, report)).into_any()
    };
    view! {
        <section aria-label="Audit" hidden=is_empty>
            <header>
                <h2 class="grow">"Documents"</h2>
                <Adopt bucket offered=Signal::derive(has_strays) changed />
                {audit.buttons("Audit")}
            </header>
            <KindFieldHint bucket />
            {audit.show(shown)}
        </section>
    }
}

fn figures(report: &AuditReport) -> AnyView {
    let parts = [
        ("Valid", Tone::Good, report.valid),
        ("Invalid", Tone::Bad, report.invalid),
        ("Unknown version", Tone::Caution, report.unknown),
        ("No schema", Tone::Plain, report.untagged),
    ];
    let estimate = report.estimate.map(|estimate| {
        let [low, high] = [estimate.low, estimate.high].map(|share| share * 100.0);
        format!("With 95% confidence, {low:.1}% to {high:.1}% of the whole bucket fails.")
    });
    view! {
        <div class="card figures">
            <dl>
                {tile(if estimate.is_some() { "Sampled" } else { "Stored" }, report.scanned, None)}
                {parts.map(|(label, tone, number)| tile(label, number, Some(tone)))}
                {tile("Dangling references", report.relations.dangling, Some(Tone::Bad))}
            </dl>
            {meter(&parts.map(|(_, tone, number)| (Some(tone), number)), report.scanned)}
            {estimate.map(|estimate| view! { <p class="muted">{estimate}</p> })}
        </div>
    }
    .into_any()
}

fn charts(bucket: Bucket, report: &AuditReport) -> AnyView {
    let chart =
        |title, note, rows: Vec<Bar>| (!rows.is_empty()).then(|| card(title, note, bars(rows)));
    let groups = |groups: &[Group], status, tone| -> Vec<Bar> {
        let bar = |it: &Group| group_bar(bucket, it.clone(), Search::of_group(status, it), tone);
        groups.iter().map(bar).collect()
    };
    let failures = (!report.failures.is_empty()).then(|| {
        let file = format!("{}.failures.csv", bucket.name());
        let list = download_button(file, move || bucket.client().failures());
        let content =
            (bars(groups(&report.failures, Status::Invalid, Some(Tone::Bad))), list).into_any();
        card("Failures by cause", "Open one to see its documents, or to fix them.", content)
    });
    let broken = report
        .relations
        .broken
        .iter()
        .map(|it| group_bar(bucket, as_group(it), Search::of_broken(it), Some(Tone::Bad)));
    let charts = [
        failures,
        chart(
            "Broken references",
            "Keys that lead nowhere, or to the wrong place.",
            broken.collect(),
        ),
        chart(
            "Kinds without a schema",
            "Nothing checks these documents.",
            groups(&report.untagged_kinds, Status::Untagged, None),
        ),
        chart(
            "Versions in use",
            "Each document is held to the version it names.",
            report.versions.iter().map(|it| version_bar(bucket, it)).collect(),
        ),
        chart(
            "Version unclear",
            "They name no version, and fit several major versions equally well.",
            groups(&report.ambiguous, Status::Ambiguous, Some(Tone::Caution)),
        ),
        chart(
            "Undeclared fields",
            "Stored, but not named by the document's schema.",
            groups(&report.undeclared, Status::Undeclared, None),
        ),
        chart(
            "Unknown versions",
            "Named by documents, but not in this bucket.",
            groups(&report.unknown_versions, Status::UnknownVersion, Some(Tone::Caution)),
        ),
    ];
    view! { <div class="charts">{charts}</div> }.into_any()
}

fn version_bar(bucket: Bucket, VersionUse { schema, version, valid, invalid }: &VersionUse) -> Bar {
    let search =
        Search { schema: Some(schema.clone()), version: Some(version.to_string()), ..Search::ALL };
    let label = view! {
        <a href=bucket.href(Page::found(search))>{schema.clone()} " " <span class="muted">{version.to_string()}</span></a>
    };
    let bar = Bar::new(label, vec![(None, *valid), (Some(Tone::Bad), *invalid)]);
    match invalid {
        0 => bar,
        _ => Bar { figure: format!("{} ({} invalid)", bar.figure, digits(*invalid)), ..bar },
    }
}

fn as_group(broken: &Broken) -> Group {
    Group {
        schema: Some(broken.schema.clone()),
        kind: Some(broken.path.clone()),
        keyword: Some(fault_name(broken.fault).into()),
        message: broken.examples.first().map(|example| example.message.clone()),
        count: broken.count,
        examples: broken.examples.iter().take(MAX_KEYS).map(|it| it.key.clone()).collect(),
        ..Group::default()
    }
}

fn group_bar(bucket: Bucket, group: Group, search: Search, tone: Option<Tone>) -> Bar {
    let Group { schema, version, kind, field, keyword, message, examples, count: size } = group;
    let name = field.as_deref().map(field_name).or(version).or(kind).or(schema.clone());
    let context: Vec<String> = keyword.into_iter().chain(schema).collect();
    let label = view! {
        <code>{name.unwrap_or_else(|| "(none)".into())}</code>
        " "
        <span class="muted">{context.join(" · ")}</span>
    };
    let more = size.saturating_sub(examples.len() as u64);
    let fix = can_be_fixed(&search).then(|| bucket.href(Page::Fix(search.clone())));
    let detail = view! {
        <p>{message}</p>
        <p class="keys">
            {examples.into_iter().map(|key| bucket.document_link(key)).collect_view()}
            {(more > 0).then(|| format!("and {}", count(more, "other")))}
        </p>
        <p class="found">
            <a class="button" href=bucket.href(Page::found(search))>"See all documents"</a>
            {fix.map(|href| view! { <a class="button" href=href>"Fix"</a> })}
        </p>
    };
    Bar { detail: Some(detail.into_any()), ..Bar::new(label, vec![(tone, size)]) }
}
