//! The controls of a search. Each one changes the address, and the page follows that.

use docschema_core::json::pointer;
use docschema_core::select::Search;
use docschema_web_model::route::Page;
use docschema_web_model::search::{STATUSES, comparison, status_named, status_names};
use leptos::prelude::*;
use web_sys::SubmitEvent;

use super::causes::cause_name;
use crate::bucket::Bucket;
use crate::navigation;
use crate::ui::controls::{Menu, options};
use crate::ui::{focus, icon};

const SIGNS: [(&str, &str); 6] = [
    ("=", "is"),
    ("!=", "is not"),
    (">", "is above"),
    (">=", "is at least"),
    ("<", "is below"),
    ("<=", "is at most"),
];
const MAX_FIELDS_OFFERED: usize = 500;
const PROMPT: &str = "Search keys and values";

pub fn filters(bucket: Bucket, search: Memo<Search>) -> AnyView {
    let (typed, is_adding) = (RwSignal::new(String::new()), RwSignal::new(false));
    Effect::new(move |_| typed.set(search.get().text.unwrap_or_default()));
    // Whatever else changes, the text that stands in the box counts.
    let go = Callback::new(move |next: Search| {
        let text = Some(typed.get().trim().to_owned()).filter(|text| !text.is_empty());
        navigation::go(&bucket.route(Page::found(Search { text, ..next })));
    });
    // A search may read the whole bucket, so it waits for Enter.
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        go.run(search.get());
    };
    let edit = move |event| {
        typed.set(event_target_value(&event));
        if typed.read().is_empty() && search.read().text.is_some() {
            go.run(search.get());
        }
    };
    let schemas = Signal::derive(move || {
        let unknown = search.get().schema.filter(|name| bucket.current(name).is_none());
        options("All", bucket.schema_names().into_iter().chain(unknown))
    });
    let choose_schema = move |name: String| {
        let schema = Some(name).filter(|name| !name.is_empty());
        go.run(Search { schema, version: None, field: None, keyword: None, ..search.get() });
    };
    let mut statuses = options("Any", []);
    statuses.extend(STATUSES.map(|(_, name, label)| (name.to_owned(), label.to_owned())));
    let status = move || search.read().status.map_or("", |it| status_names(it).0).to_owned();
    let choose_status = move |name: String| {
        let (status, now) = (status_named(&name), search.get());
        let (version, kind) = (None, None);
        go.run(Search { status, version, kind, field: None, keyword: None, ..now });
    };
    let toggle = move |_| {
        is_adding.update(|it| *it = !*it);
        focus("filter-field");
    };
    let chip = move |(term, without): (String, Search)| {
        view! {
            <li>
                <code>{term.clone()}</code>
                <a href=bucket.href(Page::found(without)) aria-label=format!("Remove {term}")>
                    {icon("x")}
                </a>
            </li>
        }
    };
    view! {
        <form class="filters" role="search" on:submit=submit>
            <label class="search">
                {icon("search")}
                <input type="search" aria-label=PROMPT placeholder=PROMPT prop:value=typed on:input=edit />
            </label>
            <button>"Search"</button>
            <label class="inline">
                "Schema"
                <Menu
                    options=schemas
                    value=Signal::derive(move || search.get().schema.unwrap_or_default())
                    choose=choose_schema
                />
            </label>
            <label class="inline">
                "Validity"
                <Menu options=statuses value=Signal::derive(status) choose=choose_status />
            </label>
            <button type="button" aria-expanded=move || is_adding.get().to_string() on:click=toggle>
                {icon("plus")}
                "Filter by field"
            </button>
        </form>
        <Show when=move || is_adding.get()>{field_filter(bucket, search, go)}</Show>
        <ul class="terms" aria-label="Filters">
            {move || terms(&search.read()).into_iter().map(chip).collect_view()}
        </ul>
    }
    .into_any()
}

/// The parts of a search that have no control of their own, each with the search without it.
pub fn terms(search: &Search) -> Vec<(String, Search)> {
    let own = || search.clone();
    let named = |part: &str, value: &String| match value.is_empty() {
        true => format!("no {part}"),
        false => format!("{part} {value}"),
    };
    let parts = [
        (cause_name(search), Search { field: None, keyword: None, ..own() }),
        (search.version.as_ref().map(|it| named("version", it)), Search { version: None, ..own() }),
        (search.kind.as_ref().map(|it| named("kind", it)), Search { kind: None, ..own() }),
    ];
    let conditions = search.conditions.iter().enumerate().map(|(index, condition)| {
        let mut without = own();
        without.conditions.remove(index);
        (condition.clone(), without)
    });
    parts
        .into_iter()
        .filter_map(|(term, without)| Some((term?, without)))
        .chain(conditions)
        .collect()
}

fn field_filter(bucket: Bucket, search: Memo<Search>, go: Callback<Search>) -> AnyView {
    let [field, sign, value] = ["", "=", ""].map(|text| RwSignal::new(text.to_owned()));
    let add = move |event: SubmitEvent| {
        event.prevent_default();
        let mut next = search.get();
        next.conditions.push(comparison(field.read().trim(), &sign.read(), value.read().trim()));
        [field, value].iter().for_each(|input| input.set(String::new()));
        go.run(next);
        focus("filter-field");
    };
    let offered = move || {
        let names = search.get().schema.map_or_else(|| bucket.schema_names(), |name| vec![name]);
        let loaded = bucket.loaded();
        let releases = names.iter().filter_map(|name| loaded.catalog.history().current(name));
        let paths = releases.filter_map(|release| loaded.catalog.fields(release).ok()).flatten();
        // A condition on a list is put to each of its items.
        let dotted = |path: &String| {
            pointer::segments(path).filter(|step| step != "*").collect::<Vec<_>>().join(".")
        };
        let fields: std::collections::BTreeSet<_> = paths.map(dotted).collect();
        let fields = fields.into_iter().filter(|it| !it.is_empty()).take(MAX_FIELDS_OFFERED);
        fields.map(|field| view! { <option value=field></option> }).collect_view()
    };
    let signs = SIGNS.map(|(sign, label)| (sign.to_owned(), label.to_owned())).to_vec();
    view! {
        <form class="filters by-field" aria-label="New filter" on:submit=add>
            <input id="filter-field" aria-label="Field" placeholder="Field" list="fields" required bind:value=field />
            <datalist id="fields">{offered}</datalist>
            <Menu options=signs value=sign choose=move |chosen| sign.set(chosen) attr:aria-label="Comparison" />
            <input aria-label="Value" placeholder="Value" bind:value=value />
            <button>"Add filter"</button>
        </form>
    }
    .into_any()
}
