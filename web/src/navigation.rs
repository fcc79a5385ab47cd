//! Keeps the current [`Route`] and the address bar in step. Links are plain `<a>` elements.

use std::cell::Cell;

use docschema_web_model::route::Route;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlAnchorElement, MouseEvent};

use crate::ui::{confirm, focus};

thread_local! {
    static CURRENT: ArcRwSignal<Route> = ArcRwSignal::new(in_address_bar());
    static GUARD: Cell<Option<Signal<bool>>> = const { Cell::new(None) };
}

pub fn current() -> Route {
    CURRENT.with(|route| route.get())
}

pub fn go(route: &Route) {
    visit(&route.href());
}

pub fn set_title(title: &str) {
    document().set_title(&format!("{title} · docschema"));
}

/// Asks before a link or a reload leaves the view that calls this, while it has unsaved work.
pub fn guard(is_unsaved: impl Fn() -> bool + Send + Sync + 'static) {
    GUARD.set(Some(Signal::derive(is_unsaved)));
}

fn is_guarded() -> bool {
    GUARD.get().and_then(|guard| guard.try_get_untracked()) == Some(true)
}

pub fn listen() {
    window_event_listener_untyped("beforeunload", |leaving| {
        if is_guarded() {
            leaving.prevent_default();
        }
    });
    window_event_listener(ev::popstate, |_| CURRENT.with(|route| route.set(in_address_bar())));
    window_event_listener(ev::click, |click| {
        if let Some(href) = followed_link(&click) {
            click.prevent_default();
            if !is_guarded() || confirm("Leave without saving?") {
                visit(&href);
            }
        }
    });
}

fn visit(href: &str) {
    let pushed =
        window().history().and_then(|it| it.push_state_with_url(&JsValue::NULL, "", Some(href)));
    match pushed {
        Ok(()) => CURRENT.with(|route| route.set(in_address_bar())),
        Err(_) => drop(window().location().assign(href)),
    }
    // If the link has gone with its page, the keyboard goes on from the top of the new one.
    request_animation_frame(|| {
        if document().active_element().is_none_or(|element| element.tag_name() == "BODY") {
            focus("main");
        }
    });
}

/// The address of a view, unless the click is one that the browser should handle itself.
fn followed_link(click: &MouseEvent) -> Option<String> {
    let modified = click.ctrl_key() || click.meta_key() || click.shift_key() || click.alt_key();
    let link = click.target()?.dyn_into::<Element>().ok()?.closest("a[href^='/']").ok()??;
    let link: HtmlAnchorElement = link.dyn_into().ok()?;
    let is_view = Route::parse(&link.pathname(), "") != Route::Unknown;
    (is_view && !modified && link.target().is_empty()).then(|| link.href())
}

fn in_address_bar() -> Route {
    let location = window().location();
    Route::parse(&location.pathname().unwrap_or_default(), &location.search().unwrap_or_default())
}
