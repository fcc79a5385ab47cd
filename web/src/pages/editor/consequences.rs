//! The live panel: what publishing the draft as it stands would do.

use std::sync::Arc;

use docschema_core::compat::Place;
use docschema_core::evolution::{Decision, Review};
use docschema_web_model::outline::row_of_change;
use leptos::prelude::*;

use super::draft::Draft;
use crate::task::Task;
use crate::ui::controls::download_button;
use crate::ui::outcome::{MAX_EXAMPLES, impacts, outcome};
use crate::ui::{Tone, icon, notice, report};

#[component]
pub fn Consequences(draft: Draft, reviewing: RwSignal<bool>) -> impl IntoView {
    // The server's review of the present text, which has seen the stored documents.
    let (scanned, scanning) = (RwSignal::new(None::<Arc<Review>>), Task::new());
    Effect::new(move |_| {
        drop((draft.buffer.text(), draft.base.get()));
        scanning.abandon();
        scanned.maybe_update(|scanned| scanned.take().is_some());
    });
    let scan = move |_| {
        if !scanning.is_running() {
            let check = draft.bucket.client().check(
                draft.name(),
                draft.buffer.text(),
                false,
                scanning.watcher(),
            );
            scanning.start(check, move |review| scanned.set(Some(review.into())));
        }
    };
    let label =
        move || if scanning.is_running() { "Checking…" } else { "Check stored documents" };
    let stored = move || match scanned.get() {
        Some(review) => (impacts(draft.bucket, &review), affected_list(draft, &review)).into_any(),
        None => view! { <button type="button" on:click=scan>{icon("search")}{label}</button> }
            .into_any(),
    };
    let locate = Callback::new(move |(place, path): (Place, String)| {
        let (parsed, at) =
            (draft.parsed(), if place.document.is_some() { "" } else { &place.pointer });
        row_of_change(&parsed.rows, at, &path).inspect(|row| draft.select(&row.pointer));
    });
    let shown = move |review: &Review| {
        let lint = report::lint(&review.report.lint, Some(locate));
        if review.decision == Decision::Unchanged {
            return (outcome(review, false), lint).into_any();
        }
        let local = Arc::new(review.clone());
        let compared = review.current.map(|_| {
            (
                report::changes(&review.report.changes, Some(locate)),
                report::witnesses(&review.report),
            )
        });
        view! {
            {move || outcome(&scanned.get().unwrap_or_else(|| local.clone()), false)}
            {review.current.map(|_| report::answers(&review.report))}
            <section class="stack" aria-label="Stored documents">
                {stored}
                {scanning.status()}
            </section>
            {compared}
            {lint}
        }
        .into_any()
    };
    let content = move || {
        let Some(current) = draft.current().filter(|_| draft.is_behind() && draft.is_json()) else {
            return report::analysed(draft.analysis, shown);
        };
        let title = format!("{current} was published meanwhile");
        view! {
            {notice(Tone::Caution, &title, "Merge it into your draft, so that neither change is lost.")}
            <button type="button" on:click=move |_| reviewing.set(true)>
                {icon("merge")}
                "Merge"
            </button>
        }
        .into_any()
    };
    view! {
        <section
            class="pane consequences"
            aria-label="Consequences"
            aria-busy=move || draft.analysis.pending.get().to_string()
        >
            <header><h2>"If you publish"</h2>{icon("spinner")}</header>
            <div class="scroll" tabindex="0">{content}</div>
        </section>
    }
}

/// Offers all the affected documents, when the examples are only some of them.
fn affected_list(draft: Draft, review: &Review) -> Option<AnyView> {
    review.impact.as_ref().filter(|impact| impact.affected > MAX_EXAMPLES as u64)?;
    let fetch = move || draft.bucket.client().affected(draft.name(), draft.buffer.text());
    Some(download_button(format!("{}.affected.csv", draft.name()), fetch))
}
