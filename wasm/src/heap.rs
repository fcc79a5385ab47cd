//! The allocator. It counts what is in use, which JavaScript's garbage collector cannot see.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};
use wasm_bindgen::prelude::*;

/// Compiling a schema makes thousands of small blocks. Freed ones are kept for reuse, in sizes that
/// are multiples of this, which spares `talc` from merging and splitting them.
const STEP: usize = 16;
const SIZES: usize = 16;
const ALIGNMENT: usize = 8;

struct Heap {
    talc: WasmDynamicTalc,
    bytes: Cell<usize>,
    /// For each size, the first spare block. Each begins with the address of the next.
    spare: [Cell<*mut u8>; SIZES],
}

// SAFETY: this target has one thread.
unsafe impl Sync for Heap {}

#[global_allocator]
static HEAP: Heap = Heap {
    talc: new_wasm_dynamic_allocator(),
    bytes: Cell::new(0),
    spare: [const { Cell::new(ptr::null_mut()) }; SIZES],
};

impl Heap {
    #[inline]
    fn spare_for(&self, layout: Layout) -> Option<&Cell<*mut u8>> {
        self.spare.get((layout.size() - 1) / STEP).filter(|_| layout.align() <= ALIGNMENT)
    }
}

// SAFETY: every block comes from `talc`. A small one is made large and aligned enough for any
// layout that shares its list, and is on that list only between `dealloc` and `alloc`.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.bytes.update(|bytes| bytes.wrapping_add(layout.size()));
        match self.spare_for(layout) {
            Some(spare) if !spare.get().is_null() => spare.replace(unsafe { *spare.get().cast() }),
            Some(_) => unsafe {
                let size = layout.size().next_multiple_of(STEP);
                self.talc.alloc(Layout::from_size_align_unchecked(size, ALIGNMENT))
            },
            None => unsafe { self.talc.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.bytes.update(|bytes| bytes.wrapping_sub(layout.size()));
        match self.spare_for(layout) {
            Some(spare) => unsafe { *block.cast() = spare.replace(block) },
            None => unsafe { self.talc.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        if self.spare_for(old).or(self.spare_for(new)).is_none() {
            self.bytes.update(|bytes| bytes.wrapping_add(size).wrapping_sub(old.size()));
            return unsafe { self.talc.realloc(block, old, size) };
        }
        let moved = unsafe { self.alloc(new) };
        if !moved.is_null() {
            unsafe {
                block.copy_to_nonoverlapping(moved, size.min(old.size()));
                self.dealloc(block, old);
            }
        }
        moved
    }
}

#[wasm_bindgen(js_name = heapBytes)]
pub fn heap_bytes() -> usize {
    HEAP.bytes.get()
}
