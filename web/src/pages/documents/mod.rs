//! The documents of a bucket that a search finds, a page at a time. The address holds the search.

mod causes;
mod filters;
mod results;
mod table;

use docschema_api::{ExportFormat, ExportRequest};
use docschema_core::json::Document;
use docschema_core::select::Search;
use docschema_web_model::route::{Page, Route, Tab};
use docschema_web_model::search::can_be_fixed;
use leptos::prelude::*;

pub use filters::terms;

use crate::bucket::Bucket;
use crate::navigation;
use crate::task::Task;
use crate::ui::{count, digits, empty, heading, icon, loading, save};
use results::{PAGE_SIZE, Results};

#[component]
pub fn Documents(bucket: Bucket) -> impl IntoView {
    let address = Memo::new(|_| match navigation::current() {
        Route::Bucket(_, Page::Documents(search, page)) => (search, page),
        _ => (Search::ALL, 1),
    });
    let search = Memo::new(move |_| address.get().0);
    let results = Results::new(bucket, address);
    let is_empty = Memo::new(move |_| results.rows.read().is_empty());
    let has_failed = Memo::new(move |_| results.reading.problem.read().is_some());
    let content = move || match (has_failed.get(), is_empty.get()) {
        (true, _) => loading(results.reading, results.reload),
        (_, true) if results.reading.is_running() => results.reading.status().into_any(),
        (_, true) => nothing_found(bucket, address.get()),
        _ => table::table(bucket, results, search),
    };
    let fix = move || {
        let search = Some(search.get()).filter(can_be_fixed)?;
        Some(view! { <a class="button" href=bucket.href(Page::Fix(search))>"Fix these"</a> })
    };
    let add = move || {
        let schema = search.get().schema.filter(|name| bucket.current(name).is_some())?;
        Some(view! {
            <a class="button primary" href=bucket.schema_href(&schema, Tab::Form)>
                {icon("plus")}
                "New document"
            </a>
        })
    };
    let actions = view! {
        <div class="actions">
            <a class="button" href=bucket.href(Page::Load)>{icon("upload")}"Load data"</a>
            {add}
        </div>
    };
    let is_busy =
        move || (results.reading.is_running() || results.counting.is_running()).to_string();
    view! {
        {heading("Documents".into(), actions.into_any())}
        <div class="page wide" aria-busy=is_busy>
            {filters::filters(bucket, search)}
            {causes::causes(bucket, search, results.reading)}
            <div class="found" hidden=move || has_failed.get() || (is_empty.get() && !results.reading.is_running())>
                <p class="grow" role="status">{move || summary(results, address.read().1)}</p>
                {fix}
                {export(bucket, results, search)}
            </div>
            {content}
            {move || paging(bucket, results, address.get())}
        </div>
    }
}

fn summary(results: Results, page: u32) -> String {
    let (before, shown) = (u64::from(page - 1) * PAGE_SIZE, results.rows.read().len() as u64);
    let range = format!("{}–{}", digits(before + 1), digits(before + shown));
    match results.total.get() {
        _ if results.reading.is_running() => "Searching…".into(),
        Some(total) if total == shown => count(total, "document"),
        Some(total) => format!("{range} of {}", count(total, "document")),
        None if results.counting.is_running() => format!("{range}, counting the rest…"),
        None => format!("{range}; the rest could not be counted"),
    }
}

fn paging(bucket: Bucket, results: Results, (search, page): (Search, u32)) -> Option<AnyView> {
    let last = results.total.get().map(|total| total.div_ceil(PAGE_SIZE) as u32);
    let is_full = results.rows.read().len() as u64 == PAGE_SIZE;
    let has_next = last.map_or(is_full, |last| page < last);
    let link = |label: &'static str, to: Option<u32>| {
        let href = to.map(|to| bucket.href(Page::Documents(search.clone(), to)));
        view! { <a class="button" href=href>{label}</a> }
    };
    let of = last.map(|last| format!(" of {}", digits(last.into())));
    (!results.rows.read().is_empty() && (page > 1 || has_next)).then(|| {
        view! {
            <nav class="paging" aria-label="Pages">
                <p class="muted">"Page " {digits(page.into())} {of}</p>
                {link("First", (page > 1).then_some(1))}
                {link("Previous", (page > 1).then(|| page - 1))}
                {link("Next", has_next.then(|| page.saturating_add(1)))}
                {link("Last", last.filter(|_| has_next))}
            </nav>
        }
        .into_any()
    })
}

fn nothing_found(bucket: Bucket, (search, page): (Search, u32)) -> AnyView {
    let (title, advice, label, to) = if page > 1 {
        ("No such page", "The documents end before it.", "First page", Page::found(search))
    } else if search == Search::ALL {
        let advice = "Load a JSON, JSON Lines or CSV file, or fill in a schema's form.";
        ("No documents yet", advice, "Load a file", Page::Load)
    } else {
        let advice = "No document meets every part of the search.";
        ("Nothing found", advice, "Show all documents", Page::DOCUMENTS)
    };
    let action = view! { <a class="button" href=bucket.href(to)>{label}</a> };
    empty("files", title, advice, action.into_any())
}

/// Downloads all that the search finds, not only the page.
fn export(bucket: Bucket, results: Results, search: Memo<Search>) -> AnyView {
    let task = Task::new();
    let button = move |label: &'static str,
                       extension: &'static str,
                       format: Option<ExportFormat>| {
        let start = move |_| {
            // The embedded store keeps keys apart from the documents.
            let lacks_keys = results.rows.read().iter().all(|row| {
                Document::parse(row.document.get().as_bytes()).is_ok_and(|it| !it.has("_id"))
            });
            let (key, search) = (lacks_keys.then(|| "_id".into()), search.get());
            let file = format!("{}.{extension}", search.schema.clone().unwrap_or(bucket.name()));
            let request = ExportRequest { search: Some(search), key, format, ..Default::default() };
            task.start(bucket.client().export(request), move |lines| save(&file, &lines));
        };
        let is_held = move || task.is_running() || results.rows.read().is_empty();
        view! {
            <button type="button" aria-label=format!("Export {label}") disabled=is_held on:click=start>
                {move || icon(if task.is_running() { "spinner" } else { "download" })}
                {label}
            </button>
        }
    };
    (
        button("JSON Lines", "jsonl", None),
        button("CSV", "csv", Some(ExportFormat::Csv)),
        task.status(),
    )
        .into_any()
}
