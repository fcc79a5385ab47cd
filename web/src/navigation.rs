//! Keeps the current [`Route`] and the address bar in step. Links are plain `<a>` elements.

use std::cell::{Cell, RefCell};

use docschema_web_model::route::Route;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlAnchorElement, HtmlElement, MouseEvent};

use crate::ui::{confirm, focus};

thread_local! {
    static CURRENT: ArcRwSignal<Route> = ArcRwSignal::new(in_address_bar());
    static GUARDS: RefCell<Vec<(&'static str, Signal<bool>)>> = RefCell::default();
    /// Of the entry of the tab's history that is on show. Each entry holds its own as its state.
    static POSITION: Cell<i32> = const { Cell::new(0) };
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

/// Asks `question` before a link, Back or a reload leaves the view that calls this, for as long as
/// leaving would lose something.
pub fn guard(question: &'static str, applies: impl Fn() -> bool + Send + Sync + 'static) {
    GUARDS.with_borrow_mut(|guards| {
        guards.retain(|(_, applies)| applies.try_get_untracked().is_some());
        guards.push((question, Signal::derive(applies)));
    });
}

/// What to ask before the present view is left.
pub fn objection() -> Option<&'static str> {
    let mut guards = GUARDS.with_borrow(Clone::clone).into_iter();
    guards
        .find(|(_, applies)| applies.try_get_untracked() == Some(true))
        .map(|(question, _)| question)
}

fn may_leave() -> bool {
    finish_typing();
    objection().is_none_or(confirm)
}

/// Some inputs hand their text over only when they lose the focus.
fn finish_typing() {
    let focused = document().query_selector("input:focus, textarea:focus").ok().flatten();
    focused.inspect(|input| drop(input.unchecked_ref::<HtmlElement>().blur()));
}

pub fn listen() {
    POSITION.set(position_in_history());
    window_event_listener_untyped("beforeunload", |leaving| {
        finish_typing();
        if objection().is_some() {
            leaving.prevent_default();
        }
    });
    window_event_listener(ev::popstate, |_| follow_history());
    window_event_listener(ev::click, |click| {
        if let Some(href) = followed_link(&click) {
            click.prevent_default();
            if may_leave() {
                visit(&href);
            }
        }
    });
}

/// The browser tells of Back and Forward only afterwards, so staying means going the other way.
fn follow_history() {
    let return_trip = POSITION.get() - position_in_history();
    if return_trip == 0 || may_leave() {
        arrive();
    } else {
        drop(window().history().and_then(|history| history.go_with_delta(return_trip)));
    }
}

fn arrive() {
    POSITION.set(position_in_history());
    CURRENT.with(|route| route.set(in_address_bar()));
}

fn position_in_history() -> i32 {
    let state = window().history().and_then(|history| history.state());
    state.ok().and_then(|state| state.as_f64()).unwrap_or(0.0) as i32
}

fn visit(href: &str) {
    let next = (POSITION.get() + 1).into();
    match window().history().and_then(|it| it.push_state_with_url(&next, "", Some(href))) {
        Ok(()) => arrive(),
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
