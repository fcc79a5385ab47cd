//! A dry run, and the buttons that make it real, take it back, or end the rollout.

use docschema_api::{MigrateRequest, Migrated, RetireRequest, Rewritten};
use leptos::prelude::*;

use super::Major;
use crate::bucket::Bucket;
use crate::roles::{self, Role};
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::chart::tile;
use crate::ui::controls::{Menu, options};
use crate::ui::outcome::not_rewritten;
use crate::ui::{Tone, confirm, count, digits, notice, toast};

#[derive(Clone, Copy)]
struct Runs {
    bucket: Bucket,
    name: StoredValue<String>,
    majors: StoredValue<Vec<Major>>,
    /// The version of the documents whose version cannot be told, once the user has said.
    from: RwSignal<Option<String>>,
    task: Task,
    /// Notified when the documents or the steps have changed.
    changed: Trigger,
    /// What the last run did, and its verb.
    last: RwSignal<Option<(&'static str, Rewritten)>>,
}

#[component]
pub fn Run(bucket: Bucket, name: String, majors: Vec<Major>, changed: Trigger) -> impl IntoView {
    let (name, majors, (from, last)) =
        (StoredValue::new(name), StoredValue::new(majors), Default::default());
    let task = Task::for_rewriting(move || changed.notify());
    let runs = Runs { bucket, name, majors, from, task, changed, last };
    let trial = Scan::new(move |_, watch| {
        changed.track();
        bucket.client().migrate(runs.request(false), watch)
    });
    let way_back = Scan::new(move |_, watch| {
        changed.track();
        let has_steps = runs.open_majors().into_iter().any(Major::has_saved_steps);
        let undo = bucket.client().undo_migration(runs.request(false), watch);
        async move { Ok(if has_steps { undo.await?.documents } else { Rewritten::default() }) }
    });
    let is_unsaved = Memo::new(move |_| runs.open_majors().into_iter().any(Major::is_unsaved));
    let found = move || trial.found.get().map(|found| found.documents.clone()).unwrap_or_default();
    let is_undecided =
        move || found().undecided > 0 || way_back.found.get().is_some_and(|it| it.undecided > 0);
    let is_held = move || task.is_running() || roles::lacks(Role::Publish, bucket);
    let oldest = Memo::new(move |_| {
        let (loaded, name) = (bucket.loaded(), name.get_value());
        let open: Vec<_> = loaded.catalog.open(&name).map(|it| it.version.major).collect();
        open.first().copied().filter(|_| open.len() > 1)
    });
    let advice = "These figures are for the saved steps. Save the steps to migrate with them.";
    view! {
        <section aria-label="Stored documents">
            <header>
                <h2 class="grow">"Stored documents"</h2>
                {trial.button("Dry run")}
                <button
                    type="button"
                    hidden=move || way_back.is_awaited() || way_back.found.get().is_some_and(|it| it.changed + it.failed == 0)
                    disabled=is_held
                    on:click=move |_| runs.roll_back()
                >
                    "Roll back"
                </button>
                <button
                    type="button"
                    hidden=move || oldest.read().is_none()
                    disabled=move || { is_held() || found().changed + found().failed > 0 }
                    on:click=move |_| oldest.get().into_iter().for_each(|major| runs.retire(major))
                >
                    {move || oldest.get().map(|major| format!("Retire version {major}"))}
                </button>
                <button
                    type="button"
                    class="primary"
                    disabled=move || { is_held() || is_unsaved.get() || found().changed == 0 || found().undecided > 0 }
                    on:click=move |_| runs.migrate()
                >
                    {move || format!("Migrate {}", count(found().changed, "document"))}
                </button>
            </header>
            {roles::explain(Role::Publish, bucket)}
            {task.status()}
            {move || runs.leftovers()}
            {move || is_unsaved.get().then(|| notice(Tone::Caution, "The steps below are not saved", advice))}
            <Show when=move || is_undecided() || from.read().is_some()>{runs.question()}</Show>
            {trial.show(move |migrated| figures(bucket, migrated))}
        </section>
    }
}

impl Runs {
    fn request(self, apply: bool) -> MigrateRequest {
        MigrateRequest {
            name: self.name.get_value(),
            from: self.from.get(),
            apply,
            ..Default::default()
        }
    }

