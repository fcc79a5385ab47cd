//! Compares any two schemas, wholly in the browser.

use docschema_core::compat::{Bump, Place, Report};
use docschema_web_model::analysis::CompareTexts;
use docschema_web_model::keywords::vocabulary;
use leptos::prelude::*;
use serde_json::json;

use crate::analyst::analyse;
use crate::storage;
use crate::task::Task;
use crate::ui::controls::OpenFile;
use crate::ui::text::{Buffer, TextArea};
use crate::ui::{Tone, heading, notice, report};

#[component]
pub fn Compare() -> impl IntoView {
    let (old, new) = (remembered("compare:old", 1), remembered("compare:new", 10));
    let analysis = analyse(None, move || Some(CompareTexts { old: old.text(), new: new.text() }));
    Effect::new(move |_| {
        let Some(answer) = analysis.answer.get() else { return };
        let fault = |in_old| answer.as_ref().as_ref().err().filter(|fault| fault.in_old == in_old);
        old.mark(fault(true), &[]);
        new.mark(fault(false), answer.as_ref().as_ref().map_or(&[], |report| &report.lint));
    });
    let locate = Callback::new(move |(place, _): (Place, String)| {
        place.span.into_iter().for_each(|span| new.reveal(span))
    });
    let shown = move |found: &Report| {
        let (changes, lint) = (
            report::changes(&found.changes, Some(locate)),
            report::lint(&found.lint, Some(locate)),
        );
        (least_step(found.bump), report::answers(found), changes, report::witnesses(found), lint)
            .into_any()
    };
    let note = view! { <p class="muted">"Nothing you paste here leaves this browser."</p> };
    view! {
        {heading("Compare two schemas".into(), note.into_any())}
        <div class="panes compare">
            {side("Old schema", old)}
            {side("New schema", new)}
            <section
                class="pane consequences"
                aria-label="Result"
                aria-busy=move || analysis.pending.get().to_string()
            >
                <header><h2>"Result"</h2></header>
                <div class="scroll" tabindex="0">{move || report::analysed(analysis, shown)}</div>
            </section>
        </div>
    }
}

fn side(label: &'static str, buffer: Buffer) -> AnyView {
    let task = Task::new();
    let words = move || {
        vocabulary(&serde_json::from_str(&buffer.text()).unwrap_or_default(), &[]).to_string()
    };
    view! {
        <section class="pane" aria-label=label>
            <header>
                <h2>{label}</h2>
                <OpenFile label="Open" task opened=move |text: String| buffer.replace(&text) />
            </header>
            {task.status()}
            <TextArea buffer label vocabulary=words />
        </section>
    }
    .into_any()
}

fn least_step(bump: Bump) -> AnyView {
    match bump {
        Bump::Patch => {
            notice(Tone::Good, "A patch version", "Both accept exactly the same documents.")
        }
        Bump::Minor => notice(
            Tone::Good,
            "A minor version",
            "Old and new programs can read each other's documents.",
        ),
        Bump::Major => {
            notice(Tone::Bad, "A major version", "At least one question is not answered yes.")
        }
    }
}

/// The text last typed under `key`, or else a sample.
fn remembered(key: &'static str, least_quantity: u8) -> Buffer {
    let sample = json!({
        "type": "object",
        "properties": {"sku": {"type": "string"}, "quantity": {"type": "integer", "minimum": least_quantity}},
        "required": ["sku"],
    });
    let buffer = Buffer::new(storage::read(key).unwrap_or_else(|| format!("{sample:#}")));
    Effect::new(move |_| storage::write(key, Some(&buffer.text())));
    buffer
}
