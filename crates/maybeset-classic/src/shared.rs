//! Inserts and removals from many threads.
//!
//! A key's cells lie all over the filter, so no one lock can guard them, and each is changed by a
//! locked instruction. The lock that a writer takes belongs to the key: two calls for one key follow
//! one another, so only the first finds it new.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use maybeset_core::kernel::Isa;
use maybeset_core::kernel::pipeline::{distance, each_hash};
use maybeset_core::kernel::tuning::ATOMIC_KEYS_AHEAD;
use maybeset_core::kernel::words::Words;
use maybeset_core::variant::shared::{Shared, SharedCountingGeometry, SharedGeometry};
use maybeset_core::with_simd;

use crate::{Cell, CountingCell, Probes};

impl<C: Cell> Probes<C> {
    /// A repeated insert changes a counter, but not a bit.
    const COUNTS: bool = C::BITS > 1;

    /// Adds `step` to a cell, unless it is at its maximum or would pass zero. Returns what it was.
    #[inline(always)]
    fn step_shared(words: &[AtomicU64], cell: u64, step: i64) -> u64 {
        let (index, shift) = Self::locate(cell);
        let moved = |word: u64| {
            let count = word >> shift & Self::MASK;
            (count != Self::MASK && (count > 0 || step > 0))
                .then(|| word.wrapping_add_signed(step << shift))
        };
        if Self::COUNTS {
            words[index]
                .fetch_update(Relaxed, Relaxed, moved)
                .unwrap_or_else(|word| word)
                >> shift
                & Self::MASK
        } else {
            u64::from(words[index].fetch_or(1 << shift, Relaxed) & 1 << shift != 0)
        }
    }

    /// Raises every cell of `hash`. True if one was zero.
    #[inline(always)]
    fn raise(self, words: &[AtomicU64], hash: u64) -> bool {
        self.cells_of(hash).fold(false, |was_zero, cell| {
            was_zero | (Self::step_shared(words, cell, 1) == 0)
        })
    }

    #[inline(always)]
    fn fetch_to_write(self, isa: Isa, words: &[AtomicU64], hash: u64) {
        for cell in self.cells_of(hash) {
            words.prefetcher().fetch_to_write(isa, Self::byte_of(cell));
        }
    }
}

impl<C: Cell> SharedGeometry for Probes<C> {
    // A key that was half removed in a copy could be removed from it again.
    const COPY_STOPS_WRITERS: bool = Self::COUNTS;

    #[inline]
    fn insert_shared(&self, isa: Isa, Shared { words, locks }: Shared<'_>, hash: u64) -> bool {
        with_simd!(isa, _, isa => {
            // Locked instructions would take their cache misses in turn.
            if distance(words.byte_len(), 1) > 0 {
                self.fetch_to_write(isa, words, hash);
            }
            let _held = locks.hold(hash as usize);
            self.raise(words, hash)
        })
    }

    // Even a small filter is prefetched, since its lines may be in another core's cache.
    fn insert_many_shared(
        &self,
        isa: Isa,
        Shared { words, locks }: Shared<'_>,
        hashes: &[u64],
        was_new: Option<&mut [bool]>,
    ) {
        let needs_lock = Self::COUNTS || was_new.is_some();
        with_simd!(isa, _, isa => each_hash(
            hashes,
            was_new,
            ATOMIC_KEYS_AHEAD,
            #[inline(always)]
            |hash| self.fetch_to_write(isa, words, hash),
            #[inline(always)]
            |hash| {
                let _held = needs_lock.then(|| locks.hold(hash as usize));
                self.raise(words, hash)
            },
        ));
    }
}

impl<C: CountingCell> SharedCountingGeometry for Probes<C> {
    // It checks first: a removal that was undone would show lookups a zero meanwhile.
    fn remove_shared(&self, Shared { words, locks }: Shared<'_>, hash: u64) -> bool {
        let (_held, cells) = (locks.hold(hash as usize), self.cells_of(hash));
        // A key can probe one counter twice, and then needs two counts from it.
        let is_present = cells.clone().all(|cell| {
            let needed = cells.clone().filter(|&other| other == cell).count() as u64;
            Self::value(words, cell) >= needed.min(Self::MASK)
        });
        if is_present {
            cells.for_each(|cell| _ = Self::step_shared(words, cell, -1));
        }
        is_present
    }
}
