//! Stands in for any page until the server accepts a token.

use leptos::prelude::*;

use crate::client;
use crate::session;
use crate::task::Task;
use crate::ui::{focus, heading};

const TITLE: &str = "Sign in";

#[component]
pub fn SignIn() -> impl IntoView {
    let (token, lasting, task) = (RwSignal::new(String::new()), RwSignal::new(false), Task::new());
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let token = token.get().trim().to_owned();
        task.start(client::try_token(token.clone()), move |()| {
            session::sign_in(token, lasting.get());
        });
    };
    focus("token");
    let title = document().title();
    on_cleanup(move || {
        if document().title().starts_with(TITLE) {
            document().set_title(&title);
        }
    });
    view! {
        {heading(TITLE.into(), ().into_any())}
        <div class="page">
            <form class="card stack sign-in" on:submit=submit>
                <h2>"This server needs a token"</h2>
                <p class="muted">
                    "Whoever runs it makes one with "
                    <code>"docschema token"</code>
                    "."
                </p>
                <label class="stacked">
                    "Token"
                    <input
                        id="token"
                        type="password"
                        autocomplete="current-password"
                        required
                        bind:value=token
                    />
                </label>
                <label class="inline">
                    <input type="checkbox" bind:checked=lasting />
                    "Stay signed in on this browser"
                </label>
                {task.status()}
                <button class="primary">"Sign in"</button>
            </form>
        </div>
    }
}
