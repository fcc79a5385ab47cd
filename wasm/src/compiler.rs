//! The compiler behind `compile`. Each text is the first `length` bytes of the input buffer.

use docschema_core::json::Document;
use docschema_core::validate::{Compiled, PortablePlan};
use js_sys::{Array, Uint32Array};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::input;
use crate::source::{Settings, schema_of};

#[wasm_bindgen]
extern "C" {
    type RegExp;

    #[wasm_bindgen(constructor, catch)]
    fn new(pattern: &str, flags: &str) -> Result<RegExp, JsValue>;

    #[wasm_bindgen(method)]
    fn test(this: &RegExp, text: &str) -> bool;
}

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

/// Asks the host's `RegExp`, as tables of Unicode's properties would double the download.
fn host_property(property: &str) -> Option<Vec<(u32, u32)>> {
    // JavaScript wants `Script=Greek` where other languages take `Greek`.
    let whole_run = |class: &str| {
        let compile =
            |prefix| RegExp::new(&format!(r"^\{class}{{{prefix}{property}}}*$"), "u").ok();
        compile("").or_else(|| compile("Script="))
    };
    let (members, others, mut ranges) = (whole_run("p")?, whole_run("P")?, Vec::new());
    let mut pending: Vec<_> =
        (0..0x110).map(|block| (block << 12, (block << 12) + 0xfff)).collect();
    while let Some((first, last)) = pending.pop() {
        let text: String = (first..=last).filter_map(char::from_u32).collect();
        if others.test(&text) {
            continue;
        }
        let middle = first.midpoint(last);
        if members.test(&text) {
            ranges.push((first, last));
        } else if first < last {
            pending.extend([(first, middle), (middle + 1, last)]);
        }
    }
    Some(ranges)
}