    fn open_majors(self) -> Vec<Major> {
        self.majors.get_value().into_iter().filter(|major| !major.is_retired()).collect()
    }

    fn migrate(self) {
        let (client, request) = (self.bucket.client(), self.request(true));
        let (watch, majors) = (self.task.watcher(), self.open_majors());
        let work = async move {
            let stored = client.clone().migrations().await?;
            majors.into_iter().try_for_each(|major| major.require_unchanged(&stored))?;
            client.migrate(request, watch).await
        };
        self.task.start(work, move |done| self.report("Migrated", done));
    }

    fn roll_back(self) {
        if confirm("Take every document back to the version before the migration?") {
            let work = self.bucket.client().undo_migration(self.request(true), self.task.watcher());
            self.task.start(work, move |done| self.report("Restored", done));
        }
    }

    fn retire(self, major: u64) {
        let question = format!(
            "Retire version {major}? Its documents are refused from then on, and the migration cannot be rolled back."
        );
        if confirm(&question) {
            let request = RetireRequest {
                name: self.name.get_value(),
                major,
                from: self.from.get(),
                dry_run: false,
            };
            self.task.start(self.bucket.client().retire(request, self.task.watcher()), move |_| {
                self.bucket.reload(self.task, move || {
                    toast(Tone::Good, format!("Retired version {major}"));
                    self.changed.notify();
                });
            });
        }
    }

    fn report(self, verb: &'static str, Migrated { documents, .. }: Migrated) {
        let done = format!("{verb} {}", count(documents.changed, "document"));
        match documents.failed {
            0 => toast(Tone::Good, done),
            left => toast(Tone::Caution, format!("{done}, and left {}", count(left, "other"))),
        }
        self.last.set(Some((verb, documents)));
        self.changed.notify();
    }

    /// The documents that the last run left behind.
    fn leftovers(self) -> Option<impl IntoView> {
        let (verb, documents) = self.last.get().filter(|(_, documents)| documents.failed > 0)?;
        let title = format!(
            "{verb} only {} of {}",
            digits(documents.changed),
            count(documents.changed + documents.failed, "document")
        );
        Some((
            notice(Tone::Caution, &title, "The others are as they were."),
            not_rewritten(self.bucket, &documents),
        ))
    }

    fn question(self) -> AnyView {
        let versions = Signal::derive(move || {
            let (loaded, name) = (self.bucket.loaded(), self.name.get_value());
            let all = loaded.catalog.history().releases(&name).map(|it| it.version);
            let open = all.filter(|version| !loaded.catalog.is_retired(&name, *version));
            options("Choose a version", open.map(String::from))
        });
        let choose =
            move |version: String| self.from.set(Some(version).filter(|it| !it.is_empty()));
        view! {
            <label class="inline question">
                "Some documents fit several versions, and the result depends on which they have. They have"
                <Menu options=versions value=Signal::derive(move || self.from.get().unwrap_or_default()) choose />
            </label>
        }
        .into_any()
    }
}

fn figures(bucket: Bucket, Migrated { to, documents, .. }: &Migrated) -> AnyView {
    let Rewritten { unchanged, changed, failed, undecided, .. } = *documents;
    view! {
        <div class="card figures">
            <dl>
                {tile("Up to date", unchanged, Some(Tone::Good))}
                {tile("Can be migrated", changed, None)}
                {(undecided > 0).then(|| tile("Version unclear", undecided, Some(Tone::Caution)))}
                {tile("Would be left as they are", failed.saturating_sub(undecided), Some(Tone::Bad))}
            </dl>
            {not_rewritten(bucket, documents)}
            <p class="muted">
                "Each result is checked against "
                {to.clone()}
                ", and each original is kept."
            </p>
        </div>
    }
    .into_any()
}
