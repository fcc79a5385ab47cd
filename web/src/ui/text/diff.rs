//! Two texts side by side. Its own side is web/script/diff.ts.

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use super::{Script, View, hosted, load_diff};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(method, js_name = open)]
    fn open_diff(this: &Script, host: &HtmlElement, old: &str, new: &str) -> View;
}

pub fn diff([before, after]: [String; 2], old: String, new: String) -> AnyView {
    view! {
        <div class="diff">
            <p><span>{before}</span><span>{after}</span></p>
            {hosted("sides", load_diff, move |script, host| script.open_diff(host, &old, &new))}
        </div>
    }
    .into_any()
}
