//! Compares any two schemas or sets of schemas, wholly in the browser.

use docschema_core::compat::{Bump, Comparison, Lint, Place, Report, SetReport};
use docschema_web_model::analysis::CompareTexts;
use docschema_web_model::keywords::vocabulary;
use leptos::prelude::*;
use serde_json::json;

use crate::analyst::analyse;
use crate::storage;
use crate::task::Task;
use crate::ui::controls::OpenFile;
use crate::ui::report::Locate;
use crate::ui::text::{Buffer, TextArea};
use crate::ui::{Tone, count, heading, notice, others, report};

#[component]
pub fn Compare() -> impl IntoView {
    let (old, new) = (remembered("compare:old", 1), remembered("compare:new", 10));
    let analysis = analyse(None, move || Some(CompareTexts { old: old.text(), new: new.text() }));
    Effect::new(move |_| {
        let Some(answer) = analysis.answer.get() else { return };
        let fault = |in_old| answer.as_ref().as_ref().err().filter(|fault| fault.in_old == in_old);
        old.mark(fault(true), &[]);
        new.mark(fault(false), &answer.as_ref().as_ref().map(lint).unwrap_or_default());
    });
    let locate = Callback::new(move |(place, _): (Place, String)| {
        place.span.into_iter().for_each(|span| new.reveal(span))
    });
    let shown = move |found: &Comparison| match found {
        Comparison::One(found) => (least_step(found.bump), details(found, Some(locate))).into_any(),
        Comparison::Sets(found) => sets(found, Some(locate)),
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

fn lint(comparison: &Comparison) -> Vec<Lint> {
    match comparison {
        Comparison::One(found) => found.lint.clone(),
        Comparison::Sets(found) => {
            let kept = found.schemas.values().map(|each| &each.lint);
            kept.chain(found.added.values()).flatten().cloned().collect()
        }
    }
}

fn details(found: &Report, locate: Locate) -> AnyView {
    let renames = found.changes.iter().any(|it| it.to.is_some() && it.hurts_declared.is_empty());
    let caution = renames.then(|| {
        notice(
            Tone::Caution,
            "A field may have been renamed",
            "Publishing is refused if documents hold the old name.",
        )
    });
    let (changes, lint) =
        (report::changes(&found.changes, locate), report::lint(&found.lint, locate));
    (caution, report::answers(found), changes, report::witnesses(found), lint).into_any()
}

/// The schemas that differ, the worst first.
fn sets(found: &SetReport, locate: Locate) -> AnyView {
    let differs = |it: &Report| it.bump != Bump::Patch || !it.changes.is_empty();
    let mut changed: Vec<_> = found.schemas.iter().filter(|(_, it)| differs(it)).collect();
    changed.sort_by_key(|(_, it)| std::cmp::Reverse(it.bump));
    let totals = format!(
        "{} compared, {} changed.",
        count(found.schemas.len() as u64, "schema"),
        changed.len()
    );
    let listed = |tone, title, names: Vec<&str>| {
        (!names.is_empty()).then(|| notice(tone, title, &names.join(", ")))
    };
    let removed =
        listed(Tone::Bad, "Removed schemas", found.removed.iter().map(String::as_str).collect());
    let added =
        listed(Tone::Plain, "New schemas", found.added.keys().map(String::as_str).collect());
    let sections = changed.iter().take(report::MAX_LISTED).map(|&(name, each)| {
        let title = format!("{name}: {}", report::bump_name(each.bump));
        view! { <section class="stack" aria-label=name.clone()><h3>{title}</h3>{details(each, locate)}</section> }
    });
    let (totals, rest) = (view! { <p>{totals}</p> }, others(changed.len(), report::MAX_LISTED));
    (least_step(found.bump), totals, removed, added, sections.collect_view(), rest).into_any()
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
