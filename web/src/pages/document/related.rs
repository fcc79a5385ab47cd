//! The documents that a stored one refers to, and those that refer to it.

use docschema_api::{BucketRelations, JoinChild, JoinPage};
use docschema_core::relations::{JoinSummary, Pattern};
use docschema_web_model::route::{Page, Route};
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::task::Task;
use crate::ui::{Tone, badge, count, waiting};

const FIRST_LISTED: usize = 12;

#[component]
pub fn Related(
    bucket: Bucket,
    schema: String,
    key: String,
    /// Shows only the documents that refer to it, and looks for them at once.
    #[prop(optional)]
    referrers: bool,
) -> impl IntoView {
    let (relations, task) = (RwSignal::new(None::<BucketRelations>), Task::new());
    task.start(bucket.client().relations(), move |found| relations.set(Some(found)));
    move || {
        let BucketRelations { mut joins, indexes, .. } = relations.get()?;
        joins.retain(|join| join.from == schema && join.pattern != Pattern::Embedded);
        let is_inward = |join: &JoinSummary| {
            let schema = join.to.rsplit('/').next().unwrap_or_default();
            join.pattern == Pattern::Relationship || join.via.starts_with(&format!("{schema}."))
        };
        joins.retain(|join| !referrers || is_inward(join));
        let groups = joins.into_iter().map(|join| {
            // Finding referrers without an index reads the whole bucket.
            let is_quick = indexes.iter().all(|it| it.reference != join.via || it.installed);
            group(bucket, key.clone(), join, is_quick || referrers)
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
    let (found, task) = (RwSignal::new(None::<Vec<JoinChild>>), Task::new());
    let (next, is_whole) = (RwSignal::new(None::<String>), RwSignal::new(false));
    let elsewhere = RwSignal::new(None::<String>);
    let label = view! { {join.to.clone()} " by " <code>{join.via.clone()}</code> };
    let load = Callback::new(move |()| {
        if !task.is_running() && (found.read().is_none() || next.read().is_some()) {
            let page = bucket.client().join(join.clone(), key.clone(), next.get());
            task.start(page, move |JoinPage { groups, next: after, bucket: other, .. }| {
                elsewhere.set(other);
                let children = groups.into_iter().flatten().flat_map(|group| group.children);
                found.update(|found| found.get_or_insert_default().extend(children));
                next.set(after);
            });
        }
    });
    let more = move |_| {
        if is_whole.get() {
            load.run(());
        }
        is_whole.set(true);
    };
    let content = move || match &*found.read() {
        None => task.is_running().then(|| waiting("Looking…")).into_any(),
        Some(all) => {
            let shown = if is_whole.get() { all.len() } else { FIRST_LISTED };
            let is_cut = next.read().is_some();
            let total = count(all.len() as u64, "document");
            view! {
                <p class="keys">
                    <span>{if is_cut { format!("At least {total}") } else { total }}</span>
                    {all.iter().take(shown).map(|child| link(bucket, elsewhere.get(), child)).collect_view()}
                    <button type="button" class="link" hidden={shown >= all.len() && !is_cut} on:click=more>
                        {if is_cut { "Show more" } else { "Show all" }}
                    </button>
                </p>
            }
.into_any()
        }
    };
    let unfolded = move |_| {
        if found.read().is_none() {
            load.run(());
        }
    };
    view! {
        <details open=open on:toggle=unfolded>
            <summary>{label}</summary>
            {task.status()}
            {content}
        </details>
    }
    .into_any()
}

/// `elsewhere` is the bucket that the child is in, if that is another.
fn link(bucket: Bucket, elsewhere: Option<String>, child: &JoinChild) -> AnyView {
    let key = child.key.clone().unwrap_or_default();
    match (&child.document, elsewhere) {
        (Some(_), None) => bucket.document_link(key),
        (Some(_), Some(other)) => {
            let href = Route::Bucket(other, Page::Document(key.clone())).href();
            view! { <a href=href>{key}</a> }.into_any()
        }
        (None, _) => badge(Tone::Bad, format!("{key} is missing")),
    }
}
