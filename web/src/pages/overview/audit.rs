//! How the stored documents stand against their schemas.

use std::sync::Arc;

use docschema_api::AuditRequest;
use docschema_core::audit::{AuditReport, Group, VersionUse};

use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::client::Watcher;
use crate::task::Task;
use crate::ui::chart::{Bar, bars, card, meter, tile};
use crate::ui::report::field_name;
use crate::ui::{Tone, count, digits, download, icon, sentence, waiting};

const SAMPLE: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Audit {
    bucket: Bucket,
    pub report: RwSignal<Option<Arc<AuditReport>>>,
    task: Task,
}

impl Audit {
    /// Audits at once, but gives up if the bucket proves large: a long scan is the user's call.
    pub fn new(bucket: Bucket) -> Self {
        let audit = Self { bucket, report: RwSignal::new(None), task: Task::new() };
        Effect::new(move |_| {
            bucket.loaded();
            audit.run(None, Box::new(|_| false));
        });
        audit
    }

    fn run(self, sample: Option<usize>, watch: Watcher) {
        let request = AuditRequest { sample, ..AuditRequest::default() };
        let audit = self.bucket.client().audit(request, watch);
        self.task.start(audit, move |report| self.report.set(Some(report.into())));
    }

    pub fn summary(self) -> AnyView {
        let button = move |label: String, sample| {
            let run = move |_| self.run(sample, self.task.watcher());
            view! {
                <button type="button" disabled=move || self.task.is_running() on:click=run>{label}</button>
            }
        };
        let is_large = move || {
            let scanned = self.report.get().filter(|report| report.estimate.is_none());
            !self.task.is_running() && scanned.is_none_or(|report| report.scanned > SAMPLE as u64)
        };
        let content = move || {
            match self.report.get() {
            Some(report) => figures(&report),
            None if self.task.is_running() => waiting("Auditing…"),
            None => {
                view! { <p class="muted">"Reading this bucket takes a while, so it waits for you to ask."</p> }
                    .into_any()
            }
        }
        };
        view! {
            <section aria-label="Audit">
                <header>
                    <h2 class="grow">"Documents"</h2>
                    {move || is_large().then(|| button(format!("Audit a sample of {}", digits(SAMPLE as u64)), Some(SAMPLE)))}
                    {button("Audit all".into(), None)}
                </header>
                {self.task.status()}
                <div class="card figures">{content}</div>
                <div class="charts">{move || self.report.get().map(|it| charts(self.bucket, &it))}</div>
            </section>
        }
        .into_any()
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
        <dl>
            {tile(if estimate.is_some() { "Sampled" } else { "Stored" }, report.scanned, None)}
            {parts.map(|(label, tone, number)| tile(label, number, Some(tone)))}
        </dl>
        {meter(&parts.map(|(_, tone, number)| (Some(tone), number)), report.scanned)}
        {estimate.map(|estimate| view! { <p class="muted">{estimate}</p> })}
    }
    .into_any()
}

fn charts(bucket: Bucket, report: &AuditReport) -> AnyView {
    let grouped = |title, note, groups: &[Group], tone, after: AnyView| {
        let bars = bars(groups.iter().map(|group| group_bar(bucket, group, tone)));
        (!groups.is_empty()).then(|| card(title, note, (bars, after).into_any()))
    };
    let version = |VersionUse { schema, version, valid, invalid }: &VersionUse| {
        let label = view! { {schema.clone()} " " <span class="muted">{version.to_string()}</span> };
        let bar = Bar::new(label, vec![(None, *valid), (Some(Tone::Bad), *invalid)]);
        match invalid {
            0 => bar,
            _ => Bar { figure: format!("{} ({} invalid)", bar.figure, digits(*invalid)), ..bar },
        }
    };
    let versions = (!report.versions.is_empty()).then(|| {
        let note = "Each document is held to the version it names.";
        card("Versions in use", note, bars(report.versions.iter().map(version)))
    });

    let none = || ().into_any();
    [
        grouped(
            "Failures by cause",
            "Open one to see documents that have it.",
            &report.failures,
            Some(Tone::Bad),
            failure_list(bucket),
        ),
        versions,
        grouped(
            "Undeclared fields",
            "Stored, but not named by the document's schema.",
            &report.undeclared,
            None,
            none(),
        ),
        grouped(
            "Unknown versions",
            "Named by documents, but not in this bucket.",
            &report.unknown_versions,
            Some(Tone::Caution),
            none(),
        ),
        grouped(
            "Kinds without a schema",
            "Nothing checks these documents.",
            &report.untagged_kinds,
            Some(Tone::Plain),
            none(),
        ),
    ]
    .into_any()
}

fn group_bar(bucket: Bucket, group: &Group, tone: Option<Tone>) -> Bar {
    let Group { schema, version, kind, field, keyword, message, examples, .. } = group.clone();
    let name = field.as_deref().map(field_name).or(version).or(kind);
    let context: Vec<String> = keyword.into_iter().chain(schema).collect();
    let label = view! {
        <code>{name.unwrap_or_else(|| "(none)".into())}</code>
        " "
        <span class="muted">{context.join(" · ")}</span>
    };
    let more = group.count.saturating_sub(examples.len() as u64);
    let detail = view! {
        <p>{message.as_deref().map(sentence)}</p>
        <p class="keys">
            {examples.into_iter().map(|key| bucket.document_link(key)).collect_view()}
            {(more > 0).then(|| format!("and {}", count(more, "other")))}
        </p>
    };
    Bar { detail: Some(detail.into_any()), ..Bar::new(label, vec![(tone, group.count)]) }
}

fn failure_list(bucket: Bucket) -> AnyView {
    let task = Task::new();
    let fetch = move |_| {
        let file = format!("{}.failures.csv", bucket.name());
        task.start(bucket.client().failures(), move |table| download(&file, &table));
    };
    view! {
        {task.status()}
        <button type="button" disabled=move || task.is_running() on:click=fetch>
            {icon("download")}"List all as CSV"
        </button>
    }
    .into_any()
}
