//! The token with which requests are made, for a server that asks for one.

use leptos::prelude::*;

use crate::storage;

thread_local! {
    static TOKEN: ArcRwSignal<Option<String>> = ArcRwSignal::new(storage::token());
    static REFUSED: ArcRwSignal<bool> = ArcRwSignal::new(false);
}

pub fn token() -> Option<String> {
    TOKEN.with(|token| token.get())
}

/// Whether the server has turned a request away for want of a known token.
pub fn is_refused() -> bool {
    REFUSED.with(|refused| refused.get())
}

pub fn set_refused(refused: bool) {
    REFUSED.with(|own| own.set(refused));
}

/// Unless `lasting`, it is forgotten when the tab closes.
pub fn set_token(token: Option<String>, lasting: bool) {
    storage::keep_token(token.as_deref(), lasting);
    TOKEN.with(|own| own.set(token));
}

pub fn sign_out() {
    set_token(None, false);
    set_refused(true);
}
