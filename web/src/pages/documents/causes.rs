//! The causes that an audit finds for the chosen validity, each of which narrows the search.

use docschema_api::AuditRequest;
use docschema_core::audit::{AuditReport, Group};
use docschema_core::select::{Search, Status};
use docschema_web_model::route::Page;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::digits;
use crate::ui::report::field_name;

const MAX_CAUSES: usize = 20;

pub fn causes(bucket: Bucket, search: Memo<Search>, reading: Task) -> AnyView {
    use Status::{Dangling, Invalid, Undeclared, WrongKind};
    // The audit waits for the rows, which it would slow down.
    let scope = Memo::new(move |before: Option<&Option<(Status, Option<String>)>>| {
        let Search { status, schema, .. } = search.get();
        let status = status.filter(|it| matches!(it, Invalid | Undeclared | Dangling | WrongKind));
        let now = status.map(|status| (status, schema));
        now.clone().filter(|_| before == Some(&now) || !reading.is_running())
    });
    let listed = move |(status, schema): (Status, Option<String>)| {
        let audit = Scan::new(move |sample, watch| {
            let schemas = schema.iter().cloned().collect();
            bucket.client().audit(AuditRequest { schemas, sample, ..Default::default() }, watch)
        });
        let pill = move |(cause, documents): (Search, u64)| {
            let now = search.get();
            let is_current = (&now.field, &now.keyword) == (&cause.field, &cause.keyword);
            let name = cause_name(&cause);
            let place = cause.schema.clone().filter(|_| now.schema.is_none());
            let Search { schema, field, keyword, .. } = cause;
            let href = bucket.href(Page::found(Search { schema, field, keyword, ..now }));
            view! {
                <a class="button" href=href aria-current=is_current.then_some("true")>
                    {place.map(|schema| format!("{schema}: "))}
                    {name}
                    <span class="muted">{digits(documents)}</span>
                </a>
            }
        };
        let pills = move || match audit.found.get() {
            Some(report) => {
                searches(&report, status).into_iter().map(pill).collect_view().into_any()
            }
            None => audit.button("List the causes"),
        };
        view! { <nav class="pills causes" aria-label="Causes">{pills}</nav> }
    };
    (move || scope.get().map(listed)).into_any()
}

/// Such as `hired · format`.
pub fn cause_name(Search { status, field, keyword, .. }: &Search) -> Option<String> {
    let is_reference = status.and_then(Status::fault).is_some();
    let field = field.as_ref().map(|it| if is_reference { it.clone() } else { field_name(it) });
    let parts: Vec<String> = field.into_iter().chain(keyword.clone()).collect();
    (!parts.is_empty()).then(|| parts.join(" · "))
}

/// The commonest causes, each with its count.
fn searches(report: &AuditReport, status: Status) -> Vec<(Search, u64)> {
    let groups: &[Group] = match status {
        Status::Invalid => &report.failures,
        Status::Undeclared => &report.undeclared,
        _ => &[],
    };
    let groups = groups.iter().map(|group| (Search::of_group(status, group), group.count));
    let broken = report.relations.broken.iter().filter(|it| Some(it.fault) == status.fault());
    groups.chain(broken.map(|it| (Search::of_broken(it), it.count))).take(MAX_CAUSES).collect()
}
