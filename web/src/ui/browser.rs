//! What views ask of the browser itself.

use js_sys::{Array, Reflect, RegExp};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Blob, HtmlAnchorElement, HtmlElement, Url};

use super::{Tone, toast};

/// Focuses an element once the view has caught up with its signals.
pub fn focus(id: &str) {
    let id = id.to_owned();
    request_animation_frame(move || {
        let Some(element) = document().get_element_by_id(&id) else { return };
        drop(element.unchecked_ref::<HtmlElement>().focus());
        element.dyn_ref().inspect(|input: &&web_sys::HtmlInputElement| input.select());
    });
}

/// Has the browser save `text` as a file.
pub fn download(name: &str, text: &str) {
    match Blob::new_with_str_sequence(&Array::of1(&text.into())) {
        Ok(blob) => save(name, &blob),
        Err(_) => not_saved(name),
    }
}

/// The same for content that never entered this module's memory.
pub fn save(name: &str, blob: &Blob) {
    let save = || {
        let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        link.set_href(&Url::create_object_url_with_blob(blob)?);
        link.set_download(name);
        link.click();
        Url::revoke_object_url(&link.href())
    };
    if save().is_err() {
        not_saved(name);
    }
}

fn not_saved(name: &str) {
    toast(Tone::Bad, format!("The browser could not save {name}"));
}

pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question) == Ok(true)
}

/// Whether a regular expression is found in `text`. One that the browser cannot read is not.
pub fn matches_pattern(pattern: &str, text: &str) -> bool {
    let constructor = RegExp::new("", "").constructor();
    let compile =
        |flags: &str| Reflect::construct(&constructor, &Array::of2(&pattern.into(), &flags.into()));
    compile("u").or_else(|_| compile("")).is_ok_and(|it| it.unchecked_ref::<RegExp>().test(text))
}
