//! Views whose code is fetched when they are first shown.
//!
//! xtask moves whatever only a `#[wasm_split]` function reaches into a module of its own.

use std::pin::Pin;

use leptos::prelude::*;
use wasm_split_helpers::SplitLoaderError;

use crate::client;
use crate::task::Task;
use crate::ui::loading;

pub type Part = Result<ViewFn, SplitLoaderError>;

type Fetch = Pin<Box<dyn Future<Output = Part>>>;

/// What a `#[wasm_split]` function returns.
pub fn part<V: IntoView + 'static>(view: impl Fn() -> V + Send + Sync + 'static) -> Part {
    Ok(ViewFn::from(move || view().into_any()))
}

/// Shows the part that `fetch` gives, once it is there.
pub fn lazy<F: Future<Output = Part> + 'static>(
    fetch: impl Fn() -> F + Send + Sync + 'static,
) -> AnyView {
    shown(Callback::new(move |()| -> Fetch { Box::pin(fetch()) }))
}

fn shown(fetch: Callback<(), Fetch>) -> AnyView {
    let (fetched, task) = (RwSignal::new(None::<ViewFn>), Task::new());
    let load = move || {
        let part = fetch.run(());
        task.start(async { part.await.map_err(|_| client::no_connection()) }, move |view| {
            fetched.set(Some(view))
        });
    };
    load();
    let content = move || match fetched.get() {
        Some(view) => untrack(|| view.run()),
        None => loading(task, load),
    };
    content.into_any()
}
