//! Where a rollout stands: the documents on each major version, and the stages that are left.

use docschema_api::{AuditRequest, Migrated, Rewritten};
use docschema_core::audit::AuditReport;
use leptos::prelude::*;

use super::Major;
use super::run::{Runs, figures};
use super::versions::documents_by_major;
use crate::roles::{self, Role};
use crate::scan::Scan;
use crate::ui::{Tone, badge, count, icon, notice};

#[derive(Clone, Copy)]
pub struct Rollout {
    runs: Runs,
    audit: Scan<AuditReport>,
    /// Dry runs of the migration, and of rolling it back.
    trial: Scan<Migrated>,
    way_back: Scan<Rewritten>,
    /// The major versions that are accepted, oldest first.
    accepted: Memo<Vec<u64>>,
    is_unsaved: Memo<bool>,
}

impl Rollout {
    pub fn new(runs: Runs) -> Self {
        let Runs { bucket, name, changed, .. } = runs;
        let audit = Scan::new(move |_, watch| {
            changed.track();
            let request = AuditRequest { schemas: vec![name.get_value()], ..Default::default() };
            bucket.client().audit(request, watch)
        });
        let trial = Scan::new(move |_, watch| {
            changed.track();
            bucket.client().migrate(runs.forward(false), watch)
        });
        let way_back = Scan::new(move |_, watch| {
            changed.track();
            let has_steps = runs.open_majors().into_iter().any(Major::has_saved_steps);
            let undo = bucket.client().undo_migration(runs.request(false), watch);
            async move { Ok(if has_steps { undo.await?.documents } else { Rewritten::default() }) }
        });
        let accepted = Memo::new(move |_| {
            bucket.loaded().catalog.open(&name.read_value()).map(|it| it.version.major).collect()
        });
        let is_unsaved = Memo::new(move |_| runs.open_majors().into_iter().any(Major::is_unsaved));
        Self { runs, audit, trial, way_back, accepted, is_unsaved }
    }

    pub fn view(self) -> AnyView {
        let Runs { bucket, name, task, from, .. } = self.runs;
        let is_undecided = move || {
            self.found().undecided > 0
                || self.way_back.found.get().is_some_and(|it| it.undecided > 0)
        };
        let unsaved = move || {
            let advice =
                "These figures are for the saved steps. Save the steps to migrate with them.";
            let title = "The steps below are not saved";
            self.is_unsaved.get().then(|| notice(Tone::Caution, title, advice))
        };
        view! {
            <section aria-label="Versions">
                <header class="brief">
                    <h2 class="grow">"Documents on each major version"</h2>
                    {self.audit.button("Count")}
                </header>
                {self.audit.show(move |report| documents_by_major(bucket, &name.read_value(), report))}
            </section>
            <section aria-label="Rollout">
                {move || self.state()}
                {roles::explain(Role::Publish, bucket)}
                <ol class="card stages">
                    {move || self.oldest().map(|_| self.steps_stage())}
                    {self.migration_stage()}
                    {move || self.oldest().map(|major| self.retirement_stage(major))}
                    {self.rollback()}
                </ol>
                {task.status()}
                {move || self.runs.leftovers()}
                {unsaved}
                <Show when=move || is_undecided() || from.read().is_some()>{self.runs.question()}</Show>
                {self.trial.show(move |migrated| figures(bucket, migrated))}
            </section>
        }
        .into_any()
    }

    fn found(self) -> Rewritten {
        self.trial.found.get().map(|found| found.documents.clone()).unwrap_or_default()
    }

    /// The documents that keep a version from being retired, once they are counted.
    fn left(self) -> Option<u64> {
        self.trial.found.get().map(|it| it.documents.changed + it.documents.failed)
    }

    fn current(self) -> u64 {
        self.accepted.read().last().copied().unwrap_or_default()
    }

    /// The next version to retire, while the rollout is open.
    fn oldest(self) -> Option<u64> {
        self.accepted.get().first().copied().filter(|major| *major != self.current())
    }

    fn is_held(self) -> bool {
        self.runs.task.is_running() || roles::lacks(Role::Publish, self.runs.bucket)
    }

