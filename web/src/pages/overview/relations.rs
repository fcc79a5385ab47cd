//! A diagram of the references between schemas, with the number that are broken.

use docschema_core::audit::AuditReport;
use docschema_core::relations::{Far, Fault};
use docschema_web_model::analysis::ListReferences;
use docschema_web_model::route::{Page, Route, Tab};
use leptos::prelude::*;

use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::scan::Scan;
use crate::ui::diagram::diagram;

#[component]
pub fn Relations(bucket: Bucket, audit: Scan<AuditReport>) -> impl IntoView {
    let analysis = analyse(Some(bucket), || Some(ListReferences));
    move || {
        let references = analysis.answer.get().filter(|references| !references.is_empty())?;
        let report = audit.found.get().unwrap_or_default();
        let findings = report.findings();
        let faults = |schema: &str, field: &str| {
            let own = findings.iter().filter(|it| it.cause.schema.as_deref() == Some(schema));
            own.filter(|it| it.cause.field.as_deref() == Some(field)).cloned().collect()
        };
        let loaded = bucket.loaded();
        let href = |name: &str| match Far::of(name, loaded.catalog.history()) {
            None => bucket.schema_href(name, Tab::Edit),
            Some(Far { bucket, schema }) => {
                let page = schema.map_or(Page::Overview, |it| Page::Schema(it.into(), Tab::Edit));
                Route::Bucket(bucket.into(), page).href()
            }
        };
        let section = view! {
            <section aria-label="Relations">
                <h2>"Relations"</h2>
                {diagram(&references, &href, &faults)}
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
