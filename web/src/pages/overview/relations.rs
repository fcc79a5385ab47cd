//! A diagram of the references between schemas, with the number that are broken.

use docschema_core::audit::AuditReport;
use docschema_core::relations::{Broken, Fault};
use docschema_web_model::analysis::{ListReferences, Reference};
use docschema_web_model::diagram::{Diagram, SchemaBox, lay_out};
use docschema_web_model::route::Tab;
use leptos::prelude::*;

use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::scan::Scan;
use crate::ui::{Tone, badge, digits};

#[component]
pub fn Relations(bucket: Bucket, audit: Scan<AuditReport>) -> impl IntoView {
    let analysis = analyse(Some(bucket), || Some(ListReferences));
    move || {
        let references = analysis.answer.get().filter(|references| !references.is_empty())?;
        let report = audit.found.get().unwrap_or_default();
        let section = view! {
            <section aria-label="Relations">
                <h2>"Relations"</h2>
                <div class="card diagram" tabindex="0">{diagram(bucket, &references, &report)}</div>
            </section>
        };
        Some(section.into_any())
    }
}

pub fn fault_name(fault: Fault) -> &'static str {
    match fault {
        Fault::Dangling => "dangling",
        Fault::WrongKind => "wrong kind",
        Fault::Duplicate => "duplicate",
    }
}

fn diagram(bucket: Bucket, references: &[Reference], report: &AuditReport) -> AnyView {
    let Diagram { boxes, curves, width, height } = lay_out(references);
    let faults = |schema: &str, field: &str| -> Vec<&Broken> {
        report
            .relations
            .broken
            .iter()
            .filter(|it| it.schema == schema && it.path == field)
            .collect()
    };
    let pixels = |number: usize| format!("{number}px");
    let curve = |(path, Reference { schema, field, .. }): (String, &Reference)| {
        let class = (!faults(schema, field).is_empty()).then_some("bad");
        view! { <path d=path class=class marker-end="url(#arrow)" /> }
    };
    let schema = |SchemaBox { name, fields, x, y }| {
        let row = |field: String| {
            let own = references.iter().filter(|it| it.schema == name && it.field == field);
            let targets: Vec<&str> = own.map(|it| &*it.target).collect();
            let counts = faults(&name, &field).into_iter().map(|broken| {
                badge(Tone::Bad, format!("{} {}", digits(broken.count), fault_name(broken.fault)))
            });
            view! {
                <li>
                    <code title=field.clone()>{field.clone()}</code>
                    <span class="unseen">" refers to " {targets.join(" or ")}</span>
                    {counts.collect_view()}
                </li>
            }
        };
        view! {
            <div class="schema" style:left=pixels(x) style:top=pixels(y)>
                <a href=bucket.schema_href(&name, Tab::Edit) title=name.clone()>{name.clone()}</a>
                <ul>{fields.into_iter().map(row).collect_view()}</ul>
            </div>
        }
        .into_any()
    };
    view! {
        <div style:width=pixels(width) style:height=pixels(height)>
            <svg width=width height=height aria-hidden="true">
                <marker id="arrow" refX="6" refY="3" markerWidth="7" markerHeight="6" orient="auto">
                    <path d="M1 0 6 3 1 6z" />
                </marker>
                {curves.into_iter().zip(references).map(curve).collect_view()}
            </svg>
            {boxes.into_iter().map(schema).collect_view()}
        </div>
    }
    .into_any()
}
