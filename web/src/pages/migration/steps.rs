//! Edits the steps of a migration.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_core::migrate::{Op, Step};
use docschema_web_model::analysis::ProposeSteps;
use docschema_web_model::outline::outline;
use docschema_web_model::steps::{OPERATIONS, argument, with_argument};
use leptos::prelude::*;
use serde_json::Value;

use super::Plan;
use super::trial::Trial;
use crate::analyst::analyse;
use crate::ui::controls::{Menu, Tool};
use crate::ui::{Tone, focus, icon, notice};

const MAX_PATHS_OFFERED: usize = 500;

/// `schema` is that of the version migrated to, which need not be published.
#[component]
pub fn Steps(
    plan: Plan,
    schema: Arc<Value>,
    /// Whether the bucket has steps already, which settles what the proposal left open.
    #[prop(optional, into)]
    decided: Signal<bool>,
) -> impl IntoView {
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
        (!decided.get()).then(|| proposed().notes.iter().map(note).collect_view())
    };
    let old = untrack(|| bucket.loaded())
        .catalog
        .history()
        .release(&plan.name.read_value(), plan.from)
        .cloned();
    let rows = old.iter().flat_map(|old| outline(&old.value)).chain(outline(&schema));
    let paths: BTreeSet<String> = rows.filter_map(|row| row.path).collect();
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
