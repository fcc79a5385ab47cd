//! The compiler behind `compile`. Each text is the first `length` bytes of the input buffer.

mod unicode;

use docschema_core::json::Document;
use docschema_core::validate::{Compiled, PortablePlan};
use js_sys::{Array, Uint32Array};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::input;
use crate::source::{Settings, schema_of};
use unicode::host_property;

#[wasm_bindgen(js_name = compilePlan, unchecked_return_type = "[number, Uint32Array, string, string]")]
pub fn compile_plan(
    length: usize,
    written: bool,
    settings: JsValue,
    locale: &str,
) -> Result<Array, Failure> {
    let settings: Settings = from_value(settings)?;
    let schema = input::read(length, |text| schema_of(text, written))?;
    let schema = schema.with_resources(settings.resources()?);
    schema.require_rules()?;
    let compiled = Compiled::with_unicode(&schema, settings.options(&schema), host_property)?;
    let PortablePlan { format, words, constants, messages, .. } =
        compiled.portable(locale, String::new());
    Ok(Array::of4(
        &format.into(),
        &Uint32Array::from(&words[..]),
        &constants.into(),
        &messages.into(),
    ))
}

/// Fails with the cause and the place of malformed text.
#[wasm_bindgen(js_name = checkSyntax)]
pub fn check_syntax(length: usize) -> Result<(), Failure> {
    Ok(input::read(length, |text| Document::parse_live(text).and(Document::parse(text)).map(drop))?)
}
