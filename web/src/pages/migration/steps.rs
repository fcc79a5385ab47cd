//! Edits the steps of a migration.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_core::migrate::{Op, Step};
use docschema_web_model::analysis::ProposeSteps;
use docschema_web_model::outline::outline;
use docschema_web_model::steps::{OPERATIONS, argument, with_argument};
use leptos::attr;
use leptos::prelude::*;
use serde_json::Value;

use super::Plan;
use super::trial::Trial;
use crate::analyst::analyse;
use crate::ui::controls::{Menu, Tool};
use crate::ui::lines::{Commit, lines};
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
        let renames = plan.renames.get_value().unwrap_or_default();
        Some(ProposeSteps {
            name: plan.name.get_value(),
            from: plan.from,
            text: text.clone(),
            renames,
        })
    });
    let proposed =
        move || proposal.answer.get().and_then(|answer| (*answer).clone().ok()).unwrap_or_default();
    Effect::new(move |_| {
        if !proposal.pending.get() {
            let found = proposal.answer.get().and_then(|answer| (*answer).clone().ok());
            plan.propose(found.map(|found| found.steps));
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
        let own = plan.steps().and_then(|steps| steps.get(index).cloned());
        own.unwrap_or_else(|| Step::new(Op::Remove, ""))
    });
    let set = move |new: Step| {
        plan.change(|steps| steps.get_mut(index).into_iter().for_each(|it| *it = new.clone()))
    };
    let options = OPERATIONS.map(|(op, label, _)| (op.to_string(), label.to_owned())).to_vec();
    // The argument goes along, and waits through an operation that takes none.
    let last_argument = StoredValue::new(String::new());
    let choose = move |chosen: String| {
        if step.read().op != Op::Remove {
            last_argument.set_value(argument(&step.read()));
        }
        let found = OPERATIONS.into_iter().find(|(op, ..)| op.to_string() == chosen);
        found.inspect(|(op, ..)| set(with_argument(&step.get(), *op, &last_argument.get_value())));
    };
    let hint = move || OPERATIONS.into_iter().find(|(op, ..)| *op == step.read().op)?.2;
    let set_path = move |event| set(Step { path: event_target_value(&event), ..step.get() });
    let set_argument = move |text: String| {
        let step = step.get();
        set(with_argument(&step, step.op, &text));
        true
    };
    let argument =
        lines(Signal::derive(move || argument(&step.read())), Commit::WhenDone, set_argument)
            .add_any_attr((
                attr::aria_label("Argument"),
                attr::placeholder(hint),
                attr::title(hint),
                attr::disabled(move || hint().is_none()),
            ));
    let set_condition = move |text: String| {
        set(Step { when: Some(text).filter(|text| !text.is_empty()), ..step.get() });
        true
    };
    let condition = Signal::derive(move || step.get().when.unwrap_or_default());
    let condition = lines(condition, Commit::WhenDone, set_condition)
        .add_any_attr((attr::aria_label("Only when"), attr::placeholder("Only when…")));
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
            {argument}
            {condition}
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
