//! What the recorded audits say: how the failures went, and when each cause first appeared.

use std::cmp::Reverse;
use std::sync::Arc;

use docschema_core::audit::{AuditHistory, AuditReport, Cause, Finding, Problem};
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::fetched::Fetched;
use crate::roles::{self, Role};
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::chart::card;
use crate::ui::report::field_name;
use crate::ui::trend::{audit_time, chart, problem_name};
use crate::ui::{Tone, digits, toast};

#[component]
pub fn Trend(bucket: Bucket, audit: Scan<AuditReport>) -> impl IntoView {
    let (history, task) = (Fetched::new(move || bucket.client().audits()), Task::new());
    let record = move |_| {
        task.start(bucket.client().record_audit(task.watcher()), move |report| {
            audit.found.set(Some(Arc::new(report)));
            history.reload().run(());
            toast(Tone::Good, "Audit recorded");
        });
    };
    view! {
        <section aria-label="Trend">
            <header class="brief">
                <h2 class="grow">"Trend"</h2>
                <button
                    type="button"
                    disabled=move || task.is_running() || roles::lacks(Role::Write, bucket)
                    on:click=record
                >
                    "Record an audit"
                </button>
            </header>
            {task.status()}
            {history.show(cards)}
        </section>
    }
}

fn cards(history: &AuditHistory) -> AnyView {
    let course = match history.audits.len() {
        0 => {
            let advice = "Record an audit now and then, to see whether things get better or worse.";
            return view! { <p class="muted">{advice}</p> }.into_any();
        }
        1 => view! { <p class="idle">"The chart starts with the second recorded audit."</p> }
            .into_any(),
        _ => chart(&history.audits),
    };
    let mut findings: Vec<&Finding> = history.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.first_seen));
    let causes = (!findings.is_empty()).then(|| {
        let rows = findings.into_iter().map(row).collect_view();
        let list = view! { <ul class="appearances" tabindex="0">{rows}</ul> }.into_any();
        card(
            "When each cause first appeared",
            "The causes in the latest recorded audit, newest first.",
            list,
        )
    });
    let course = card("Audit by audit", "Each dot is a recorded audit.", course);
    view! { <div class="charts">{course}{causes}</div> }.into_any()
}

fn row(Finding { cause, count, message, first_seen }: &Finding) -> AnyView {
    let Cause { problem, schema, version, kind, field, keyword } = cause.clone();
    // The field of a reference is a path such as `authors[]` already.
    let is_pointer = matches!(problem, Problem::Invalid | Problem::Undeclared);
    let field = field.map(|field| if is_pointer { field_name(&field) } else { field });
    let name = field.or(version).or(kind).or(schema.clone()).unwrap_or_else(|| "(none)".into());
    let context: Vec<String> =
        [keyword.unwrap_or_else(|| problem_name(problem))].into_iter().chain(schema).collect();
    view! {
        <li title=message.clone()>
            <span class="grow"><code>{name}</code>" "<span class="muted">{context.join(" · ")}</span></span>
            <span>{digits(*count)}</span>
            <span class="byline">{first_seen.map_or_else(|| "not known".into_any(), audit_time)}</span>
        </li>
    }
    .into_any()
}
