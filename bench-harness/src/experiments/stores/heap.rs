//! What a collection takes from the heap, which none of them reports.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// Bytes allocated less bytes freed. It wraps, since one thread may free another's.
    static HELD: Cell<usize> = const { Cell::new(0) };
}

/// The system's allocator, with a count of the bytes that each thread holds. `stores` reports the
/// size of a collection only in a program that has this as its `#[global_allocator]`.
///
/// Counters from crates.io use atomics or zero pages by hand, which the timings would show.
#[derive(Clone, Copy, Debug)]
pub struct CountingAllocator;

fn count(block: *mut u8, taken: usize, returned: usize) -> *mut u8 {
    if !block.is_null() {
        HELD.set(HELD.get().wrapping_add(taken).wrapping_sub(returned));
    }
    block
}

// SAFETY: every call goes to `System` unchanged. The counter has no destructor and needs no
// initialising, so using it neither allocates nor panics.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        count(unsafe { System.alloc(layout) }, layout.size(), 0)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        count(unsafe { System.alloc_zeroed(layout) }, layout.size(), 0)
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract, and the block came from `System`.
        let moved = unsafe { System.realloc(block, layout, size) };
        count(moved, size, layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and the block came from `System`.
        unsafe { System.dealloc(count(block, 0, layout.size()), layout) }
    }
}

/// What `build` returns, and the bytes that it leaves allocated if they are being counted.
pub(super) fn measured<T>(build: impl FnOnce() -> T) -> (T, Option<u64>) {
    let before = HELD.get();
    let built = build();
    let bytes = HELD.get().wrapping_sub(before).cast_signed();
    (built, (bytes > 0).then_some(bytes as u64))
}
