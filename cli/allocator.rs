//! Scans allocate on one thread and free on another, which the system allocators do slowly.

use std::ffi::{c_int, c_long};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay` in mimalloc.h, for which the crate has no constant.
const PURGE_DELAY: c_int = 15;
const MILLISECONDS: c_long = 50;

// SAFETY: as mimalloc.h declares it. It ignores an option that is out of range.
unsafe extern "C" {
    safe fn mi_option_set_default(option: c_int, value: c_long);
}

/// By default freed memory is kept for a second, in which an import frees as much as it holds.
pub fn release_memory_promptly() {
    mi_option_set_default(PURGE_DELAY, MILLISECONDS);
    // SQLite still uses glibc's allocator, which would reserve 64 MiB of addresses for each thread.
    // SAFETY: it only sets a number, and no other thread has started.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
}
