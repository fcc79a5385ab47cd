//! Views whose code is fetched when they are first shown.
//!
//! xtask moves whatever only a `#[wasm_split]` function reaches into a module of its own.

use std::pin::Pin;

use leptos::prelude::*;
use wasm_split_helpers::SplitLoaderError;

use crate::client;
use crate::fetched::Fetched;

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
    shown(Box::new(move || Box::pin(fetch())))
}

/// Not generic, so that each page does not add a copy of it to the first download.
fn shown(fetch: Box<dyn Fn() -> Fetch + Send + Sync>) -> AnyView {
    let fetched = Fetched::new(move || {
        let part = fetch();
        async { part.await.map_err(|_| client::no_connection()) }
    });
    fetched.show(|view| untrack(|| view.run()))
}
