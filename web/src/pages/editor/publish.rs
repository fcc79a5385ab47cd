//! The last look before publishing: the server's review, the diff, a migration and a message.

use std::sync::Arc;

use docschema_core::evolution::{Decision, Impact, Renamed, Review};
use docschema_core::json::pointer;
use docschema_web_model::edit::{Edit, retitle};

use leptos::prelude::*;

use super::draft::Draft;
use super::sending::Sending;
use crate::pages::migration::{Plan, Steps};
use crate::roles::{self, Role};
use crate::task::Task;
use crate::ui::controls::Switch;
use crate::ui::outcome::{impacts, outcome};
use crate::ui::report::field_name;
use crate::ui::text::diff;
use crate::ui::{Tone, loading, notice, report};

#[component]
pub fn Publishing(sending: Sending) -> impl IntoView {
    let (draft, task) = (sending.draft, Task::new());
    let bucket = draft.bucket;
    let review = RwSignal::new(None::<Arc<Review>>);
    // Whether a major version was asked for, although a minor one would pass.
    let chosen = RwSignal::new(false);
    let check = move || {
        review.set(None);
        bucket.reload(task, move || {
            let (text, major) = (draft.buffer.text(), chosen.get());
            let check = bucket.client().check(draft.name(), text, major, task.watcher());
            task.start(check, move |found| review.set(Some(found.into())));
        });
    };
    check();
    if !untrack(|| sending.task.is_running()) {
        sending.task.abandon();
    }
    // The bucket may have changed between the review and the publish.
    Effect::new(move |_| match sending.task.problem.get().map(|problem| *problem) {
        Some(problem) if problem.status == 409 => untrack(check),
        Some(problem) if problem.report.is_some() => review.set(problem.report.map(Arc::from)),
        _ => {}
    });

    let again = Callback::new(move |()| check());
    move || {
        let Some(review) = review.get() else {
            let progress = move || task.problem.read().is_none().then(|| task.status());
            return (loading(task, again), progress).into_any();
        };
        untrack(|| form(sending, &review, chosen, again))
    }
}

fn form(sending: Sending, review: &Review, chosen: RwSignal<bool>, again: Callback<()>) -> AnyView {
    let Sending { draft, task, .. } = sending;
    let message = draft.message;
    let (version, is_refused) = (review.version, review.decision == Decision::Refused);
    let is_unchanged = review.decision == Decision::Unchanged;
    let plan = review.current.filter(|current| current.major != version.major).map(|current| {
        let renames = Some(draft.origin.get().renames);
        Plan::new(draft.bucket, draft.name(), [current, version], draft.planned, renames)
    });
    let (major, migrating) = (RwSignal::new(chosen.get()), RwSignal::new(chosen.get()));
    let is_blocked = move || {
        let lacks_steps = plan.is_some_and(|plan| plan.migration().is_none());
        roles::lacks(Role::Publish, draft.bucket)
            || task.is_running()
            || is_unchanged
            || lacks_steps
            || (is_refused && !major.get())
    };
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        sending.publish(major.get(), plan.and_then(Plan::migration));
    };
    let consent = move |event| {
        major.set(event_target_checked(&event));
        migrating.set(major.get() && plan.is_some());
    };
    let steps = plan.map(|plan| {
        let schema = Arc::new(draft.parsed().root.clone());
        let is_hidden = move || !migrating.get();
        view! { <div class="scroll card padded" hidden=is_hidden><Steps plan schema /></div> }
    });
    view! {
        <div class="review">
            <div class="scroll" tabindex="0">
                {outcome(review, true)}
                {impacts(draft.bucket, review)}
                {drop_values(draft, review, again)}
                {(plan.is_none() && !is_unchanged).then(|| offer_migration(draft, review, chosen, again))}
                {report::changes(&review.report.changes, None)}
            </div>
            <div class="stack">
                {plan.map(|_| view! { <Switch labels=["Schema", "Migration"] second=migrating /> })}
                <div class="stack" hidden=migrating>{difference(draft, review)}</div>
                {steps}
            </div>
        </div>
        <form class="stack" on:submit=submit>
            {task.status()}
            {roles::explain(Role::Publish, draft.bucket)}
            <label class="consent caution" hidden=!is_refused>
                <input type="checkbox" on:change=consent />
                <span>
                    <strong>{format!("Publish it as major version {version}.")}</strong>
                    " Stored documents keep the versions they name until you migrate them."
                </span>
            </label>
            <footer>
                <input
                    class="grow"
                    aria-label="Message"
                    bind:value=message
                    placeholder="Why this change? It is kept in the history."
                />
                <button class="primary" class:danger=is_refused disabled=is_blocked>
                    {format!("Publish {version}")}
                </button>
            </footer>
        </form>
    }
    .into_any()
}

/// The other way out when a field seems renamed: to say that its values are not wanted.
fn drop_values(draft: Draft, review: &Review, again: Callback<()>) -> AnyView {
    let button = |Renamed { path, .. }: &Renamed| {
        let change = review.report.changes.iter().find(|it| it.path == *path && it.to.is_some())?;
        let object = change.dropped_in.clone().filter(|place| place.document.is_none())?.pointer;
        let edit = Edit::DropValues(pointer::segments(path).last()?.into_owned());
        let drop = move |_| {
            if draft.edit_at(&object, &edit) {
                again.run(());
            }
        };
        let label = format!("Give up the values of {}", field_name(path));
        Some(view! { <button type="button" class="link" on:click=drop>{label}</button> })
    };
    review.impact.iter().flat_map(Impact::held).filter_map(button).collect_view().into_any()
}

/// Only the tree can know of a rename that the two schemas do not show.
fn offer_migration(
    draft: Draft,
    review: &Review,
    chosen: RwSignal<bool>,
    again: Callback<()>,
) -> Option<AnyView> {
    let renames = draft.origin.get().renames;
    let mut moved = renames.moved(&draft.parsed().root);
    // Of these, the check has found that no document holds them.
    moved.retain(|path| review.impact.iter().flat_map(|it| &it.renamed).all(|it| it.path != *path));
    let fields: Vec<_> = moved.into_iter().map(|path| format!("`{}`", field_name(path))).collect();
    let detail = format!("Without a migration, stored values stay under {}.", fields.join(", "));
    let choose = move |_| {
        chosen.set(true);
        again.run(());
    };
    let offer = view! {
        {notice(Tone::Caution, "You renamed or moved fields", &detail)}
        <button type="button" on:click=choose>"Make it a major version, with a migration"</button>
    };
    (!fields.is_empty()).then(|| offer.into_any())
}

fn difference(draft: Draft, review: &Review) -> AnyView {
    let (old, caption) = match review.current {
        Some(current) => (draft.text_of(Some(current)), format!("{current} (current)")),
        None => (String::new(), "Nothing yet".to_owned()),
    };
    // Shown as it will be stored, so that a difference in layout alone is none.
    let titled = retitle(&draft.buffer.text(), &review.version.title(&review.name));
    let new = serde_json::from_str(&titled)
        .map_or(titled, |schema: serde_json::Value| format!("{schema:#}"));
    diff([caption, format!("{} (your draft)", review.version)], old, new)
}
