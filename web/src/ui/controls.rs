//! Buttons and inputs.

use docschema_web_model::route::has_address;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::{download, icon};
use crate::client::{self, Answer};
use crate::task::Task;

/// A button that shows only an icon.
#[component]
pub fn Tool(
    symbol: &'static str,
    #[prop(into)] label: String,
    #[prop(into, default = true.into())] enabled: Signal<bool>,
    #[prop(into)] act: Callback<()>,
) -> impl IntoView {
    let title = label.clone();
    view! {
        <button
            type="button"
            class="quiet"
            aria-label=label
            title=title
            disabled=move || !enabled.get()
            on:click=move |_| act.run(())
        >
            {icon(symbol)}
        </button>
    }
    .into_any()
}

#[component]
pub fn Menu(
    /// Values with their labels.
    #[prop(into)]
    options: Signal<Vec<(String, String)>>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] choose: Callback<String>,
) -> impl IntoView {
    let options = Memo::new(move |_| options.get());
    let option = move |(own, label): (String, String)| {
        let shown = own.clone();
        view! { <option value=shown prop:selected=move || value.get() == own>{label}</option> }
    };
    view! {
        <select on:change=move |event| choose.run(event_target_value(&event))>
            {move || options.get().into_iter().map(option).collect_view()}
        </select>
    }
    .into_any()
}

/// Options for a [`Menu`] that are their own labels, after one for the empty value.
pub fn options(none: &str, names: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
    let named = names.into_iter().map(|name| (name.clone(), name));
    std::iter::once((String::new(), none.to_owned())).chain(named).collect()
}

/// Chooses between two ways to see one thing.
#[component]
pub fn Switch(labels: [&'static str; 2], second: RwSignal<bool>) -> impl IntoView {
    let side = move |(label, is_second): (&'static str, bool)| {
        let pressed = move || (second.get() == is_second).to_string();
        view! {
            <button type="button" aria-pressed=pressed on:click=move |_| second.set(is_second)>
                {label}
            </button>
        }
    };
    view! {
        <div class="switch">{labels.into_iter().zip([false, true]).map(side).collect_view()}</div>
    }
}

pub fn field_search(text: RwSignal<String>) -> AnyView {
    const PROMPT: &str = "Find a field";
    view! {
        <label class="search">
            {icon("search")}
            <input type="search" aria-label=PROMPT placeholder=PROMPT bind:value=text />
        </label>
    }
    .into_any()
}

/// Asks for the name of something new.
#[component]
pub fn NameForm(
    label: &'static str,
    example: &'static str,
    task: Task,
    #[prop(into)] create: Callback<String>,
    /// While true, it cannot be submitted.
    #[prop(optional, into)]
    held: Signal<bool>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let name = RwSignal::new(String::new());
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        match name.get().trim() {
            name if has_address(name) => create.run(name.to_owned()),
            _ => {
                let advice = "A name cannot be blank, or only one or two dots.";
                task.problem.set(Some(client::problem("Choose another name", advice)));
            }
        }
    };
    view! {
        <form class="stack" on:submit=submit>
            <label class="stacked">
                {label}
                <input required autofocus placeholder=example bind:value=name />
            </label>
            {children.map(|children| children())}
            {task.status()}
            <footer>
                <button class="primary" disabled=move || task.is_running() || held.get()>
                    "Create"
                </button>
            </footer>
        </form>
    }
}

/// Saves as `file` the table that `fetch` gives.
pub fn download_button<F: Future<Output = Answer<String>> + 'static>(
    file: String,
    fetch: impl Fn() -> F + Send + 'static,
) -> AnyView {
    let task = Task::new();
    let start = move |_| {
        let file = file.clone();
        task.start(fetch(), move |table| download(&file, &table));
    };
    view! {
        <button type="button" class="link" disabled=move || task.is_running() on:click=start>
            "Download the whole list"
        </button>
        {task.status()}
    }
    .into_any()
}

/// A button that reads a JSON file.
#[component]
pub fn OpenFile(
    label: &'static str,
    task: Task,
    #[prop(into)] opened: Callback<String>,
) -> impl IntoView {
    let chosen = move |event| {
        let input: HtmlInputElement = event_target(&event);
        if let Some(file) = input.files().and_then(|files| files.get(0)) {
            task.start(read(file), move |text| opened.run(text));
        }
        input.set_value("");
    };
    view! {
        <label class="button">
            {icon("upload")}{label}
            <input class="visually-hidden" type="file" accept=".json,application/json" on:change=chosen />
        </label>
    }
}

/// The browser decodes UTF-8 and drops a byte-order mark.
async fn read(file: web_sys::File) -> Answer<String> {
    const MAX_MEGABYTES: f64 = 16.0;
    let refusal =
        |cause: &str| client::problem("Not opened", &format!("The file {} {cause}.", file.name()));
    if file.size() > MAX_MEGABYTES * 1024.0 * 1024.0 {
        return Err(refusal(&format!("is larger than {MAX_MEGABYTES} MB")));
    }
    let text = file.text().await.ok().and_then(|text| text.as_string());
    let text = text.ok_or_else(|| refusal("cannot be read"))?;
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        return Err(refusal("is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text)
}
