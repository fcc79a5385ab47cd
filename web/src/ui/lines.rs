//! An input for text that looks like one line, and grows when the text has more.

use docschema_web_model::lines::retyped;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlElement, HtmlTextAreaElement, KeyboardEvent};

const MAX_ROWS: usize = 12;

/// When the text is handed over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Commit {
    AsTyped,
    /// On Enter, or when the focus leaves.
    WhenDone,
}

/// `set` says whether it took the text.
pub fn lines(
    value: Signal<String>,
    commit: Commit,
    set: impl Fn(String) -> bool + Send + Sync + 'static,
) -> AnyView {
    let (set, typed_rows) = (Callback::new(set), RwSignal::new(None));
    let rows_of = |text: &str| text.split('\n').take(MAX_ROWS).count();
    let hand_over = move |event: &Event| {
        let area: HtmlTextAreaElement = event_target(event);
        // A control can lose the focus by being removed, when its text is already gone.
        let Some(old) = value.try_get_untracked() else { return };
        typed_rows.try_set(None);
        if set.try_run(retyped(&old, &area.value())) == Some(false) {
            area.set_value(&old);
        }
    };
    let typed = move |event: Event| match commit {
        Commit::AsTyped => hand_over(&event),
        Commit::WhenDone => typed_rows.set(Some(rows_of(&event_target_value(&event)))),
    };
    let done = move |event: Event| {
        if commit == Commit::WhenDone {
            hand_over(&event);
        }
    };
    view! {
        <textarea
            class="lines"
            rows=move || typed_rows.get().unwrap_or_else(|| rows_of(&value.read()))
            prop:value=value
            on:input=typed
            on:change=done
            on:keydown=enter
        ></textarea>
    }
    .into_any()
}

/// In a single line, Enter does what it does in any input, and Shift+Enter starts a second.
fn enter(key: KeyboardEvent) {
    let area: HtmlTextAreaElement = event_target(&key);
    if key.key() != "Enter" || key.shift_key() || key.is_composing() || area.value().contains('\n')
    {
        return;
    }
    key.prevent_default();
    let form = area.closest("form").ok().flatten();
    match form.and_then(|form| form.query_selector("button:not([type])").ok()?) {
        Some(submit) => submit.unchecked_ref::<HtmlElement>().click(),
        None => drop(area.blur().and_then(|()| area.focus())),
    }
}
