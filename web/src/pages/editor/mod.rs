//! The schema editor: fields, text and consequences side by side.

mod conflict;
mod consequences;
mod draft;
mod inspector;
mod publish;
mod setting;
mod tree;

use docschema_core::evolution::Decision;
use docschema_web_model::keywords::vocabulary;
use docschema_web_model::route::Tab;
use leptos::prelude::*;
use wasm_split_helpers::wasm_split;
use web_sys::KeyboardEvent;

use super::schema_heading;
use crate::bucket::Bucket;
use crate::parts::{Part, lazy, part};
use crate::ui::controls::{Switch, Tool};
use crate::ui::text::TextArea;
use crate::ui::{Dialog, Tone, toast};
use draft::Draft;

#[component]
pub fn Editor(bucket: Bucket, name: String) -> impl IntoView {
    let draft = untrack(|| Draft::open(bucket, name.clone()));
    let buffer = draft.buffer;
    Effect::new(move |_| match draft.analysis.answer.get().as_deref() {
        Some(Ok(review)) => buffer.mark(None, &review.report.lint),
        Some(Err(fault)) => buffer.mark(Some(fault), &[]),
        None => {}
    });
    let undo_by_key = move |key: KeyboardEvent| {
        let in_input = event_target::<web_sys::Element>(&key).tag_name() == "INPUT";
        if (key.ctrl_key() || key.meta_key()) && key.key().eq_ignore_ascii_case("z") && !in_input {
            key.prevent_default();
            buffer.step(key.shift_key());
        }
    };
    let (reviewing, as_text) = (RwSignal::new(false), RwSignal::new(false));
    let words = move || vocabulary(&draft.parsed().root, &bucket.schema_names()).to_string();
    view! {
        {schema_heading(bucket, &name, &Tab::Edit, actions(draft, reviewing, as_text))}
        <div class="panes editor" class:as-text=as_text>
            <section class="pane fields" aria-label="Fields" on:keydown=undo_by_key>
                <tree::Tree draft />
                <inspector::Inspector draft />
            </section>
            <section class="pane source" aria-label="Text">
                <header>
                    <h2>"JSON Schema"</h2>
                    <span class="muted">"Ctrl+Space completes"</span>
                </header>
                <TextArea
                    buffer
                    label="Schema text"
                    cursor=move |at: String| draft.follow_cursor(at)
                    vocabulary=words
                />
            </section>
            <consequences::Consequences draft reviewing />
        </div>
        <Dialog open=reviewing title=format!("Publish {name}") wide=true>
            {lazy(move || review(draft, reviewing))}
        </Dialog>
    }
}

#[wasm_split(publishing, fallible)]
fn review(draft: Draft, reviewing: RwSignal<bool>) -> Part {
    part(move || {
        let is_behind = Memo::new(move |_| draft.is_behind());
        move || match is_behind.get() {
            true => view! { <conflict::Merge draft /> }.into_any(),
            false => view! { <publish::Publishing draft reviewing /> }.into_any(),
        }
    })
}

fn actions(draft: Draft, reviewing: RwSignal<bool>, as_text: RwSignal<bool>) -> AnyView {
    let buffer = draft.buffer;
    let discard = move || {
        draft.discard();
        toast(Tone::Plain, "Draft discarded. Undo brings it back.");
    };
    // Should the engine fail here, the server still judges the draft.
    let is_ruled_out = move || match draft.analysis.answer.get().as_deref() {
        _ if draft.analysis.pending.get() => !draft.changed.get() && draft.current().is_some(),
        Some(Ok(review)) => review.decision == Decision::Unchanged && !draft.is_behind(),
        Some(Err(_)) => true,
        None => false,
    };
    view! {
        <Switch labels=["Fields", "Text"] second=as_text />
        <Tool
            symbol="undo"
            label="Undo"
            enabled=Signal::derive(move || buffer.can_step(false))
            act=move || buffer.step(false)
        />
        <Tool
            symbol="redo"
            label="Redo"
            enabled=Signal::derive(move || buffer.can_step(true))
            act=move || buffer.step(true)
        />
        <Tool symbol="trash" label="Discard the draft" enabled=draft.changed act=discard />
        <button
            type="button"
            class="primary"
            disabled=is_ruled_out
            on:click=move |_| reviewing.set(true)
        >
            "Review and publish"
        </button>
    }
    .into_any()
}
