//! Pieces that several pages use.

pub mod chart;
pub mod controls;
mod dialog;
pub mod outcome;
pub mod report;
pub mod text;
mod toast;

use docschema_api::Publication;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, HtmlAnchorElement, HtmlElement, Url};

pub use dialog::Dialog;
pub use toast::{Toasts, toast};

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
pub fn loading(task: Task, retry: impl Fn() + Copy + Send + Sync + 'static) -> AnyView {
    let retry = Callback::new(move |()| retry());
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

/// Such as `1 document` or `12,000 documents`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", digits(number), if number == 1 { "" } else { "s" })
}

pub fn digits(number: u64) -> String {
    js_sys::Number::from(number as f64).to_locale_string("en").into()
}

/// Why, when and by whom, with the time in the reader's zone.
pub fn published(Publication { message, time, author, .. }: Publication) -> AnyView {
    let options = js_sys::JSON::parse(r#"{"dateStyle":"medium","timeStyle":"short"}"#);
    let date = js_sys::Date::new(&time.as_str().into());
    let local =
        String::from(date.to_locale_string("default", &options.unwrap_or(JsValue::UNDEFINED)));
    view! {
        <p>{message}</p>
        <p class="byline">
            <time datetime=time>{local}</time>
            {author.map(|name| format!(" · {name}"))}
        </p>
    }
    .into_any()
}

/// The engine words its messages in lower case, to follow a colon.
pub fn sentence(message: &str) -> String {
    // A first word such as `maxLength` or `hr-person` is a name, and keeps its case.
    if message.chars().take_while(|letter| *letter != ' ').any(|letter| !letter.is_lowercase()) {
        return message.to_owned();
    }
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Focuses an element once the view has caught up with its signals.
pub fn focus(id: &str) {
    let id = id.to_owned();
    request_animation_frame(move || {
        let Some(element) = document().get_element_by_id(&id) else { return };
        drop(element.unchecked_ref::<HtmlElement>().focus());
        element.dyn_ref().inspect(|input: &&web_sys::HtmlInputElement| input.select());
    });
}

/// Has the browser save `text` as a file.
pub fn download(name: &str, text: &str) {
    let save = || {
        let blob = Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into()))?;
        let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        link.set_href(&Url::create_object_url_with_blob(&blob)?);
        link.set_download(name);
        link.click();
        Url::revoke_object_url(&link.href())
    };
    if save().is_err() {
        toast(Tone::Bad, format!("The browser could not save {name}"));
    }
}

/// A message as a sentence, with what the engine quotes in backticks set as code.
pub fn prose(message: &str) -> AnyView {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.to_owned().into_any(),
        _ => view! { <code>{piece.to_owned()}</code> }.into_any(),
    };
    sentence(message).split('`').enumerate().map(piece).collect_view().into_any()
}

pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question) == Ok(true)
}
