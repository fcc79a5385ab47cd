//! Tries a migration on stored documents after each change to it.

use std::sync::Arc;

use docschema_api::{Preview, PreviewRequest, Previewed};
use leptos::prelude::*;
use serde_json::Value;

use super::Plan;
use crate::task::Task;
use crate::ui::text::diff;
use crate::ui::{Tone, notice, waiting};

#[component]
pub fn Trial(plan: Plan, schema: Arc<Value>) -> impl IntoView {
    let (preview, open, task) = (RwSignal::new(None::<Preview>), RwSignal::new(0), Task::new());
    let migration = Memo::new(move |_| plan.migration());
    Effect::new(move |_| {
        preview.set(None);
        let Some(migration) = migration.get() else { return task.abandon() };
        let request = PreviewRequest { migration, schema: Some((*schema).clone()), limit: None };
        task.start(plan.bucket.client().preview(request), move |found| {
            open.set(found.documents.iter().position(|it| fault(it).is_some()).unwrap_or(0));
            preview.set(Some(found));
        });
    });
    let pill = move |(index, document): (usize, &Previewed)| {
        let tone = if fault(document).is_some() { Tone::Bad } else { Tone::Good };
        let pressed = move || (open.get() == index).to_string();
        view! {
            <button
                type="button"
                class=tone.class("pill")
                aria-pressed=pressed
                on:click=move |_| open.set(index)
            >
                {tone.icon()}
                {document.key.clone()}
            </button>
        }
    };
    let opened = move || {
        let document = preview.read().as_ref()?.documents.get(open.get())?.clone();
        let trouble =
            fault(&document).map(|cause| notice(Tone::Bad, "It would be left as it is", &cause));
        let sides = document.after.map(|after| {
            diff(
                ["Stored".into(), "Migrated".into()],
                format!("{:#}", document.before),
                format!("{after:#}"),
            )
        });
        Some((trouble, sides))
    };
    let content = move || match &*preview.read() {
        None if task.is_running() => waiting("Trying the steps…"),
        None if plan.steps().is_none() => waiting("Proposing steps…"),
        None if migration.read().is_none() => {
            view! { <p class="muted">"Fill in each step to try it."</p> }.into_any()
        }
        None => task.status().into_any(),
        Some(found) if found.documents.is_empty() => {
            view! { <p class="muted">"No stored document needs it."</p> }.into_any()
        }
        Some(found) => {
            let pills = found.documents.iter().enumerate().map(pill).collect_view();
            view! { <div class="pills">{pills}</div>{opened} }.into_any()
        }
    };
    view! {
        <section class="stack" aria-label="Preview">
            <h3>"Tried on stored documents"</h3>
            {content}
        </section>
    }
}

fn fault(Previewed { error, issues, .. }: &Previewed) -> Option<String> {
    let issue = || issues.first().map(|issue| format!("afterwards, {}", issue.message));
    error.clone().or_else(issue)
}
