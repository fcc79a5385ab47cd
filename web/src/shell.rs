//! The frame around every page, and the choice of page.

use docschema_web_model::route::{Page, Route, Tab};
use leptos::ev;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::pages;
use crate::parts::lazy;
use crate::session::{self, Access};
use crate::storage::Store;
use crate::task::Task;
use crate::ui::{Toasts, focus, icon, loading};
use crate::{analyst, kept, navigation, roles};

#[component]
pub fn App() -> impl IntoView {
    navigation::listen();
    session::listen();
    kept::listen();
    roles::follow_token();
    request_animation_frame(analyst::warm_up);
    let section = Memo::new(|_| match navigation::current() {
        Route::Bucket(name, _) => Route::Bucket(name, Page::Overview),
        other => other,
    });
    let has_ended = Memo::new(|_| session::access() == Access::Ended);
    let content = move || match section.get() {
        Route::Buckets | Route::Bucket(..) if has_ended.get() => {
            frame(None, signed_in(().into_any()))
        }
        Route::Buckets => frame(None, signed_in(lazy(pages::buckets))),
        Route::Compare => frame(None, lazy(pages::compare)),
        Route::Bucket(name, _) => view! { <OpenBucket name /> }.into_any(),
        Route::Unknown => frame(None, pages::not_found("There is no page at this address.")),
    };
    // Following the link would add an entry to the history that has no position.
    let skip = |click: ev::MouseEvent| {
        click.prevent_default();
        focus("main");
    };
    view! {
        <a class="skip" href="#main" on:click=skip>"Skip to the content"</a>
        {content}
        <Toasts />
    }
}

#[component]
fn OpenBucket(name: String) -> impl IntoView {
    let (bucket, task) = (Bucket::new(name), Task::new());
    let reload = move || bucket.reload(task, || {});
    reload();
    // Others publish too, and coming back to the tab is the natural moment to look.
    let listener = window_event_listener(ev::focus, move |_| reload());
    on_cleanup(move || listener.remove());

    // A page reads its own query, so that changing it keeps the page and its focus.
    let page = Memo::new(|_| match navigation::current() {
        Route::Bucket(_, Page::Documents(..)) => Some(Page::DOCUMENTS),
        Route::Bucket(_, Page::Schema(name, Tab::History { .. })) => {
            Some(Page::Schema(name, Tab::HISTORY))
        }
        Route::Bucket(_, Page::Fields { .. }) => Some(Page::FIELDS),
        Route::Bucket(_, page) => Some(page),
        _ => None,
    });
    let content = move || match page.get().filter(|_| bucket.ready.get()) {
        None => loading(task, Callback::new(move |()| reload())),
        Some(page) => untrack(|| pages::page(bucket, page)),
    };
    frame(Some(bucket), signed_in(content.into_any()))
}

/// Hides `content` while the server asks for a token, so that what was typed in it stays.
fn signed_in(content: AnyView) -> AnyView {
    view! {
        <Show when=session::is_refused><pages::SignIn /></Show>
        <div class="contents" hidden=session::is_refused>{content}</div>
    }
    .into_any()
}

fn frame(bucket: Option<Bucket>, content: AnyView) -> AnyView {
    view! {
        <nav class="sidebar" aria-label="Main">
            <a class="brand" href="/"><img src="/assets/icon.svg" alt="" />"docschema"</a>
            {link("/".into(), "database", "Buckets", |route| *route == Route::Buckets)}
            {link(Route::Compare.href(), "compare", "Compare", |route| *route == Route::Compare)}
            <div class="contents" hidden=session::is_refused>{bucket.map(bucket_links)}</div>
            <div class="foot">
                {move || roles::holder().map(|name| signed_in_as(name, bucket))}
                <Show when=|| session::token().is_some()>
                    <button type="button" on:click=|_| session::sign_out()>
                        {icon("sign-out")}<span class="name">"Sign out"</span>
                    </button>
                </Show>
                <ThemeSwitch />
            </div>
        </nav>
        <main id="main" tabindex="-1">{content}</main>
    }
    .into_any()
}

fn signed_in_as(name: String, bucket: Option<Bucket>) -> AnyView {
    let role = bucket.and_then(roles::role_in).map(|role| format!(", can {role}"));
    view! { <p class="holder">"Signed in as " {name} {role}</p> }.into_any()
}

fn bucket_links(bucket: Bucket) -> impl IntoView {
    let drafted = Memo::new(move |_| kept::drafted(&bucket.name()));
    let names = Memo::new(move |_| {
        let mut names = bucket.schema_names();
        names.extend(drafted.get().into_iter().filter(|name| bucket.current(name).is_none()));
        names
    });
    let schema = move |name: String| {
        let (href, own) = (bucket.schema_href(&name, Tab::Edit), StoredValue::new(name.clone()));
        let note = move || match drafted.read().contains(&own.read_value()) {
            true => view! { <span class="note draft">"draft"</span> }.into_any(),
            false => {
                let version = bucket.current(&own.read_value()).map(|it| it.version.to_string());
                view! { <span class="note">{version}</span> }.into_any()
            }
        };
        let is_open = move |route: &Route| match route {
            Route::Bucket(_, Page::Schema(open, _)) => *open == *own.read_value(),
            _ => false,
        };
        noted_link(href, "braces", name, is_open, note.into_any())
    };
    let on_fields = |route: &Route| matches!(route, Route::Bucket(_, Page::Fields { .. }));
    let on_storage = |route: &Route| {
        matches!(route, Route::Bucket(_, Page::Storage { .. } | Page::LayoutForm(_)))
    };
    let on_overview = |route: &Route| matches!(route, Route::Bucket(_, Page::Overview));
    let on_documents = |route: &Route| {
        matches!(
            route,
            Route::Bucket(_, Page::Documents(..) | Page::Document(_) | Page::Fix(_) | Page::Load)
        )
    };
    view! {
        <p class="group">{bucket.name()}</p>
        {link(bucket.href(Page::Overview), "overview", "Overview", on_overview)}
        {link(bucket.href(Page::DOCUMENTS), "files", "Documents", on_documents)}
        {link(bucket.href(Page::FIELDS), "fields", "Fields", on_fields)}
        {link(bucket.href(Page::STORAGE), "storage", "Storage", on_storage)}
        <div class="schemas">
            <For each=move || names.get() key=String::clone children=schema />
        </div>
    }
}

fn link(href: String, symbol: &'static str, label: &str, is_open: fn(&Route) -> bool) -> AnyView {
    noted_link(href, symbol, label.to_owned(), is_open, ().into_any())
}

fn noted_link(
    href: String,
    symbol: &'static str,
    label: String,
    is_open: impl Fn(&Route) -> bool + Send + Sync + 'static,
    note: AnyView,
) -> AnyView {
    let current = Signal::derive(move || is_open(&navigation::current()).then_some("page"));
    view! {
        <a href=href aria-current=current>
            {icon(symbol)}
            <span class="name">{label}</span>
            {note}
        </a>
    }
    .into_any()
}

#[component]
fn ThemeSwitch() -> impl IntoView {
    let switch = |_| {
        let Some(root) = document().document_element() else { return };
        let system = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        let chosen = root.get_attribute("data-theme").map(|theme| theme == "dark");
        let is_dark = chosen.unwrap_or_else(|| system.is_some_and(|query| query.matches()));
        let theme = if is_dark { "light" } else { "dark" };
        Store::Browser.write("theme", Some(theme));
        drop(root.set_attribute("data-theme", theme));
    };
    view! {
        <button type="button" on:click=switch>
            {icon("theme")}<span class="name">"Switch theme"</span>
        </button>
    }
}
