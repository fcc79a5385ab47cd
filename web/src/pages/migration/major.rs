//! The migration into one published major version.

use docschema_core::migrate::{Migration, Step};
use docschema_core::version::Version;
use docschema_web_model::steps::Planned;
use leptos::prelude::*;

use super::{Plan, Steps};
use crate::bucket::Bucket;
use crate::client::{self, Answer};
use crate::kept::Kept;
use crate::roles::{self, Role};
use crate::task::Task;
use crate::ui::{Tone, badge};

#[derive(Clone, Copy)]
pub struct Major {
    plan: Plan,
    ends: [Version; 2],
    /// The steps in the bucket, when it was last read.
    saved: RwSignal<Option<Vec<Step>>>,
}

impl Major {
    /// Steps that were changed and not saved are kept like a draft.
    pub fn new(bucket: Bucket, name: String, ends: [Version; 2], stored: &[Migration]) -> Self {
        let kept = Kept::steps(&bucket.name(), &name, &ends[1].to_string());
        let (saved, unsaved) = (steps_in(stored, &name, ends), kept.open::<Vec<Step>>());
        let planned = RwSignal::new(Planned::new(unsaved.clone().or(saved.clone())));
        let (plan, saved) = (Plan::new(bucket, name, ends, planned, None), RwSignal::new(saved));
        plan.is_edited.set(unsaved.is_some());
        Effect::new(move |_| {
            let steps = plan.steps().filter(|it| saved.read().as_ref() != Some(it));
            kept.keep(steps.filter(|_| plan.is_edited.get()).as_ref());
        });
        Self { plan, ends, saved }
    }

    /// Whether a run would take other steps than those on show.
    pub fn is_unsaved(self) -> bool {
        self.plan.steps() != Some(self.saved.get().unwrap_or_default())
    }

    /// Whether a migration is stored, even one without steps.
    pub fn is_decided(self) -> bool {
        self.saved.read().is_some()
    }

    pub fn has_saved_steps(self) -> bool {
        self.saved.get_untracked().is_some_and(|steps| !steps.is_empty())
    }

    /// Whether the version that it starts from is out of use.
    pub fn is_retired(self) -> bool {
        self.plan.bucket.loaded().catalog.is_retired(&self.plan.name.read_value(), self.ends[0])
    }

    /// Fails if someone has stored other steps since they were read, and takes those in.
    pub fn require_unchanged(self, stored: &[Migration]) -> Answer<()> {
        let Some(name) = self.plan.name.try_get_value() else { return Ok(()) };
        let steps = steps_in(stored, &name, self.ends);
        if steps == self.saved.get_untracked() {
            return Ok(());
        }
        if !untrack(|| self.is_unsaved() && self.plan.is_edited.get()) {
            self.plan.planned.set(Planned::new(steps.clone().or(Some(Vec::new()))));
        }
        self.saved.set(steps);
        let detail = format!(
            "Someone saved other steps to {} meanwhile. Look at the steps, then try again.",
            self.ends[1]
        );
        Err(client::problem("The steps have changed", &detail))
    }

    pub fn view(self, changed: Trigger) -> AnyView {
        let (Self { plan, ends: [from, to], saved }, task) = (self, Task::new());
        let loaded = plan.bucket.loaded();
        let release = loaded.catalog.history().release(&plan.name.read_value(), to);
        let schema = release.map(|it| it.value.clone()).unwrap_or_default();
        let unsaved =
            move || plan.migration().filter(|it| saved.read().as_ref() != Some(&it.steps));
        let save = move |_| {
            let (Some(migration), client) = (unsaved(), plan.bucket.client()) else { return };
            let work = async move {
                let stored = client.clone().migrations().await?;
                self.require_unchanged(&stored)?;
                // The way back is written elsewhere, and is not the editor's to drop.
                let name = migration.schema.as_deref().unwrap_or_default();
                let reverse = among(&stored, name, self.ends).and_then(|old| old.reverse.clone());
                client.add_migration(Migration { reverse, ..migration }).await
            };
            task.start(work, move |Migration { steps, .. }| {
                saved.set(Some(steps));
                changed.notify();
            });
        };
        let revert = move |_| plan.change(|steps| *steps = saved.get().unwrap_or_default());
        let decided = Signal::derive(move || self.is_decided());
        let state = move || match decided.get() {
            false => Some(badge(Tone::Caution, "no migration yet")),
            true => self.is_unsaved().then(|| badge(Tone::Caution, "not saved")),
        };
        let title = format!("From {from} to {to}");
        view! {
            <section aria-label=title.clone()>
                <header>
                    <h2>{title.clone()}</h2>
                    <p class="grow">{state}</p>
                    <button
                        type="button"
                        hidden=move || !(decided.get() && self.is_unsaved())
                        on:click=revert
                    >
                        "Show the saved steps"
                    </button>
                    <button
                        type="button"
                        disabled=move || unsaved().is_none() || roles::lacks(Role::Publish, plan.bucket)
                        on:click=save
                    >
                        "Save the steps"
                    </button>
                </header>
                {task.status()}
                <div class="card padded"><Steps plan schema decided /></div>
            </section>
        }
        .into_any()
    }
}

fn among<'a>(stored: &'a [Migration], name: &str, ends: [Version; 2]) -> Option<&'a Migration> {
    stored.iter().find(|it| it.schema.as_deref() == Some(name) && it.versions() == Ok(ends))
}

fn steps_in(stored: &[Migration], name: &str, ends: [Version; 2]) -> Option<Vec<Step>> {
    among(stored, name, ends).map(|it| it.steps.clone())
}
