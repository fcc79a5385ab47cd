//! The last look before publishing: the server's review, the diff and a message.

use std::sync::Arc;

use docschema_api::Published;
use docschema_core::evolution::{Decision, Review};
use docschema_web_model::edit::retitle;
use leptos::prelude::*;

use super::draft::Draft;
use crate::client::Publish;
use crate::task::Task;
use crate::ui::outcome::{impacts, outcome};
use crate::ui::text::diff;
use crate::ui::{Tone, loading, report, toast};

#[component]
pub fn Publishing(draft: Draft, reviewing: RwSignal<bool>) -> impl IntoView {
    let (bucket, task) = (draft.bucket, Task::new());
    let review = RwSignal::new(None::<Arc<Review>>);
    let check = move || {
        review.set(None);
        bucket.reload(task, move || {
            let check = bucket.client().check(draft.name(), draft.buffer.text(), task.watcher());
            task.start(check, move |found| review.set(Some(found.into())));
        });
    };
    check();
    // The bucket may have changed between the review and the publish.
    Effect::new(move |_| match task.problem.get().map(|problem| *problem) {
        Some(problem) if problem.status == 409 => untrack(check),
        Some(problem) if problem.report.is_some() => review.set(problem.report.map(Arc::from)),
        _ => {}
    });

    let (message, major) = (RwSignal::new(String::new()), RwSignal::new(false));
    let decision = move || review.get().map(|review| review.decision);
    let is_refused = move || decision() == Some(Decision::Refused);
    let is_blocked = move || {
        task.is_running()
            || decision() == Some(Decision::Unchanged)
            || (is_refused() && !major.get())
    };
    let published = move |Published { version, warning, .. }| {
        match warning {
            Some(warning) => {
                toast(Tone::Caution, format!("Published {} {version}, but {warning}", draft.name()))
            }
            None => toast(Tone::Good, format!("Published {} {version}", draft.name())),
        }
        bucket.reload(task, move || {
            draft.discard();
            reviewing.set(false);
        });
    };
    let publish = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let (name, text, base) = (draft.name(), draft.buffer.text(), draft.base.get());
        let publish = Publish {
            name,
            text,
            base,
            major: is_refused() && major.get(),
            message: message.get(),
        };
        task.start(bucket.client().publish(publish, task.watcher()), published);
    };
    move || {
        let Some(review) = review.get() else {
            let progress = move || task.problem.read().is_none().then(|| task.status());
            return (loading(task, check), progress).into_any();
        };
        let version = review.version;
        view! {
            {untrack(|| summary(draft, &review))}
            <form class="stack" on:submit=publish>
                {task.status()}
                <Show when=is_refused>
                    <label class="consent">
                        <input type="checkbox" bind:checked=major />
                        <span>
                            <strong>{format!("Publish it anyway, as major version {version}.")}</strong>
                            " Stored documents keep the versions they name, and programs must opt in to the new one."
                        </span>
                    </label>
                </Show>
                <footer>
                    <input class="grow" aria-label="Message" placeholder="Why this change? It is kept in the history." bind:value=message />
                    <button class="primary" class:danger=is_refused disabled=is_blocked>{format!("Publish {version}")}</button>
                </footer>
            </form>
        }
        .into_any()
    }
}

fn summary(draft: Draft, review: &Review) -> AnyView {
    let (old, caption) = match review.current {
        Some(current) => (draft.text_of(Some(current)), format!("{current} (current)")),
        None => (String::new(), "Nothing yet".to_owned()),
    };
    // Shown as it will be stored, so that a difference in layout alone is none.
    let titled = retitle(&draft.buffer.text(), &review.version.title(&review.name));
    let new = serde_json::from_str(&titled)
        .map_or(titled, |schema: serde_json::Value| format!("{schema:#}"));
    view! {
        <div class="review">
            <div class="scroll" tabindex="0">
                {outcome(review, true)}
                {impacts(draft.bucket, review)}
                {report::changes(&review.report.changes, None)}
            </div>
            {diff([caption, format!("{} (your draft)", review.version)], old, new)}
        </div>
    }
    .into_any()
}
