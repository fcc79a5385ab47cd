//! The one buffer into which JavaScript writes documents, so that passing one allocates nothing.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Replaces the buffer with one of `capacity` bytes, unless it has that size, and gives its address.
#[wasm_bindgen(js_name = reserveInput)]
pub fn reserve(capacity: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        if buffer.len() != capacity {
            drop(std::mem::take(buffer));
            *buffer = vec![0; capacity];
        }
        buffer.as_mut_ptr()
    })
}

#[wasm_bindgen(js_name = linearMemory)]
pub fn linear_memory() -> JsValue {
    wasm_bindgen::memory()
}

/// Lends the first `length` bytes of the buffer.
#[allow(dead_code, reason = "the tools take their text as arguments")]
pub fn read<T>(length: usize, reader: impl FnOnce(&[u8]) -> T) -> T {
    BUFFER.with_borrow(|buffer| reader(&buffer[..length]))
}
