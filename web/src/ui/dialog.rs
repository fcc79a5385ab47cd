//! A modal dialog. The browser keeps the focus inside it and closes it on Escape.

use leptos::html;
use leptos::prelude::*;

use super::icon;
use crate::session;

#[component]
pub fn Dialog(
    open: RwSignal<bool>,
    #[prop(into)] title: String,
    #[prop(optional)] wide: bool,
    /// Built afresh each time it opens.
    children: ChildrenFn,
) -> impl IntoView {
    let element = NodeRef::<html::Dialog>::new();
    let is_open = Memo::new(move |_| open.get());
    // While the user signs in again it steps aside, and keeps its content.
    let is_shown = Memo::new(move |_| is_open.get() && !session::is_refused());
    Effect::new(move |_| match (element.get(), is_shown.get()) {
        // A frame later the content is there, and with it the control that asks for the focus.
        (Some(dialog), true) => request_animation_frame(move || drop(dialog.show_modal())),
        (Some(dialog), false) => dialog.close(),
        (None, _) => {}
    });
    let closed = move |_| {
        if !session::is_refused() {
            open.try_set(false);
        }
    };
    let label = title.clone();
    view! {
        <dialog
            node_ref=element
            class:wide=wide
            aria-label=label
            on:close=closed
        >
            {move || is_open.get().then(|| view! { <h2>{title.clone()}</h2> {children()} })}
            <button
                type="button"
                class="quiet close"
                aria-label="Close"
                on:click=move |_| open.set(false)
            >
                {icon("x")}
            </button>
        </dialog>
    }
    .into_any()
}
