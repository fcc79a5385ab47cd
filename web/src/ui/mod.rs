//! Pieces that several pages use.

mod browser;
pub mod chart;
pub mod controls;
pub mod diagram;
mod dialog;
pub mod lines;
pub mod merge;
pub mod outcome;
pub mod report;
pub mod steps;
pub mod text;
mod toast;
pub mod trend;
mod words;

use docschema_api::Publication;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

pub use browser::{confirm, download, focus, matches_pattern, save};
pub use dialog::Dialog;
pub use toast::{Toasts, toast};
pub use words::{bytes, count, digits, percent, sentence};

use crate::session;
use crate::task::Task;

/// Ordered from harmless to harmful.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Plain,
    Good,
    Caution,
    Bad,
}

impl Tone {
    pub fn class(self, base: &str) -> String {
        format!("{base} {}", self.name())
    }

    /// Each tone has an icon of the same name, so that colour is never the only sign.
    pub fn icon(self) -> AnyView {
        icon(self.name())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Caution => "caution",
            Self::Bad => "bad",
        }
    }
}

/// Names are those in web/style/icons.css.
pub fn icon(name: &str) -> AnyView {
    view! { <span class=format!("icon i-{name}") aria-hidden="true"></span> }.into_any()
}

pub fn badge(tone: Tone, text: impl Into<String>) -> AnyView {
    view! { <span class=tone.class("badge")>{text.into()}</span> }.into_any()
}

pub fn notice(tone: Tone, title: &str, detail: &str) -> AnyView {
    view! {
        <div class=tone.class("notice") role=(tone == Tone::Bad).then_some("alert")>
            {tone.icon()}
            <div><strong>{title.to_owned()}</strong><p>{prose(detail)}</p></div>
        </div>
    }
    .into_any()
}

/// For when the worker failed, rather than found a fault.
pub fn no_answer(cause: &str) -> AnyView {
    notice(Tone::Bad, "The engine gave no answer", cause)
}

/// Ends a list that shows only `shown` of its `total` items.
pub fn others(total: usize, shown: usize) -> Option<AnyView> {
    let more = count(total.saturating_sub(shown) as u64, "other");
    (total > shown).then(|| view! { <p class="muted">"And " {more} "."</p> }.into_any())
}

pub fn empty(symbol: &str, title: &str, advice: &str, action: AnyView) -> AnyView {
    view! {
        <div class="empty">
            {icon(symbol)}
            <h2>{title.to_owned()}</h2>
            <p>{advice.to_owned()}</p>
            {action}
        </div>
    }
    .into_any()
}

pub fn waiting(what: &'static str) -> AnyView {
    view! { <p class="waiting" role="status">{icon("spinner")}{what}</p> }.into_any()
}

/// Stands in for what `task` is fetching, or says why it failed.
pub fn loading(task: Task, retry: Callback<()>) -> AnyView {
    Effect::new(move |_| {
        let lacked_token = task.problem.get().is_some_and(|problem| problem.status == 401);
        if lacked_token && !session::is_refused() {
            untrack(|| retry.run(()));
        }
    });
    let state = move || match task.problem.get() {
        None => waiting("Loading…"),
        Some(problem) => {
            let again = view! {
                <button type="button" on:click=move |_| retry.run(())>"Try again"</button>
            };
            empty("unplugged", &problem.title, &sentence(&problem.detail), again.into_any())
        }
    };
    state.into_any()
}

/// The top of a page, which also names the browser's tab.
pub fn heading(title: String, beside: AnyView) -> AnyView {
    crate::navigation::set_title(&title);
    view! { <header class="heading"><h1>{title}</h1>{beside}</header> }.into_any()
}

/// Why, when and by whom, with the time in the reader's zone.
pub fn published(Publication { message, time, author, .. }: Publication) -> AnyView {
    let local = local_time(&time.as_str().into());
    view! {
        <p>{message}</p>
        <p class="byline">
            <time datetime=time>{local}</time>
            {author.map(|name| format!(" · {name}"))}
        </p>
    }
    .into_any()
}

/// A time, given as text or in milliseconds, in the reader's zone.
pub fn local_time(time: &JsValue) -> String {
    let options = js_sys::JSON::parse(r#"{"dateStyle":"medium","timeStyle":"short"}"#);
    js_sys::Date::new(time)
        .to_locale_string("default", &options.unwrap_or(JsValue::UNDEFINED))
        .into()
}

/// A message as a sentence, with what the engine quotes in backticks set as code.
pub fn prose(message: &str) -> AnyView {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.to_owned().into_any(),
        _ => view! { <code>{piece.to_owned()}</code> }.into_any(),
    };
    sentence(message).split('`').enumerate().map(piece).collect_view().into_any()
}
