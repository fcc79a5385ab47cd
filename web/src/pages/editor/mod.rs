//! The schema editor: fields, text and consequences side by side.

mod consequences;
mod draft;
mod inspector;
mod publish;
mod sending;
mod setting;
mod tree;

use docschema_core::evolution::Decision;
use docschema_core::version::Version;
use docschema_web_model::keywords::vocabulary;
use docschema_web_model::route::Tab;
use leptos::prelude::*;
use wasm_split_helpers::wasm_split;
use web_sys::KeyboardEvent;

use super::schema_heading;
use crate::bucket::Bucket;
use crate::kept::Other;
use crate::parts::{Part, lazy, part};
use crate::ui::controls::{Switch, Tool};
use crate::ui::merge::Merge;
use crate::ui::text::TextArea;
use crate::ui::{Dialog, Tone, local_time, toast};
use draft::Draft;
use sending::Sending;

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
        let in_input =
            matches!(&*event_target::<web_sys::Element>(&key).tag_name(), "INPUT" | "TEXTAREA");
        if (key.ctrl_key() || key.meta_key()) && key.key().eq_ignore_ascii_case("z") && !in_input {
            key.prevent_default();
            buffer.step(key.shift_key());
        }
    };
    let sending = Sending::new(draft);
    let (reviewing, as_text, is_typing) =
        (sending.reviewing, RwSignal::new(false), RwSignal::new(false));
    let words = move || vocabulary(&draft.parsed().root, &bucket.schema_names()).to_string();
    view! {
        {schema_heading(bucket, &name, &Tab::Edit, actions(sending, as_text, is_typing))}
        {other_drafts(draft)}
        <div class="panes editor" class:as-text=as_text>
            <section class="pane fields" aria-label="Fields" on:keydown=undo_by_key>
                <tree::Tree draft />
                <inspector::Inspector
                    draft
                    on:input=move |_| is_typing.set(true)
                    on:change=move |_| _ = is_typing.try_set(false)
                    on:focusout=move |_| _ = is_typing.try_set(false)
                />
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
            {lazy(move || review(sending))}
        </Dialog>
    }
}

#[wasm_split(publishing, fallible)]
fn review(sending: Sending) -> Part {
    part(move || {
        let Sending { draft, task, .. } = sending;
        // A choice made against one version says nothing about the next.
        let newer =
            Memo::new(move |_| draft.current().filter(|_| draft.is_behind() && !task.is_running()));
        move || match newer.get() {
            Some(version) => untrack(|| merge(draft, version)),
            None => view! { <publish::Publishing sending /> }.into_any(),
        }
    })
}

fn merge(draft: Draft, version: Version) -> AnyView {
    let title = format!("Someone published {version} first");
    let captions = [format!("{version} (current)"), "Your draft, merged".into()];
    let done = move |text: String| draft.rebase(&text);
    let renames = draft.origin.get().renames;
    view! {
        <Merge title captions sides=draft.sides() merge=Box::new(move |sides, choose| renames.merge(sides, choose)) done />
    }.into_any()
}

fn other_drafts(draft: Draft) -> impl IntoView {
    let others = Memo::new(move |_| draft.others());
    let offer = move |other: Other| {
        let time = other.time.map(|time| format!(", last changed {}", local_time(&time.into())));
        view! {
            <p class="banner">
                {format!("Another tab made a draft of this schema{}.", time.unwrap_or_default())}
                <button type="button" class="link" on:click=move |_| draft.switch(other.clone())>
                    "Switch to it"
                </button>
            </p>
        }
    };
    move || others.get().into_iter().map(offer).collect_view()
}

/// `is_typing` is whether a setting holds text that the draft gets when the focus leaves it.
fn actions(sending: Sending, as_text: RwSignal<bool>, is_typing: RwSignal<bool>) -> AnyView {
    let Sending { draft, reviewing, .. } = sending;
    let buffer = draft.buffer;
    let discard = move || {
        draft.discard();
        toast(Tone::Plain, "Draft discarded. Undo brings it back.");
    };
    // Should the engine fail here, the server still judges the draft.
    let is_ruled_out = move || match draft.analysis.answer.get().as_deref() {
        _ if is_typing.get() => false,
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
