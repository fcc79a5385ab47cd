//! The last look before publishing: the server's review, the diff, a migration and a message.

use std::sync::Arc;

use docschema_api::Published;
use docschema_core::evolution::{Decision, Review};
use docschema_web_model::edit::retitle;
use docschema_web_model::route::{Page, Tab};
use leptos::prelude::*;

use super::draft::Draft;
use crate::client::Publish;
use crate::navigation;
use crate::pages::migration::{Plan, Steps};
use crate::task::Task;
use crate::ui::controls::Switch;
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

    let message = RwSignal::new(String::new());
    move || {
        let Some(review) = review.get() else {
            let progress = move || task.problem.read().is_none().then(|| task.status());
            return (loading(task, Callback::new(move |()| check())), progress).into_any();
        };
        untrack(|| form(Publisher { draft, task, message, reviewing }, &review))
    }
}

#[derive(Clone, Copy)]
struct Publisher {
    draft: Draft,
    task: Task,
    message: RwSignal<String>,
    reviewing: RwSignal<bool>,
}

impl Publisher {
    fn publish(self, major: bool, plan: Option<Plan>) {
        let Self { draft, task, .. } = self;
        let (name, text, base) = (draft.name(), draft.buffer.text(), draft.base.get());
        let publish = Publish { name, text, base, major, message: self.message.get() };
        let (client, watch, migration) =
            (draft.bucket.client(), task.watcher(), plan.and_then(Plan::migration));
        let work = async move {
            let mut published = client.clone().publish(publish, watch).await?;
            let Some(migration) = migration else { return Ok(published) };
            match client.add_migration(migration).await {
                Ok(_) => plan.into_iter().for_each(Plan::forget),
                Err(problem) => {
                    published.warning =
                        Some(format!("its migration is not saved yet: {}", problem.detail))
                }
            }
            Ok(published)
        };
        task.start(work, move |published| self.finish(published, plan.is_some()));
    }

    fn finish(self, Published { version, warning, .. }: Published, has_migration: bool) {
        let Self { draft, task, .. } = self;
        let done = format!("Published {} {version}", draft.name());
        match warning {
            Some(warning) => toast(Tone::Caution, format!("{done}, but {warning}")),
            None => toast(Tone::Good, done),
        }
        draft.bucket.reload(task, move || {
            draft.discard();
            self.reviewing.set(false);
            if has_migration {
                navigation::go(&draft.bucket.route(Page::Schema(draft.name(), Tab::Migration)));
            }
        });
    }
}

fn form(publisher: Publisher, review: &Review) -> AnyView {
    let Publisher { draft, task, message, .. } = publisher;
    let (version, is_refused) = (review.version, review.decision == Decision::Refused);
    let is_unchanged = review.decision == Decision::Unchanged;
    let plan = review
        .current
        .filter(|current| current.major != version.major)
        .map(|current| Plan::new(draft.bucket, draft.name(), [current, version], None));
    let (major, migrating) = (RwSignal::new(false), RwSignal::new(false));
    let is_blocked = move || {
        let lacks_steps = plan.is_some_and(|plan| plan.migration().is_none());
        task.is_running() || is_unchanged || lacks_steps || (is_refused && !major.get())
    };
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        publisher.publish(major.get(), plan);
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
