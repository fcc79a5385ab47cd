//! How many documents each major version of a schema has.

use std::collections::BTreeMap;

use docschema_core::audit::{AuditReport, Group};
use docschema_core::version::Version;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::ui::chart::{Bar, bars};
use crate::ui::{Tone, badge, count};

/// `report` is an audit of that schema alone.
pub fn documents_by_major(bucket: Bucket, name: &str, report: &AuditReport) -> AnyView {
    let loaded = bucket.loaded();
    let mut spans: BTreeMap<u64, [Version; 2]> = BTreeMap::new();
    for version in loaded.catalog.history().releases(name).map(|it| it.version) {
        spans.entry(version.major).or_insert([version; 2])[1] = version;
    }
    let current = bucket.current(name).map(|it| it.version.major);
    let bar = |(major, [first, last]): (u64, [Version; 2])| {
        let uses = || report.versions.iter().filter(|it| it.version.major == major);
        let state = match loaded.catalog.is_retired(name, last) {
            true => badge(Tone::Plain, "retired"),
            false if current == Some(major) => badge(Tone::Good, "current"),
            false => badge(Tone::Caution, "still accepted"),
        };
        let span = if first == last { first.to_string() } else { format!("{first} to {last}") };
        let label = view! {
            {format!("Version {major} ")}{state}" "<span class="muted">{span}</span>
        };
        Bar::of_validity(label, uses().map(|it| it.valid).sum(), uses().map(|it| it.invalid).sum())
    };
    let remarks = |groups: &[Group], remark: &str| {
        let number: u64 = groups.iter().map(|group| group.count).sum();
        let text = format!("{remark}: {}.", count(number, "document"));
        (number > 0).then(|| view! { <p class="muted">{text}</p> })
    };
    view! {
        <div class="card chart majors">
            {bars(spans.into_iter().map(bar))}
            {remarks(&report.ambiguous, "Fitting several versions, and counted under the newest")}
            {remarks(&report.unknown_versions, "Naming a version that this bucket lacks")}
        </div>
    }
    .into_any()
}
