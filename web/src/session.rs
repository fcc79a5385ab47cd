//! The token with which requests are made, for a server that asks for one.

use leptos::ev;
use leptos::prelude::*;

use crate::navigation;
use crate::storage::Store;

const TOKEN_KEY: &str = "token";
/// When the browser was last signed out. A tab's own token counts only if the tab knows of that.
const SIGNED_OUT_KEY: &str = "signed-out";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Open,
    /// The server asks for a token. The page waits out of sight, with whatever was typed in it.
    Refused,
    /// The user signed out of a page that held nothing unsaved.
    Ended,
}

thread_local! {
    static TOKEN: ArcRwSignal<Option<String>> = ArcRwSignal::new(kept_token());
    static ACCESS: ArcRwSignal<Access> = ArcRwSignal::default();
}

pub fn token() -> Option<String> {
    TOKEN.with(|token| token.get())
}

pub fn access() -> Access {
    ACCESS.with(|access| access.get())
}

pub fn is_refused() -> bool {
    access() != Access::Open
}

/// For when the server has turned a request away for want of a known token.
pub fn refuse() {
    if !untrack(is_refused) {
        ACCESS.with(|access| access.set(Access::Refused));
    }
}

/// Unless `lasting`, the token is forgotten when the tab closes.
pub fn sign_in(token: String, lasting: bool) {
    // Without storage, signing in lasts until the page is loaded again.
    Store::Tab.write(SIGNED_OUT_KEY, Store::Browser.read(SIGNED_OUT_KEY).as_deref());
    Store::Tab.write(TOKEN_KEY, (!lasting).then_some(&*token));
    Store::Browser.write(TOKEN_KEY, lasting.then_some(&*token));
    TOKEN.with(|own| own.set(Some(token)));
    ACCESS.with(|access| access.set(Access::Open));
}

/// Signs every tab out.
pub fn sign_out() {
    Store::Browser.write(TOKEN_KEY, None);
    Store::Browser.write(SIGNED_OUT_KEY, Some(&js_sys::Date::now().to_string()));
    end();
}

pub fn listen() {
    window_event_listener(ev::storage, |event| {
        let key = event.key().unwrap_or_default();
        if key.strip_prefix("docschema:") == Some(SIGNED_OUT_KEY) && untrack(token).is_some() {
            end();
        }
    });
}

fn end() {
    Store::Tab.write(TOKEN_KEY, None);
    TOKEN.with(|token| token.set(None));
    let access = if navigation::objection().is_some() { Access::Refused } else { Access::Ended };
    ACCESS.with(|own| own.set(access));
}

fn kept_token() -> Option<String> {
    let is_current = Store::Tab.read(SIGNED_OUT_KEY) == Store::Browser.read(SIGNED_OUT_KEY);
    Store::Tab.read(TOKEN_KEY).filter(|_| is_current).or_else(|| Store::Browser.read(TOKEN_KEY))
}
