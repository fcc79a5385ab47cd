//! Loads a file of documents: what it holds, how to store them, and what came of it.

mod choices;
mod contents;
mod importing;

use std::cell::Cell;

use docschema_api::{FilePreview, PreviewOptions};
use docschema_core::table::{DateOrder, DecimalMark};
use docschema_web_model::import::is_table;
use docschema_web_model::route::Page;
use leptos::prelude::*;
use web_sys::{DragEvent, File, HtmlInputElement};

use crate::bucket::Bucket;
use crate::navigation;
use crate::roles::{self, Role};
use crate::task::Task;
use crate::ui::controls::Menu;
use crate::ui::{bytes, heading, icon, waiting};

thread_local! {
    /// What another view has handed over.
    static OFFERED: Cell<Option<File>> = const { Cell::new(None) };
}

/// Goes to this page, with `text` as the file called `name`.
pub fn load_text(bucket: Bucket, name: &str, text: &str) {
    OFFERED.set(File::new_with_str_sequence(&js_sys::Array::of1(&text.into()), name).ok());
    navigation::go(&bucket.route(Page::Load));
}

#[component]
pub fn Load(bucket: Bucket) -> impl IntoView {
    let file = RwSignal::new_local(OFFERED.take());
    let (options, preview) =
        (RwSignal::new(PreviewOptions::default()), RwSignal::new(None::<FilePreview>));
    let (reading, importing, is_over) =
        (Task::new(), Task::for_rewriting(|| {}), RwSignal::new(false));
    Effect::new(move |_| {
        preview.set(None);
        let Some(file) = file.get() else { return };
        let answer = bucket.client().preview_file(file, options.get(), reading.watcher());
        reading.start(answer, move |found| preview.set(Some(found)));
    });
    let is_held = move || importing.is_running() || roles::lacks(Role::Write, bucket);
    let take = move |files: Option<web_sys::FileList>| {
        if let Some(chosen) = files.and_then(|files| files.get(0)).filter(|_| !is_held()) {
            importing.abandon();
            options.set(PreviewOptions::default());
            file.set(Some(chosen));
        }
    };
    let chosen = move |event| {
        let input: HtmlInputElement = event_target(&event);
        take(input.files());
        input.set_value("");
    };
    // Unless prevented, the browser would leave the page to show the file.
    let hover = move |event: DragEvent| {
        event.prevent_default();
        is_over.set(true);
    };
    let dropped = move |event: DragEvent| {
        event.prevent_default();
        is_over.set(false);
        take(event.data_transfer().and_then(|transfer| transfer.files()));
    };
    let caption = move || match file.get() {
        Some(file) => (file.name(), bytes(file.size() as u64)),
        None => (
            "Drop a file here".into(),
            "JSON, JSON Lines or CSV. Nothing is stored until you import it.".into(),
        ),
    };
    let spelling = move || {
        let is_keyed =
            options.read().keyed.is_some() || preview.read().as_ref().is_some_and(|it| it.keyed);
        match is_table(&file.get()?.name()) {
            true => Some(notation(options)),
            false => is_keyed.then(|| keyed(options)),
        }
    };
    let content = move || {
        let (file, preview) = (file.get()?, preview.get()?);
        let form = untrack(|| importing::form(bucket, file, options.get(), &preview, importing));
        Some((contents::contents(&preview), form))
    };
    view! {
        {heading("Load data".into(), ().into_any())}
        <div class="page load" on:dragover=hover on:dragleave=move |_| is_over.set(false) on:drop=dropped>
            {roles::explain(Role::Write, bucket)}
            <div class="drop" class:over=is_over class:filled=move || file.read().is_some()>
                {icon("files")}
                <div class="grow">
                    <strong>{move || caption().0}</strong>
                    <p class="muted">{move || caption().1}</p>
                </div>
                <fieldset class="filters" aria-label="How the file is read" disabled=is_held>
                    {spelling}
                    <label class="button">
                        {icon("upload")}
                        "Choose a file"
                        <input class="visually-hidden" type="file" accept=".json,.jsonl,.ndjson,.csv,.tsv" on:change=chosen />
                    </label>
                </fieldset>
            </div>
            {move || reading.is_running().then(|| waiting("Reading the file…"))}
            {reading.status()}
            {content}
        </div>
    }
}

fn keyed(options: RwSignal<PreviewOptions>) -> AnyView {
    let set = move |event| options.write().keyed = Some(event_target_checked(&event));
    view! {
        <label class="inline">
            <input type="checkbox" prop:checked=move || options.read().keyed != Some(false) on:change=set />
            "Each member is a document"
        </label>
    }
    .into_any()
}

fn notation(options: RwSignal<PreviewOptions>) -> AnyView {
    let marks = [
        (None, "Detect"),
        (Some(DecimalMark::Point), "1,234.5"),
        (Some(DecimalMark::Comma), "1.234,5"),
    ];
    let orders = [
        (None, "Detect"),
        (Some(DateOrder::DayFirst), "Day first"),
        (Some(DateOrder::MonthFirst), "Month first"),
    ];
    (
        menu(
            "Numbers",
            marks,
            move || options.read().decimal,
            move |it| options.write().decimal = it,
        ),
        menu("Dates", orders, move || options.read().dates, move |it| options.write().dates = it),
    )
        .into_any()
}

/// A labelled menu of a few values.
fn menu<T: Copy + PartialEq + Send + Sync + 'static, const N: usize>(
    label: &'static str,
    choices: [(T, &'static str); N],
    get: impl Fn() -> T + Send + Sync + 'static,
    set: impl Fn(T) + Send + Sync + 'static,
) -> AnyView {
    let options = choices.map(|(_, name)| (name.to_owned(), name.to_owned())).to_vec();
    let value = move || choices.iter().find(|it| it.0 == get()).map_or("", |it| it.1).to_owned();
    let choose =
        move |name: String| choices.iter().filter(|it| it.1 == name).for_each(|it| set(it.0));
    view! { <label class="inline"><span>{label}</span><Menu options value=Signal::derive(value) choose /></label> }
        .into_any()
}
