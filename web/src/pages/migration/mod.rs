//! The migrations between a schema's major versions, and running them on the stored documents.

mod plan;
mod steps;
mod trial;

use docschema_api::{MigrateRequest, Migrated};
use docschema_core::migrate::Migration;
use docschema_core::version::Version;
use docschema_web_model::route::Tab;
use leptos::prelude::*;

pub use plan::Plan;
pub use steps::Steps;

use super::schema_heading;
use crate::bucket::Bucket;
use crate::fetched::Fetched;
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::chart::tile;
use crate::ui::outcome::not_rewritten;
use crate::ui::{Tone, badge, confirm, count, toast};

#[component]
pub fn Migrations(bucket: Bucket, name: String) -> impl IntoView {
    let (own, changed) = (StoredValue::new(name.clone()), Trigger::new());
    let majors = Fetched::new(move || bucket.client().migrations()).show(move |stored| {
        let loaded = bucket.loaded();
        let versions: Vec<Version> =
            loaded.catalog.history().releases(&own.read_value()).map(|it| it.version).collect();
        let steps = versions.array_windows().filter(|[from, to]| from.major != to.major).rev();
        steps
            .map(|ends| untrack(|| major(bucket, own.get_value(), *ends, stored, changed)))
            .collect_view()
            .into_any()
    });
    view! {
        {schema_heading(bucket, &name, &Tab::Migration, ().into_any())}
        <div class="page"><Run bucket name changed />{majors}</div>
    }
}

fn major(
    bucket: Bucket,
    name: String,
    [from, to]: [Version; 2],
    stored: &[Migration],
    changed: Trigger,
) -> AnyView {
    let is_this =
        |it: &&Migration| it.schema.as_ref() == Some(&name) && it.versions() == Ok([from, to]);
    let saved = RwSignal::new(stored.iter().find(is_this).map(|it| it.steps.clone()));
    let schema = bucket.loaded().catalog.history().release(&name, to).map(|it| it.value.clone());
    let (plan, task) = (Plan::new(bucket, name, [from, to], saved.get()), Task::new());
    let unsaved = move || plan.migration().filter(|it| saved.read().as_ref() != Some(&it.steps));
    let save = move |_| {
        let Some(migration) = unsaved() else { return };
        task.start(bucket.client().add_migration(migration), move |Migration { steps, .. }| {
            plan.forget();
            saved.set(Some(steps));
            changed.notify();
        });
    };
    let decided = Signal::derive(move || saved.read().is_some());
    let title = format!("From {from} to {to}");
    view! {
        <section aria-label=title.clone()>
            <header>
                <h2>{title.clone()}</h2>
                <p class="grow">
                    {move || (!decided.get()).then(|| badge(Tone::Caution, "no migration yet"))}
                </p>
                <button type="button" disabled=move || unsaved().is_none() on:click=save>
                    "Save the steps"
                </button>
            </header>
            {task.status()}
            <div class="card padded"><Steps plan schema=schema.unwrap_or_default() decided /></div>
        </section>
    }
    .into_any()
}

/// A dry run, and the buttons that make it real or take it back.
#[component]
fn Run(bucket: Bucket, name: String, changed: Trigger) -> impl IntoView {
    let (name, task) = (StoredValue::new(name), Task::new());
    let request =
        move |apply| MigrateRequest { name: name.get_value(), apply, ..Default::default() };
    let trial = Scan::new(move |_, watch| {
        changed.track();
        bucket.client().migrate(request(false), watch)
    });
    let report = move |verb: &'static str| {
        move |Migrated { documents, .. }| {
            toast(Tone::Good, format!("{verb} {}", count(documents.changed, "document")));
            changed.notify();
        }
    };
    let migrate = move |_| {
        task.start(bucket.client().migrate(request(true), task.watcher()), report("Migrated"));
    };
    let undo = move |_| {
        if confirm("Restore the documents that the last migration changed?") {
            task.start(
                bucket.client().undo_migration(request(true), task.watcher()),
                report("Restored"),
            );
        }
    };
    let due = move || trial.found.get().map_or(0, |found| found.documents.changed);
    let shown = move |Migrated { to, documents, .. }: &Migrated| {
        view! {
            <div class="card figures">
                <dl>
                    {tile("Up to date", documents.unchanged, Some(Tone::Good))}
                    {tile("Can be migrated", documents.changed, None)}
                    {tile("Would be left as they are", documents.failed, Some(Tone::Bad))}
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
    };
    view! {
        <section aria-label="Stored documents">
            <header>
                <h2 class="grow">"Stored documents"</h2>
                {trial.button("Dry run")}
                <button type="button" disabled=move || task.is_running() on:click=undo>
                    "Undo the last run"
                </button>
                <button
                    type="button"
                    class="primary"
                    disabled=move || due() == 0 || task.is_running()
                    on:click=migrate
                >
                    {move || format!("Migrate {}", count(due(), "document"))}
                </button>
            </header>
            {task.status()}
            {trial.show(shown)}
        </section>
    }
}
