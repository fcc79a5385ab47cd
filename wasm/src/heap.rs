//! The allocator. It counts what is in use, which JavaScript's garbage collector cannot see.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};
use wasm_bindgen::prelude::*;

struct Counted {
    talc: WasmDynamicTalc,
    bytes: AtomicUsize,
}

#[global_allocator]
static HEAP: Counted = Counted { talc: new_wasm_dynamic_allocator(), bytes: AtomicUsize::new(0) };

// SAFETY: every call goes to `talc` with its arguments unchanged.
unsafe impl GlobalAlloc for Counted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.bytes.fetch_add(layout.size(), Relaxed);
        unsafe { self.talc.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.bytes.fetch_sub(layout.size(), Relaxed);
        unsafe { self.talc.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.bytes.fetch_add(size.wrapping_sub(layout.size()), Relaxed);
        unsafe { self.talc.realloc(pointer, layout, size) }
    }
}

#[wasm_bindgen(js_name = heapBytes)]
pub fn heap_bytes() -> usize {
    HEAP.bytes.load(Relaxed)
}
