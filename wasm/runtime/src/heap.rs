//! An allocator of a few hundred bytes. Blocks have sizes that are powers of two, and a freed one
//! waits for the next request of its size.

use core::alloc::{GlobalAlloc, Layout};
use core::arch::wasm32::memory_grow;
use core::cell::Cell;
use core::ptr;

const PAGE: usize = 1 << 16;
/// The smallest block, and the alignment of all.
const GRAIN: usize = 16;

struct Heap {
    /// For each size, the first spare block. Each begins with the address of the next.
    spare: [Cell<*mut u8>; usize::BITS as usize],
    /// What is left of the last pages.
    unused: Cell<(usize, usize)>,
}

// SAFETY: this target has one thread.
unsafe impl Sync for Heap {}

#[global_allocator]
static HEAP: Heap = Heap {
    spare: [const { Cell::new(ptr::null_mut()) }; usize::BITS as usize],
    unused: Cell::new((0, 0)),
};

fn size_class(layout: Layout) -> usize {
    (layout.size().max(GRAIN) - 1).ilog2() as usize + 1
}

// SAFETY: each block is cut from fresh pages at a multiple of `GRAIN`, which nothing here exceeds in
// alignment, and is on a list only between `dealloc` and `alloc`.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (spare, size) = (&self.spare[size_class(layout) % 32], 1 << size_class(layout));
        if !spare.get().is_null() {
            return spare.replace(unsafe { *spare.get().cast() });
        }
        let (mut start, mut length) = self.unused.get();
        if length < size {
            let page = memory_grow::<0>(size.div_ceil(PAGE));
            if page == usize::MAX {
                return ptr::null_mut();
            }
            (start, length) = (page * PAGE, size.max(PAGE));
        }
        self.unused.set((start.wrapping_add(size), length - size));
        ptr::with_exposed_provenance_mut(start)
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { *block.cast() = self.spare[size_class(layout) % 32].replace(block) }
    }
}
