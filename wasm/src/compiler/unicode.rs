//! Asks the host's `RegExp` about Unicode's properties, as their tables would double the download.

use std::cell::RefCell;

use js_sys::{Array, JsString};
use wasm_bindgen::prelude::*;

type Ranges = Vec<(u32, u32)>;

/// Code points are matched this many at a time, which keeps the host's backtracking short.
const BLOCK: usize = 0x1000;

#[wasm_bindgen]
extern "C" {
    type RegExp;

    #[wasm_bindgen(constructor, catch)]
    fn new(pattern: &str, flags: &str) -> Result<RegExp, JsValue>;

    #[wasm_bindgen(method)]
    fn exec(this: &RegExp, text: &JsString) -> Option<Array>;
}

thread_local! {
    /// Finding one property means matching every code point, so each is found once.
    static FOUND: RefCell<Vec<(String, Ranges)>> = const { RefCell::new(Vec::new()) };
}

pub fn host_property(property: &str) -> Option<Ranges> {
    FOUND.with_borrow_mut(|found| {
        if let Some((_, ranges)) = found.iter().find(|(name, _)| name == property) {
            return Some(ranges.clone());
        }
        let ranges = matching_ranges(property)?;
        found.push((property.to_owned(), ranges.clone()));
        Some(ranges)
    })
}

fn matching_ranges(property: &str) -> Option<Ranges> {
    // JavaScript wants `Script=Greek` where other languages take `Greek`.
    let compile = |prefix| RegExp::new(&format!(r"\p{{{prefix}{property}}}+"), "gu").ok();
    let (runs, mut ranges) = (compile("").or_else(|| compile("Script="))?, Vec::new());
    for first in (0..=char::MAX as u32).step_by(BLOCK) {
        let block: String = (first..).take(BLOCK).filter_map(char::from_u32).collect();
        let block = JsString::from(block);
        while let Some(found) = runs.exec(&block) {
            let run = found.get(0).as_string()?;
            ranges.push((run.chars().next()?.into(), run.chars().next_back()?.into()));
        }
    }
    Some(ranges)
}
