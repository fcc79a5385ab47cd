//! Publishes the schemas of a file, each under the usual rule.

use docschema_api::Published;
use docschema_core::evolution::Decision;
use docschema_core::version::Version;
use docschema_web_model::import::{ImportError, schema_set};
use docschema_web_model::route::Page;
use leptos::prelude::*;
use serde_json::Value;

use crate::bucket::Bucket;
use crate::client::{self, Answer, Client, Publish};
use crate::pages::load::load_text;
use crate::roles::{self, Role};
use crate::task::Task;
use crate::ui::controls::OpenFile;
use crate::ui::{Dialog, Tone, count, icon, notice, waiting};

type Outcome = (String, Answer<Published>);

#[component]
pub fn Import(bucket: Bucket) -> impl IntoView {
    let open = RwSignal::new(false);
    view! {
        <button
            type="button"
            disabled=move || roles::lacks(Role::Publish, bucket)
            on:click=move |_| open.set(true)
        >
            {icon("upload")}
            "Import"
        </button>
        <Dialog open title="Import a schema set"><Importing bucket /></Dialog>
    }
}

#[component]
fn Importing(bucket: Bucket) -> impl IntoView {
    let (task, schemas, outcomes) =
        (Task::new(), RwSignal::new(Vec::new()), RwSignal::new(Vec::new()));
    let documents = RwSignal::new(None::<String>);
    let load = move |_| load_text(bucket, "documents.json", &documents.get().unwrap_or_default());
    let opened = move |text: String| {
        let read = schema_set(&text);
        documents.set(matches!(read, Err(ImportError::Documents(_))).then_some(text));
        task.problem.set(
            read.as_ref().err().map(|it| client::problem("Not a schema set", &it.to_string())),
        );
        schemas.set(read.unwrap_or_default());
        outcomes.set(Vec::new());
    };
    let publish = move |_| {
        let based = |(name, schema): (String, Value)| {
            (bucket.current(&name).map(|it| it.version), name, schema)
        };
        task.start(
            publish_all(bucket.client(), schemas.get().into_iter().map(based).collect()),
            move |done| {
                schemas.set(Vec::new());
                outcomes.set(done);
                bucket.reload(task, || {});
            },
        );
    };
    let chosen = move || {
        let names: Vec<String> = schemas.read().iter().map(|(name, _)| name.clone()).collect();
        (!names.is_empty()).then(|| {
            notice(
                Tone::Plain,
                &count(names.len() as u64, "schema"),
                &format!("Found {}.", names.join(", ")),
            )
        })
    };
    view! {
        <div class="stack">
            <p class="muted">
                "The file maps names to schemas, as a downloaded set does. Each is published as a new version, unless it would break something. For a file of documents, "
                <a href=bucket.href(Page::Load)>"load data"</a>
                "."
            </p>
            {chosen}
            {move || outcomes.read().iter().map(outcome).collect_view()}
            {move || task.is_running().then(|| waiting("Working…"))}
            {task.status()}
            <footer>
                <button type="button" hidden=move || documents.read().is_none() on:click=load>
                    "Load as documents"
                </button>
                <OpenFile label="Choose a file" task opened />
                <button
                    type="button"
                    class="primary"
                    disabled=move || schemas.read().is_empty() || task.is_running()
                    on:click=publish
                >
                    "Publish all"
                </button>
            </footer>
        </div>
    }
}

fn outcome((name, answer): &Outcome) -> AnyView {
    match answer {
        Ok(done) if done.report.decision == Decision::Unchanged => {
            notice(Tone::Plain, name, &format!("Already the same, at {}.", done.version))
        }
        Ok(done) => notice(Tone::Good, name, &format!("Published as {}.", done.version)),
        Err(problem) => notice(Tone::Bad, name, &problem.detail),
    }
}

/// A schema fails until those it refers to are in, so failures are tried again while others succeed.
async fn publish_all(
    client: Client,
    mut pending: Vec<(Option<Version>, String, Value)>,
) -> Answer<Vec<Outcome>> {
    let mut done: Vec<Outcome> = Vec::new();
    loop {
        let (mut failures, before) = (Vec::new(), done.len());
        for (base, name, schema) in std::mem::take(&mut pending) {
            // Publishing a schema gives new versions to those that refer to it.
            let reviews =
                done.iter().filter_map(|(_, it)| it.as_ref().ok()).flat_map(|it| it.report.all());
            let base = reviews.filter(|it| it.name == name).map(|it| it.version).max().or(base);
            let message = "Imported".to_owned();
            let publish = Publish {
                name: name.clone(),
                text: format!("{schema:#}"),
                base,
                major: false,
                message,
            };
            match client.clone().publish(publish, Box::new(|_| true)).await {
                Ok(published) => done.push((name, Ok(published))),
                Err(problem) => {
                    failures.push((name.clone(), Err(problem)));
                    pending.push((base, name, schema));
                }
            }
        }
        if pending.is_empty() || done.len() == before {
            done.extend(failures);
            return Ok(done);
        }
    }
}
