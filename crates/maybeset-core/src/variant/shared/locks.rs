//! The locks that writers of a shared filter take. Lookups take none.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::kernel::tuning::{SPINS_BEFORE_YIELDING, WRITER_LOCKS};

/// On a pair of lines of its own, since CPUs fetch lines in pairs.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Lock(AtomicBool);

/// [`WRITER_LOCKS`] spin locks. A variant decides what each one guards.
///
/// They are held for nanoseconds, and a mutex would double the locked instructions.
#[derive(Debug)]
pub struct Locks([Lock; WRITER_LOCKS]);

/// A lock that is held until this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Held<'a>(&'a AtomicBool);

impl Default for Locks {
    fn default() -> Self {
        Self(core::array::from_fn(|_| Lock::default()))
    }
}

impl Locks {
    /// Waits for lock number `index % WRITER_LOCKS`.
    #[inline(always)]
    pub fn hold(&self, index: usize) -> Held<'_> {
        let is_held = &self.0[index % WRITER_LOCKS].0;
        while is_held.swap(true, Acquire) {
            wait_until_free(is_held);
        }
        Held(is_held)
    }

    /// Starts bringing lock number `index % WRITER_LOCKS` to this core.
    #[inline(always)]
    pub fn fetch(&self, isa: crate::kernel::Isa, index: usize) {
        crate::kernel::Prefetcher::new(&self.0)
            .fetch_to_write(isa, index % WRITER_LOCKS * size_of::<Lock>());
    }

    /// Waits for every lock, in order.
    pub(super) fn hold_all(&self) -> [Held<'_>; WRITER_LOCKS] {
        core::array::from_fn(|index| self.hold(index))
    }
}

#[cold]
fn wait_until_free(is_held: &AtomicBool) {
    for spins in 0_u64.. {
        if !is_held.load(Relaxed) {
            return;
        }
        core::hint::spin_loop();
        // The holder may have lost its core, or be copying the filter.
        #[cfg(feature = "std")]
        match spins / SPINS_BEFORE_YIELDING {
            0 => {}
            1 => std::thread::yield_now(),
            _ => std::thread::sleep(core::time::Duration::from_micros(20)),
        }
        #[cfg(not(feature = "std"))]
        let _ = (spins, SPINS_BEFORE_YIELDING);
    }
}

impl Drop for Held<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.store(false, Release);
    }
}
