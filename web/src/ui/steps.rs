//! Edits a list of steps, of a migration or of a fix.

use std::collections::BTreeSet;

use docschema_core::migrate::{Op, Step};
use docschema_web_model::steps::{OPERATIONS, argument, with_argument};
use leptos::attr;
use leptos::prelude::*;

use super::controls::{Menu, Tool};
use super::lines::{Commit, lines};
use super::{focus, icon};

const MAX_PATHS_OFFERED: usize = 500;

/// `paths` are offered as each step's field.
pub fn step_list(
    steps: Signal<Vec<Step>>,
    set: Callback<Vec<Step>>,
    paths: BTreeSet<String>,
) -> AnyView {
    let offered = paths.into_iter().filter(|path| !path.is_empty()).take(MAX_PATHS_OFFERED);
    view! {
        <ol class="steps" aria-label="Steps">
            <For
                each=move || 0..steps.read().len()
                key=|index| *index
                children=move |index| row(steps, set, index)
            />
        </ol>
        <datalist id="paths">
            {offered.map(|path| view! { <option value=path></option> }).collect_view()}
        </datalist>
    }
    .into_any()
}

pub fn add_button(steps: Signal<Vec<Step>>, set: Callback<Vec<Step>>) -> AnyView {
    let add = move |_| {
        let mut steps = steps.get();
        focus(&format!("step-{}", steps.len()));
        steps.push(Step::new(Op::Rename, ""));
        set.run(steps);
    };
    view! { <button type="button" class="add" on:click=add>{icon("plus")}"Add step"</button> }
        .into_any()
}

fn row(steps: Signal<Vec<Step>>, set_all: Callback<Vec<Step>>, index: usize) -> AnyView {
    let change = move |change: &dyn Fn(&mut Vec<Step>)| {
        let mut steps = steps.get();
        change(&mut steps);
        set_all.run(steps);
    };
    let step = Memo::new(move |_| {
        let own = steps.read().get(index).cloned();
        own.unwrap_or_else(|| Step::new(Op::Remove, ""))
    });
    let set = move |new: Step| {
        change(&|steps| steps.get_mut(index).into_iter().for_each(|it| *it = new.clone()))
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
                act=move || change(&|steps| steps.swap(index - 1, index))
            />
            <Tool
                symbol="x"
                label="Remove the step"
                act=move || change(&|steps| drop(steps.remove(index)))
            />
        </li>
    }
    .into_any()
}
