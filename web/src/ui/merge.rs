//! Merges the user's work with what someone else stored first, asking where they conflict.

use std::collections::BTreeMap;

use docschema_web_model::merge::{Choose, Conflict, Merged, Side};
use leptos::prelude::*;
use serde_json::Value;

use super::report::field_name;
use super::text::diff;
use super::{Tone, count, notice};

type Merger = Box<dyn Fn([&Value; 3], Choose<'_>) -> Merged + Send + Sync>;
type Choices = RwSignal<BTreeMap<String, Side>>;

#[component]
pub fn Merge(
    title: String,
    /// Of their side, and of the result.
    captions: [String; 2],
    /// The base, my side and their side.
    sides: [Value; 3],
    merge: Merger,
    /// Takes the text of the result.
    #[prop(into)]
    done: Callback<String>,
) -> impl IntoView {
    let (choices, theirs) = (Choices::default(), format!("{:#}", sides[2]));
    let merged = Memo::new(move |_| {
        let choose = |at: &str| choices.read().get(at).copied().unwrap_or(Side::Mine);
        merge(sides.each_ref(), &choose)
    });
    let conflicts = Memo::new(move |_| merged.get().conflicts);
    let text = move || format!("{:#}", merged.read().value);
    let explanation = move || {
        let detail = match conflicts.read().len() {
            0 => "Your changes and theirs do not overlap, so both are kept.".to_owned(),
            overlaps => format!(
                "You both changed {}. Choose which to keep; all else is merged.",
                count(overlaps as u64, "place")
            ),
        };
        notice(Tone::Caution, &title, &detail)
    };
    let is_undecided =
        move || conflicts.read().iter().any(|it| !choices.read().contains_key(&it.pointer));
    view! {
        <div class="review">
            <div class="scroll" tabindex="0">
                {explanation}
                {move || conflicts.get().into_iter().map(|it| conflict(it, choices)).collect_view()}
            </div>
            {move || diff(captions.clone(), theirs.clone(), text())}
        </div>
        <footer>
            <button
                type="button"
                class="primary"
                disabled=is_undecided
                on:click=move |_| done.run(text())
            >
                "Merge and review"
            </button>
        </footer>
    }
    .into_any()
}

fn conflict(Conflict { pointer, mine, theirs, cause }: Conflict, choices: Choices) -> AnyView {
    let option = |side: Side, label: &'static str, value: Option<Value>| {
        let (at, own) = (pointer.clone(), pointer.clone());
        let choose = move |_| choices.update(|choices| _ = choices.insert(at.clone(), side));
        let is_chosen = move || choices.read().get(&own) == Some(&side);
        let shown = value.map_or_else(|| "removed".to_owned(), |value| format!("{value:#}"));
        view! {
            <label>
                <input type="radio" name=format!("#{pointer}") prop:checked=is_chosen on:change=choose />
                <strong>{label}</strong>
                <code>{shown}</code>
            </label>
        }
    };
    view! {
        <fieldset class="conflict">
            <legend><code>{field_name(&pointer)}</code></legend>
            {cause.map(|cause| view! { <p class="muted">{cause}</p> })}
            {option(Side::Mine, "Yours", mine)}
            {option(Side::Theirs, "Theirs", theirs)}
        </fieldset>
    }
    .into_any()
}
