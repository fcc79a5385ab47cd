//! Keeps the current [`Route`] and the address bar in step. Links are plain `<a>` elements.

use docschema_web_model::route::Route;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlAnchorElement, MouseEvent};

thread_local! {
    static CURRENT: ArcRwSignal<Route> = ArcRwSignal::new(in_address_bar());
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

pub fn listen() {
    window_event_listener(ev::popstate, |_| CURRENT.with(|route| route.set(in_address_bar())));
    window_event_listener(ev::click, |click| {
        if let Some(href) = followed_link(&click) {
            click.prevent_default();
            visit(&href);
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
