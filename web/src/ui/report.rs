//! A comparison of two schemas, in plain words.

use docschema_core::compat::{Answer, Bump, Change, Direction, Lint, Place, Report, Verdict};
use docschema_core::json::pointer;
use docschema_web_model::analysis::Fault;
use leptos::prelude::*;
use serde_json::Value;

use super::{Tone, badge, no_answer, notice, others, prose, waiting};
use crate::analyst::Analysis;

/// A panel is no place for more; the diff has them all.
pub const MAX_LISTED: usize = 60;

/// Shows the place in the new schema, given also the path in documents.
pub type Locate = Option<Callback<(Place, String)>>;

pub fn bump_name(bump: Bump) -> &'static str {
    match bump {
        Bump::Patch => "patch",
        Bump::Minor => "minor",
        Bump::Major => "major",
    }
}

pub fn tone_of(change: &Change) -> Tone {
    match change.to {
        _ if !change.hurts_declared.is_empty() => Tone::Bad,
        Some(_) => Tone::Caution,
        None => Tone::Good,
    }
}

/// `shown` applied to the latest answer, or else what stands in its way.
pub fn analysed<T: Send + Sync>(
    analysis: Analysis<Result<T, Fault>>,
    shown: impl Fn(&T) -> AnyView,
) -> AnyView {
    match (analysis.answer.get().as_deref(), analysis.failure.get()) {
        (Some(Ok(answer)), _) => shown(answer),
        (Some(Err(fault)), _) => {
            let which = if fault.in_old { "The old schema" } else { "The schema" };
            let line =
                fault.position.map(|at| format!(" at line {}, column {}", at.line, at.column));
            notice(
                Tone::Bad,
                &format!("{which} has a fault{}", line.unwrap_or_default()),
                &fault.cause,
            )
        }
        (None, Some(cause)) => no_answer(&cause),
        (None, None) => waiting("Analysing…"),
    }
}

pub fn answers(report: &Report) -> AnyView {
    let both = Direction::BOTH.map(|direction| answer(direction, report.answer(direction)));
    view! { <div class="answers">{both}</div> }.into_any()
}

fn answer(direction: Direction, answer: &Answer) -> AnyView {
    let (tone, word, meaning) = match (answer.verdict, answer.declared) {
        (Verdict::Yes, _) => (Tone::Good, "Yes, proved", None),
        (_, Verdict::Yes) => (
            Tone::Good,
            "Yes, for declared fields",
            Some("Only one that uses an added or dropped name for something else could fail."),
        ),
        (_, Verdict::No) => (Tone::Bad, "No", None),
        (_, Verdict::Unknown) => (Tone::Caution, "Cannot tell", None),
    };

    let place = answer.place.as_deref().map(|path| format!(" (at {})", field_name(path)));
    let reason =
        answer.reason.as_deref().map(|it| prose(&(it.to_owned() + &place.unwrap_or_default())));

    view! {
        <section class="answer" aria-label=direction.question()>
            <h3>{direction.question()}</h3>
            <p class=tone.class("verdict")>{tone.icon()}{word}</p>
            {meaning.map(|meaning| view! { <p>{meaning}</p> })}
            {reason.map(|reason| view! { <p>{reason}</p> })}
        </section>
    }
    .into_any()
}

/// The documents that prove each no. Those with undeclared fields start folded.
pub fn witnesses(report: &Report) -> AnyView {
    let shown = |direction| {
        let answer = report.answer(direction);
        let caption = match direction {
            Direction::OldInNew => "A document valid before, refused now",
            Direction::NewInOld => "A document valid now, refused before",
        };
        answer.witness.as_ref().map(|it| witness(caption, it, answer.declared == Verdict::No))
    };
    Direction::BOTH.map(shown).into_any()
}

fn witness(caption: &'static str, document: &Value, open: bool) -> AnyView {
    let line = document.to_string();
    let text = if line.len() <= 36 { line } else { format!("{document:#}") };
    view! {
        <details class="witness" open=open>
            <summary>{caption}</summary>
            <pre tabindex="0">{text}</pre>
        </details>
    }
    .into_any()
}

pub fn changes(changes: &[Change], locate: Locate) -> AnyView {
    let mut worst_first: Vec<&Change> = changes.iter().collect();
    worst_first.sort_by_key(|change| std::cmp::Reverse(tone_of(change)));
    let items = worst_first.into_iter().map(|change| {
        let advice = change.advice.as_deref().filter(|_| tone_of(change) > Tone::Good);
        finding(tone_of(change), &change.path, &change.new, &change.message, advice, locate)
    });
    findings("Changes", changes.len(), items)
}

pub fn lint(lint: &[Lint], locate: Locate) -> AnyView {
    let items = lint
        .iter()
        .map(|it| finding(Tone::Caution, &it.place.pointer, &it.place, &it.message, None, locate));
    findings("Worth a look", lint.len(), items)
}

fn findings(title: &'static str, total: usize, items: impl Iterator<Item = AnyView>) -> AnyView {
    if total == 0 {
        return ().into_any();
    }
    view! {
        <section class="findings" aria-label=title>
            <h3>{title}{badge(Tone::Plain, total.to_string())}</h3>
            <ul>{items.take(MAX_LISTED).collect_view()}</ul>
            {others(total, MAX_LISTED)}
        </section>
    }
    .into_any()
}

fn finding(
    tone: Tone,
    path: &str,
    place: &Place,
    message: &str,
    advice: Option<&str>,
    locate: Locate,
) -> AnyView {
    let (name, target) = (field_name(path), (place.clone(), path.to_owned()));
    let field = match locate {
        Some(locate) => view! {
            <button type="button" class="link" on:click=move |_| locate.run(target.clone())>
                <code>{name}</code>
            </button>
        }
        .into_any(),
        None => view! { <code>{name}</code> }.into_any(),
    };
    view! {
        <li class=tone.class("finding")>
            {tone.icon()}
            <div>
                {field}
                <p>{prose(message)}</p>
                {advice.map(|advice| view! { <p class="muted">{prose(advice)}</p> })}
            </div>
        </li>
    }
    .into_any()
}

/// A JSON Pointer as people write it: `address.zip`.
pub fn field_name(path: &str) -> String {
    if path.is_empty() {
        "document".into()
    } else {
        pointer::segments(path).collect::<Vec<_>>().join(".")
    }
}
