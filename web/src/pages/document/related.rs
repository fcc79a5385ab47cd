//! The documents that a stored one refers to, and those that refer to it.

use docschema_api::{BucketRelations, JoinChild, JoinPage};
use docschema_core::relations::{JoinSummary, Pattern};
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::task::Task;
use crate::ui::{Tone, badge, count, waiting};

const MAX_LISTED: usize = 12;

#[component]
pub fn Related(bucket: Bucket, schema: String, key: String) -> impl IntoView {
    let (relations, task) = (RwSignal::new(None::<BucketRelations>), Task::new());
    task.start(bucket.client().relations(), move |found| relations.set(Some(found)));
    move || {
        let BucketRelations { mut joins, indexes } = relations.get()?;
        joins.retain(|join| join.from == schema && join.pattern != Pattern::Embedded);
        let groups = joins.into_iter().map(|join| {
            // Finding referrers without an index reads the whole bucket.
            let is_quick = indexes.iter().all(|it| it.reference != join.via || it.installed);
            group(bucket, key.clone(), join, is_quick)
        });
        let groups: Vec<AnyView> = groups.collect();
        (!groups.is_empty()).then(|| {
            view! {
                <section class="related" aria-label="Related">
                    <h3>"Related"</h3>
                    {groups}
                </section>
            }
        })
    }
}

fn group(bucket: Bucket, key: String, join: JoinSummary, open: bool) -> AnyView {
    let (page, task) = (RwSignal::new(None::<JoinPage>), Task::new());
    let label = view! { {join.to.clone()} " by " <code>{join.via.clone()}</code> };
    let load = move |_| {
        if page.read().is_none() && !task.is_running() {
            let joined = bucket.client().join(join.clone(), key.clone());
            task.start(joined, move |found| page.set(Some(found)));
        }
    };
    let content = move || match &*page.read() {
        Some(page) => children(bucket, page),
        None => task.is_running().then(|| waiting("Looking…")).into_any(),
    };
    view! {
        <details open=open on:toggle=load>
            <summary>{label}</summary>
            {task.status()}
            {content}
        </details>
    }
    .into_any()
}

fn children(bucket: Bucket, page: &JoinPage) -> AnyView {
    let all: Vec<&JoinChild> = page.groups.iter().flatten().flat_map(|it| &it.children).collect();
    let link = |child: &&JoinChild| {
        let key = child.key.clone().unwrap_or_default();
        match child.document {
            Some(_) => bucket.document_link(key),
            None => badge(Tone::Bad, format!("{key} is missing")),
        }
    };
    let at_least = if page.next.is_some() { "at least " } else { "" };
    let rest = match all.len() {
        0 => Some("None".to_owned()),
        1..=MAX_LISTED => None,
        found => Some(format!("and {at_least}{}", count((found - MAX_LISTED) as u64, "other"))),
    };
    view! { <p class="keys">{all.iter().take(MAX_LISTED).map(link).collect_view()}{rest}</p> }
        .into_any()
}
