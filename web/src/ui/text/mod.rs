//! CodeMirror, as components. It is fetched when the first of them is shown.

mod diff;
mod editor;

use js_sys::Promise;
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

pub use diff::diff;
pub use editor::{Buffer, TextArea};

use crate::client;
use crate::task::Task;

#[wasm_bindgen(raw_module = "editor-text")]
extern "C" {
    #[wasm_bindgen(js_name = loadEditor)]
    fn load_editor() -> Promise;
    #[wasm_bindgen(js_name = loadDiff)]
    fn load_diff() -> Promise;
}

#[wasm_bindgen]
extern "C" {
    /// What one of the loaders gives.
    #[derive(Clone)]
    type Script;

    #[derive(Clone)]
    type View;
    #[wasm_bindgen(method)]
    fn destroy(this: &View);
}

/// Fetches the text editor beside `page`, for a page whose undo history it keeps.
pub async fn with_editor<T>(page: impl Future<Output = T>) -> T {
    let script = load_editor();
    let page = page.await;
    // The text area reports a failure, in its own place.
    drop(script.await);
    page
}

/// An element in which `open` puts a view, once its script is there.
fn hosted(
    class: &'static str,
    load: fn() -> Promise,
    open: impl Fn(&Script, &HtmlElement) -> View + 'static,
) -> AnyView {
    let (host, task) = (NodeRef::<html::Div>::new(), Task::new());
    let script = RwSignal::new_local(None::<Script>);
    let loading = async move { load().await.map_err(|_| client::no_connection()) };
    task.start(loading, move |loaded| script.set(Some(loaded.unchecked_into())));
    Effect::new(move |_| {
        let (Some(host), Some(script)) = (host.get(), script.get()) else { return };
        let view = StoredValue::new_local(open(&script, &host));
        on_cleanup(move || _ = view.try_with_value(View::destroy));
    });
    let is_busy = move || task.is_running().to_string();
    view! { {task.status()}<div class=class node_ref=host aria-busy=is_busy></div> }.into_any()
}
