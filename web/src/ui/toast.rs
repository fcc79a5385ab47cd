//! A short message at the foot of the window, which outlives the page that raised it.

use std::time::Duration;

use leptos::prelude::*;

use super::Tone;

const SHOWN_FOR: Duration = Duration::from_secs(6);

thread_local! {
    static SHOWN: ArcRwSignal<(u32, Option<(Tone, String)>)> = ArcRwSignal::default();
}

pub fn toast(tone: Tone, message: impl Into<String>) {
    let shown = SHOWN.with(Clone::clone);
    let number = shown.read_untracked().0 + 1;
    shown.set((number, Some((tone, message.into()))));
    set_timeout(
        move || shown.update(|(last, it)| drop(it.take_if(|_| *last == number))),
        SHOWN_FOR,
    );
}

#[component]
pub fn Toasts() -> impl IntoView {
    let shown = |(tone, message): (Tone, String)| {
        view! { <p class=tone.class("toast")>{tone.icon()}{message}</p> }
    };
    view! {
        <div class="toasts" role="status">{move || SHOWN.with(|it| it.get().1).map(shown)}</div>
    }
}
