//! A chain whose next stage the system refuses.

#![allow(unsafe_code, reason = "a test allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use maybeset_core::Error;
use maybeset_scalable::ScalableFilter;

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static REFUSALS: AtomicUsize = AtomicUsize::new(0);

struct Limited;

// SAFETY: every call is passed on to the system's allocator, or refused with a null pointer.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LIMIT.load(Relaxed) {
            REFUSALS.fetch_add(1, Relaxed);
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Limited = Limited;

#[test]
fn it_keeps_every_key_asks_seldom_and_grows_once_it_can() {
    let builder = ScalableFilter::builder().capacity(50_000).fpr(1e-6);
    let mut filter = builder.seed(1).build().unwrap();
    LIMIT.store(100_000, Relaxed);
    filter.insert_iter(0..60_000);
    (60_000..70_000).for_each(|key| _ = filter.insert(&key));
    assert_eq!(REFUSALS.load(Relaxed), 20_000_usize.div_ceil(4096));
    assert!(matches!(
        filter.try_insert("ada"),
        Err(Error::Allocation { .. })
    ));

    LIMIT.store(usize::MAX, Relaxed);
    filter.insert_iter(70_000..75_000);
    assert_eq!(filter.stages().len(), 2);
    assert!(filter.contains_iter(0..75_000).all(|found| found));
}
