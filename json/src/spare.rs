//! The buffers of dropped documents, kept so that reading the next one allocates nothing.

use alloc::boxed::Box;
use core::cell::Cell;

use crate::document::Buffers;

/// One for a document, and one for a copy that hides some of its members.
struct Slots([Cell<Option<Box<Buffers>>>; 2]);

// SAFETY: this target has one thread.
#[cfg(all(target_family = "wasm", not(target_feature = "atomics")))]
unsafe impl Sync for Slots {}

impl Slots {
    const fn new() -> Self {
        Self([const { Cell::new(None) }; 2])
    }
}

#[inline]
pub fn take() -> Box<Buffers> {
    with_slots(|slots| slots.0.iter().find_map(Cell::take)).flatten().unwrap_or_default()
}

#[inline]
pub fn give(buffers: Box<Buffers>) {
    with_slots(|Slots([first, second])| {
        if let Some(earlier) = first.replace(Some(buffers)) {
            second.set(Some(earlier));
        }
    });
}

/// `None` only while the thread is ending, when the buffers are of no more use.
#[cfg(feature = "std")]
#[inline]
fn with_slots<T>(work: impl FnOnce(&Slots) -> T) -> Option<T> {
    thread_local!(static SLOTS: Slots = const { Slots::new() });
    SLOTS.try_with(work).ok()
}

#[cfg(not(feature = "std"))]
#[inline]
fn with_slots<T>(work: impl FnOnce(&Slots) -> T) -> Option<T> {
    static SLOTS: Slots = Slots::new();
    Some(work(&SLOTS))
}
