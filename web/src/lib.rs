//! The docschema editor: Leptos views over `docschema-web-model`.
#![cfg(target_family = "wasm")]

mod analyst;
mod bucket;
mod client;
mod fetched;
mod kept;
mod navigation;
mod pages;
mod parts;
mod roles;
mod scan;
mod session;
mod shell;
mod storage;
mod task;
mod ui;

#[wasm_bindgen::prelude::wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    leptos::mount::mount_to_body(shell::App);
}
