//! Publishes the inferred schema if that is wanted, imports the file, and tells what came of it.

use docschema_api::{FilePreview, ImportOptions, Imported, OnError, PreviewOptions};
use docschema_core::select::Search;
use docschema_core::set;
use docschema_web_model::import::{is_table, stem};
use docschema_web_model::route::Page;
use leptos::prelude::*;
use web_sys::{File, SubmitEvent};

use super::choices::Choices;
use super::contents::causes;
use crate::bucket::Bucket;
use crate::client::{self, Publish};
use crate::task::Task;
use crate::ui::{Tone, count, icon, notice, save, waiting};

pub fn form(
    bucket: Bucket,
    file: File,
    PreviewOptions { decimal, dates, .. }: PreviewOptions,
    preview: &FilePreview,
    task: Task,
) -> AnyView {
    let (name, keyed, inferred) = (file.name(), preview.keyed, format!("{:#}", preview.schema));
    let (choices, file) = (Choices::new(bucket, &name, preview), StoredValue::new_local(file));
    let done = RwSignal::new(None);
    let import = move || {
        let schema = Some(choices.schema.get()).filter(|name| !name.is_empty());
        let (key, mode, on_error) = (choices.key(), choices.mode(), OnError::Skip);
        let options = ImportOptions {
            key,
            schema: schema.clone(),
            mode,
            on_error,
            decimal,
            dates,
            keyed,
            ..Default::default()
        };
        let answer = bucket.client().import(file.get_value(), options, task.watcher());
        task.start(answer, move |counts| done.set(Some((counts, schema))));
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        done.set(None);
        let Some(name) = choices.new_schema() else { return import() };
        let taken =
            || bucket.current(&name).map(|_| "The bucket has a schema of that name.".into());
        if let Some(cause) = set::check_name(&name).err().map(|it| it.to_string()).or_else(taken) {
            return task.problem.set(Some(client::problem("Choose another name", &cause)));
        }
        let message = format!("Inferred from {}", file.read_value().name());
        let publish = Publish {
            name: name.clone(),
            text: inferred.clone(),
            base: None,
            major: false,
            message,
        };
        task.start(bucket.client().publish(publish, task.watcher()), move |_| {
            // Should the import fail, another try then finds the schema chosen.
            choices.schema.set(name);
            bucket.reload(task, import);
        });
    };
    let rejected = format!("{}.rejected.jsonl", stem(&name));
    let outcome = move || {
        done.get().map(|(counts, schema)| outcome(bucket, counts, schema, rejected.clone()))
    };
    // A second run would store them all again under new keys.
    let is_done = move || done.read().as_ref().is_some_and(|(counts, _)| counts.imported > 0);
    view! {
        <section aria-label="Import" hidden={preview.documents == 0}>
            <h2>"Import"</h2>
            <form class="card padded" hidden=is_done on:submit=submit>
                <fieldset class="stack" disabled=move || task.is_running()>
                    {choices.controls(bucket, preview, is_table(&name))}
                    <footer>
                        <button class="primary">{format!("Import {}", count(preview.documents, "document"))}</button>
                    </footer>
                </fieldset>
            </form>
            {move || task.is_running().then(|| waiting("Importing…"))}
            {task.status()}
            {move || written_before_failure(task)}
            {outcome}
        </section>
    }
    .into_any()
}

fn written_before_failure(task: Task) -> Option<AnyView> {
    let written = task.problem.get()?.partial?["imported"].as_u64().filter(|it| *it > 0)?;
    let title = format!("{} had been stored by then", count(written, "document"));
    Some(notice(Tone::Caution, &title, "They stay in the bucket."))
}

fn outcome(bucket: Bucket, counts: Imported, schema: Option<String>, file: String) -> AnyView {
    let Imported { imported, rejected, conflicts, errors, error_file, warnings, relations, .. } =
        counts;
    let (left_out, task) = (rejected + conflicts, Task::new());
    let (tone, detail) = match left_out {
        0 => (Tone::Good, "No row was left out.".to_owned()),
        _ => (Tone::Caution, format!("Left out {}.", count(left_out, "row"))),
    };
    let download = error_file.map(|id| {
        let start = move |_| {
            let file = file.clone();
            task.start(bucket.client().error_file(id.clone()), move |lines| save(&file, &lines));
        };
        view! { <button type="button" on:click=start>{icon("download")}"Download the rejected rows"</button> }
    });
    let broken = relations.broken.iter().map(|broken| {
        let label = format!("{} in {}", count(broken.count, "broken reference"), broken.schema);
        view! { <a class="button" href=bucket.href(Page::found(Search::of_broken(broken)))>{label}</a> }
    });
    view! {
        {notice(tone, &format!("Imported {}", count(imported, "document")), &detail)}
        {warnings.iter().map(|it| notice(Tone::Caution, "Warning", it)).collect_view()}
        {causes(&errors, left_out)}
        <div class="found">
            <a class="button primary" href=bucket.href(Page::found(Search { schema, ..Search::ALL }))>"See the documents"</a>
            {download}
            {broken.collect_view()}
        </div>
        {task.status()}
    }
    .into_any()
}
