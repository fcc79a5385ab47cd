//! Migrates the documents, takes that back, or ends the rollout, and says what came of it.

use docschema_api::{MigrateRequest, Migrated, RetireRequest, Rewritten};
use leptos::prelude::*;

use super::Major;
use crate::bucket::Bucket;
use crate::task::Task;
use crate::ui::chart::tile;
use crate::ui::controls::{Menu, options};
use crate::ui::outcome::not_rewritten;
use crate::ui::{Tone, confirm, count, digits, notice, toast};

#[derive(Clone, Copy)]
pub struct Runs {
    pub bucket: Bucket,
    pub name: StoredValue<String>,
    majors: StoredValue<Vec<Major>>,
    /// The version of the documents whose version cannot be told, once the user has said.
    pub from: RwSignal<Option<String>>,
    /// Whether a document that the steps do not change gets the new version's tag all the same.
    pub retag: RwSignal<bool>,
    pub task: Task,
    /// Notified when the documents or the steps have changed.
    pub changed: Trigger,
    /// What the last run did, and its verb.
    last: RwSignal<Option<(&'static str, Rewritten)>>,
}

impl Runs {
    pub fn new(bucket: Bucket, name: String, majors: Vec<Major>, changed: Trigger) -> Self {
        let (name, majors, (from, retag, last)) =
            (StoredValue::new(name), StoredValue::new(majors), Default::default());
        let task = Task::for_rewriting(move || changed.notify());
        Self { bucket, name, majors, from, retag, task, changed, last }
    }

    pub fn request(self, apply: bool) -> MigrateRequest {
        MigrateRequest {
            name: self.name.get_value(),
            from: self.from.get(),
            apply,
            ..Default::default()
        }
    }

    /// The request to migrate, as against that to roll back.
    pub fn forward(self, apply: bool) -> MigrateRequest {
        MigrateRequest { retag: self.retag.get(), ..self.request(apply) }
    }

    pub fn open_majors(self) -> Vec<Major> {
        self.majors.get_value().into_iter().filter(|major| !major.is_retired()).collect()
    }

    pub fn migrate(self) {
        let (client, request) = (self.bucket.client(), self.forward(true));
        let (watch, majors) = (self.task.watcher(), self.open_majors());
        let work = async move {
            let stored = client.clone().migrations().await?;
            majors.into_iter().try_for_each(|major| major.require_unchanged(&stored))?;
            client.migrate(request, watch).await
        };
        self.task.start(work, move |done| self.report("Migrated", done));
    }

    pub fn roll_back(self) {
        if confirm("Take every document back to the version before the migration?") {
            let work = self.bucket.client().undo_migration(self.request(true), self.task.watcher());
            self.task.start(work, move |done| self.report("Restored", done));
        }
    }

    pub fn retire(self, major: u64) {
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
    pub fn leftovers(self) -> Option<impl IntoView> {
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

    pub fn question(self) -> AnyView {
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

pub fn figures(bucket: Bucket, Migrated { to, documents, .. }: &Migrated) -> AnyView {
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
