//! Edits the steps of a migration, and tries them on stored documents after each change.

use std::sync::Arc;

use docschema_api::{Preview, PreviewRequest, Previewed};
use docschema_core::migrate::{Migration, Op, Step, Subject};
use docschema_core::version::Version;
use docschema_web_model::analysis::ProposeSteps;
use docschema_web_model::outline::outline;
use docschema_web_model::steps::{OPERATIONS, argument, is_complete, with_argument};
use leptos::prelude::*;
use serde_json::Value;

use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::storage;
use crate::task::Task;
use crate::ui::controls::{Menu, Tool};
use crate::ui::text::diff;
use crate::ui::{Tone, focus, icon, notice, waiting};

const MAX_PATHS_OFFERED: usize = 500;

/// A migration that is not stored yet. Like a draft, this browser keeps it meanwhile.
#[derive(Clone, Copy)]
pub struct Plan {
    bucket: Bucket,
    name: StoredValue<String>,
    from: Version,
    to: Version,
    /// `None` until there are some, written or proposed.
    steps: RwSignal<Option<Vec<Step>>>,
}

impl Plan {
    pub fn new(
        bucket: Bucket,
        name: String,
        [from, to]: [Version; 2],
        stored: Option<Vec<Step>>,
    ) -> Self {
        let plan =
            Self { bucket, name: StoredValue::new(name), from, to, steps: RwSignal::new(stored) };
        if let Some(Ok(kept)) = storage::read(&plan.key()).map(|text| serde_json::from_str(&text)) {
            plan.steps.set(Some(kept));
        }
        plan
    }

    fn key(self) -> String {
        format!("steps:{:?}:{}:{}", self.bucket.name(), self.name.read_value(), self.to)
    }

    /// `None` while a step lacks something.
    pub fn migration(self) -> Option<Migration> {
        let steps = self.steps.get().filter(|steps| steps.iter().all(is_complete))?;
        Some(Subject::Schema(self.name.get_value()).migration(self.from, self.to, steps))
    }

    /// For when the bucket has stored it.
    pub fn forget(self) {
        storage::write(&self.key(), None);
    }

    fn change(self, change: impl FnOnce(&mut Vec<Step>)) {
        self.steps.update(|steps| change(steps.get_or_insert_default()));
        storage::write(&self.key(), serde_json::to_string(&*self.steps.read()).ok().as_deref());
    }

    fn len(self) -> usize {
        self.steps.read().as_ref().map_or(0, Vec::len)
    }
}

/// `schema` is that of the version migrated to, which need not be published.
#[component]
pub fn Steps(plan: Plan, schema: Arc<Value>) -> impl IntoView {
    let (bucket, text) = (plan.bucket, schema.to_string());
    let proposal = analyse(Some(bucket), move || {
        Some(ProposeSteps { name: plan.name.get_value(), from: plan.from, text: text.clone() })
    });
    let proposed =
        move || proposal.answer.get().and_then(|answer| (*answer).clone().ok()).unwrap_or_default();
    Effect::new(move |_| {
        if !proposal.pending.get() && plan.steps.read_untracked().is_none() {
            plan.steps.set(Some(proposed().steps));
        }
    });
    let add = move |_| {
        plan.change(|steps| steps.push(Step::new(Op::Rename, "")));
        focus(&format!("step-{}", plan.len() - 1));
    };
    let notes = move || {
        let note = |note: &String| notice(Tone::Caution, "To decide", note);
        proposed().notes.iter().map(note).collect_view()
    };
    let old = untrack(|| bucket.loaded())
        .catalog
        .history()
        .release(&plan.name.read_value(), plan.from)
        .cloned();
    let rows = old.iter().flat_map(|old| outline(&old.value)).chain(outline(&schema));
    let paths: std::collections::BTreeSet<String> = rows.filter_map(|row| row.path).collect();
    let offered = paths.into_iter().skip(1).take(MAX_PATHS_OFFERED);
    view! {
        <div class="stack migration" aria-busy=move || proposal.pending.get().to_string()>
            {notes}
            <ol class="steps" aria-label="Steps">
                <For
                    each=move || 0..plan.len()
                    key=|index| *index
                    children=move |index| row(plan, index)
                />
            </ol>
            <datalist id="paths">
                {offered.map(|path| view! { <option value=path></option> }).collect_view()}
            </datalist>
            <div class="inline" hidden=move || proposal.pending.get()>
                <button type="button" class="add" on:click=add>{icon("plus")}"Add step"</button>
                <button
                    type="button"
                    class="link"
                    on:click=move |_| plan.change(|steps| *steps = proposed().steps)
                >
                    "Start again from the changes"
                </button>
            </div>
            <Trial plan schema />
        </div>
    }
}

fn row(plan: Plan, index: usize) -> AnyView {
    let step = Memo::new(move |_| {
        let own = plan.steps.read().as_ref().and_then(|steps| steps.get(index).cloned());
        own.unwrap_or_else(|| Step::new(Op::Remove, ""))
    });
    let set = move |new: Step| {
        plan.change(|steps| steps.get_mut(index).into_iter().for_each(|it| *it = new.clone()))
    };
    let options = OPERATIONS.map(|(op, label, _)| (op.to_string(), label.to_owned())).to_vec();
    let choose = move |chosen: String| {
        let found = OPERATIONS.into_iter().find(|(op, ..)| op.to_string() == chosen);
        found.inspect(|(op, ..)| set(with_argument(&step.get(), *op, "")));
    };
    let hint = move || OPERATIONS.into_iter().find(|(op, ..)| *op == step.read().op)?.2;
    let set_path = move |event| set(Step { path: event_target_value(&event), ..step.get() });
    let set_argument = move |event| {
        let step = step.get();
        set(with_argument(&step, step.op, &event_target_value(&event)));
    };
    let set_condition = move |event| {
        let when = Some(event_target_value(&event)).filter(|text| !text.is_empty());
        set(Step { when, ..step.get() });
    };
    view! {
        <li>
            <Menu
                options
                value=Signal::derive(move || step.read().op.to_string())
                choose
                attr:id=format!("step-{index}")
                attr:aria-label="Operation"
            />
            <input
                class="mono"
                aria-label="Field"
                list="paths"
                placeholder="/field"
                prop:value=move || step.get().path
                on:change=set_path
            />
            <input
                class="mono"
                aria-label="Argument"
                placeholder=hint
                title=hint
                disabled=move || hint().is_none()
                prop:value=move || argument(&step.read())
                on:change=set_argument
            />
            <input
                class="mono"
                aria-label="Only when"
                placeholder="Only when…"
                prop:value=move || step.get().when.unwrap_or_default()
                on:change=set_condition
            />
            <Tool
                symbol="up"
                label="Run earlier"
                enabled={index > 0}
                act=move || plan.change(|steps| steps.swap(index - 1, index))
            />
            <Tool
                symbol="x"
                label="Remove the step"
                act=move || plan.change(|steps| drop(steps.remove(index)))
            />
        </li>
    }
    .into_any()
}

#[component]
fn Trial(plan: Plan, schema: Arc<Value>) -> impl IntoView {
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
        None if plan.steps.read().is_none() => waiting("Proposing steps…"),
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
