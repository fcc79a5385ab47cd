//! Merges a draft with a version that someone else published first.

use std::collections::BTreeMap;

use docschema_web_model::merge::{Conflict, Side, merge};
use leptos::prelude::*;
use serde_json::Value;

use super::draft::Draft;
use crate::ui::report::field_name;
use crate::ui::text::diff;
use crate::ui::{Tone, count, notice};

type Choices = RwSignal<BTreeMap<String, Side>>;

#[component]
pub fn Merge(draft: Draft) -> impl IntoView {
    let choices = Choices::default();
    let version = move || draft.current().map(String::from).unwrap_or_default();
    // A choice made against one version says nothing about the next.
    let current = Memo::new(move |_| draft.current());
    Effect::watch(move || current.get(), move |_, _, _| choices.set(BTreeMap::new()), false);
    let merged = Memo::new(move |_| {
        let schema =
            |version| serde_json::from_str::<Value>(&draft.text_of(version)).unwrap_or_default();
        let choose = |at: &str| choices.read().get(at).copied().unwrap_or(Side::Theirs);
        merge(&schema(draft.base.get()), &draft.parsed().root, &schema(current.get()), &choose)
    });
    let conflicts = Memo::new(move |_| merged.get().conflicts);
    let text = move || format!("{:#}", merged.read().schema);
    let explanation = move || {
        let detail = match conflicts.read().len() {
            0 => "Your changes and theirs do not overlap, so both are kept.".to_owned(),
            overlaps => format!(
                "You both changed {}. Choose which to keep; all else is merged.",
                count(overlaps as u64, "place")
            ),
        };
        notice(Tone::Caution, &format!("Someone published {} first", version()), &detail)
    };
    let difference = move || {
        let captions = [format!("{} (current)", version()), "Your draft, merged".into()];
        diff(captions, draft.text_of(current.get()), text())
    };
    let is_undecided =
        move || conflicts.read().iter().any(|it| !choices.read().contains_key(&it.pointer));
    view! {
        <div class="review">
            <div class="scroll" tabindex="0">
                {explanation}
                {move || conflicts.get().into_iter().map(|it| conflict(it, choices)).collect_view()}
            </div>
            {difference}
        </div>
        <footer>
            <button
                type="button"
                class="primary"
                disabled=is_undecided
                on:click=move |_| draft.rebase(&text())
            >
                "Merge and review"
            </button>
        </footer>
    }
}

fn conflict(Conflict { pointer, mine, theirs }: Conflict, choices: Choices) -> AnyView {
    let option = |side: Side, label: &'static str, value: Option<Value>| {
        let at = pointer.clone();
        let choose = move |_| choices.update(|choices| _ = choices.insert(at.clone(), side));
        let shown = value.map_or_else(|| "removed".to_owned(), |value| format!("{value:#}"));
        view! {
            <label>
                <input type="radio" name=pointer.clone() on:change=choose />
                <strong>{label}</strong>
                <code>{shown}</code>
            </label>
        }
    };
    view! {
        <fieldset class="conflict">
            <legend><code>{field_name(&pointer)}</code></legend>
            {option(Side::Mine, "Yours", mine)}
            {option(Side::Theirs, "Theirs", theirs)}
        </fieldset>
    }
    .into_any()
}
