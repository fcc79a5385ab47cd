//! The migrations between a schema's major versions, and running them on the stored documents.

mod major;
mod plan;
mod steps;
mod trial;

use docschema_api::{MigrateRequest, Migrated};

use docschema_core::version::Version;
use docschema_web_model::route::Tab;
use leptos::prelude::*;

use major::Major;
pub use plan::Plan;
pub use steps::Steps;

use super::schema_heading;
use crate::bucket::Bucket;
use crate::fetched::Fetched;
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::chart::tile;
use crate::ui::outcome::not_rewritten;
use crate::ui::{Tone, confirm, count, notice, toast};

#[component]
pub fn Migrations(bucket: Bucket, name: String) -> impl IntoView {
    let (own, changed) = (StoredValue::new(name.clone()), Trigger::new());
    let ends = Memo::new(move |_| {
        let loaded = bucket.loaded();
        let versions: Vec<Version> =
            loaded.catalog.history().releases(&own.read_value()).map(|it| it.version).collect();
        versions
            .array_windows()
            .filter(|[from, to]| from.major != to.major)
            .rev()
            .copied()
            .collect::<Vec<_>>()
    });
    let stored = Fetched::new(move || {
        ends.track();
        bucket.client().migrations()
    });
    let content = stored.show(move |stored| {
        untrack(|| {
            let major = |ends| Major::new(bucket, own.get_value(), ends, stored);
            let majors: Vec<Major> = ends.get().into_iter().map(major).collect();
            let steps = majors.iter().map(|major| major.view(changed)).collect_view();
            view! { <Run bucket name=own.get_value() majors changed />{steps} }.into_any()
        })
    });
    view! {
        {schema_heading(bucket, &name, &Tab::Migration, ().into_any())}
        <div class="page">{content}</div>
    }
}

/// A dry run, and the buttons that make it real or take it back.
#[component]
fn Run(bucket: Bucket, name: String, majors: Vec<Major>, changed: Trigger) -> impl IntoView {
    let (name, majors, task) = (StoredValue::new(name), StoredValue::new(majors), Task::new());
    let is_unsaved = Memo::new(move |_| majors.get_value().into_iter().any(Major::is_unsaved));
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
        let (client, request, watch, majors) =
            (bucket.client(), request(true), task.watcher(), majors.get_value());
        let work = async move {
            let stored = client.clone().migrations().await?;
            majors.into_iter().try_for_each(|major| major.require_unchanged(&stored))?;
            client.migrate(request, watch).await
        };
        task.start(work, report("Migrated"));
    };
    let undo = move |_| {
        if confirm("Restore the documents that the last migration changed?") {
            task.start(
                bucket.client().undo_migration(request(true), task.watcher()),
                report("Restored"),
            );
        }
    };
    let advice = "These figures are for the saved steps. Save the steps to migrate with them.";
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
                    disabled=move || due() == 0 || is_unsaved.get() || task.is_running()
                    on:click=migrate
                >
                    {move || format!("Migrate {}", count(due(), "document"))}
                </button>
            </header>
            {task.status()}
            {move || is_unsaved.get().then(|| notice(Tone::Caution, "The steps below are not saved", advice))}
            {trial.show(shown)}
        </section>
    }
}
