//! Edits the steps of a migration.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_web_model::analysis::ProposeSteps;
use docschema_web_model::outline::outline;
use leptos::prelude::*;
use serde_json::Value;

use super::Plan;
use super::trial::Trial;
use crate::analyst::analyse;
use crate::ui::steps::{add_button, step_list};
use crate::ui::{Tone, notice};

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
    let steps = Signal::derive(move || plan.steps().unwrap_or_default());
    let set = Callback::new(move |all| plan.change(|steps| *steps = all));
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
    view! {
        <div class="stack migration" aria-busy=move || proposal.pending.get().to_string()>
            {notes}
            {step_list(steps, set, paths)}
            <div class="inline" hidden=move || proposal.pending.get()>
                {add_button(steps, set)}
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