    fn state(self) -> AnyView {
        let (loaded, current) = (self.runs.bucket.loaded(), self.current());
        let has_ended =
            loaded.catalog.settings().retired.contains_key(&*self.runs.name.read_value());
        let (state, meaning) = match self.oldest() {
            Some(_) => (
                badge(Tone::Caution, "open"),
                "Old and new documents are both accepted, so your old and new programs can run side by side.",
            ),
            None if has_ended => {
                (badge(Tone::Good, "ended"), "Only the current major version is accepted.")
            }
            None => (
                badge(Tone::Plain, "none"),
                "Publishing a breaking change as a major version opens a rollout.",
            ),
        };
        let title = match self.oldest().is_some() || has_ended {
            true => format!("Rollout to version {current}"),
            false => "Rollout".to_owned(),
        };
        view! { <header><h2>{title}</h2>{state}</header><p class="muted">{meaning}</p> }.into_any()
    }

    fn steps_stage(self) -> AnyView {
        let is_done = move || {
            !self.is_unsaved.get() && self.runs.open_majors().into_iter().all(Major::is_decided)
        };
        let text = move || match is_done() {
            true => "The steps below are saved.",
            false => "Check the steps below, and save them.",
        };
        stage(Signal::derive(is_done), "Say how a document changes", text.into_any(), ().into_any())
    }

    fn migration_stage(self) -> AnyView {
        let text = move || match self.left() {
            None => "A dry run counts the documents that are left, and changes none.".to_owned(),
            Some(0) => "No document is left to migrate.".to_owned(),
            Some(left) => {
                format!("{} left. You can migrate as often as you like.", count(left, "document"))
            }
        };
        let has_old_tags = move || {
            let is_old = |report: &AuditReport| {
                report.versions.iter().any(|it| it.version.major < self.current())
            };
            self.left() == Some(0) && self.audit.found.get().is_some_and(|it| is_old(&it))
        };
        let retag = self.runs.retag;
        let text = view! {
            {text}
            <label class="inline" hidden=move || !(retag.get() || has_old_tags())>
                <input type="checkbox" bind:checked=retag />
                "Also update the version tag of documents that need no other change"
            </label>
        };
        let is_blocked = move || {
            let Rewritten { changed, undecided, .. } = self.found();
            self.is_held() || self.is_unsaved.get() || changed == 0 || undecided > 0
        };
        let actions = view! {
            {self.trial.button("Dry run")}
            <button type="button" class="primary" disabled=is_blocked on:click=move |_| self.runs.migrate()>
                {move || format!("Migrate {}", count(self.found().changed, "document"))}
            </button>
        };
        let is_done = Signal::derive(move || self.left() == Some(0));
        stage(is_done, "Migrate the documents", text.into_any(), actions.into_any())
    }

    fn retirement_stage(self, major: u64) -> AnyView {
        // With three major versions open, what is left may all be of the second. The server knows.
        let is_early =
            move || self.accepted.read().len() == 2 && self.left().is_some_and(|it| it > 0);
        let text = move || match is_early() {
            true => "This waits until no document is left to migrate.",
            false => "Do this once the old program has stopped. It cannot be undone.",
        };
        let action = view! {
            <button
                type="button"
                disabled=move || self.is_held() || is_early()
                on:click=move |_| self.runs.retire(major)
            >
                {format!("Retire version {major}")}
            </button>
        };
        stage(false.into(), "Stop accepting the old version", text.into_any(), action.into_any())
    }

    fn rollback(self) -> AnyView {
        let counted = move || self.way_back.found.get().map(|it| (it.changed, it.failed));
        let text = move || match counted() {
            None => "Takes the documents back to the version before.".to_owned(),
            Some((able, 0)) => {
                format!("{} can go back to the version before.", count(able, "document"))
            }
            Some((able, unable)) => format!(
                "{} can go back to the version before, and {} cannot.",
                count(able, "document"),
                count(unable, "other")
            ),
        };
        view! {
            <li class="aside" hidden=move || self.way_back.is_awaited() || counted() == Some((0, 0))>
                <span class="sign">{icon("undo")}</span>
                <div class="grow"><h3>"Or go back"</h3><div class="muted">{text}</div></div>
                <button type="button" disabled=move || self.is_held() on:click=move |_| self.runs.roll_back()>
                    "Roll back"
                </button>
            </li>
        }
        .into_any()
    }
}

fn stage(is_done: Signal<bool>, title: &'static str, text: AnyView, actions: AnyView) -> AnyView {
    let done = move || {
        is_done
            .get()
            .then(|| view! { {Tone::Good.icon()}<span class="visually-hidden">"Done"</span> })
    };
    view! {
        <li class:good=is_done>
            <span class="sign">{done}</span>
            <div class="grow"><h3>{title}</h3><div class="muted">{text}</div></div>
            {actions}
        </li>
    }
    .into_any()
}
