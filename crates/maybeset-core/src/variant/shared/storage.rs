//! Owned lines seen as atomic words.

#![allow(unsafe_code)]

use core::borrow::Borrow;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::{prelude::*, u32x8, u32x16, u64x8};

use crate::kernel::Prefetcher;
use crate::kernel::words::{Block, Words};
use crate::variant::Lines;

pub(super) struct AtomicLines {
    /// Keeps the heap buffer alive, and is not touched until `words` is gone.
    owner: Lines,
    words: NonNull<[AtomicU64]>,
}

// SAFETY: `words` points into the buffer that `owner` owns, and all access to it is atomic.
unsafe impl Send for AtomicLines {}
// SAFETY: as for `Send`.
unsafe impl Sync for AtomicLines {}

impl AtomicLines {
    pub(super) fn new(mut owner: Lines) -> Self {
        let words = NonNull::from(share(&mut owner));
        Self { owner, words }
    }

    #[inline(always)]
    pub(super) fn words(&self) -> &[AtomicU64] {
        // SAFETY: the words do not move with `owner`, and nothing else reaches them while `self`
        // lives.
        unsafe { self.words.as_ref() }
    }

    pub(super) fn into_lines(self) -> Lines {
        self.owner
    }
}

/// Lends `lines` as words that threads can share.
pub(crate) fn share(lines: &mut Lines) -> &[AtomicU64] {
    let bytes = lines.as_mut();
    // SAFETY: the bytes are initialised, start on a cache line, and are borrowed uniquely for as
    // long as the words are.
    unsafe { core::slice::from_raw_parts(bytes.as_mut_ptr().cast(), bytes.len() / 8) }
}

#[inline(always)]
pub(super) fn copy_out(words: &[AtomicU64], bytes: &mut [u8]) {
    for (word, bytes) in words.iter().zip(bytes.as_chunks_mut().0) {
        *bytes = word.load(Relaxed).to_le_bytes();
    }
}

impl<const BYTES: usize> Block<BYTES> for &[AtomicU64] {
    #[inline(always)]
    fn read(self) -> impl Borrow<[u8; BYTES]> {
        let mut copy = [0; BYTES];
        copy_out(&self[..BYTES / 8], &mut copy);
        copy
    }
}

impl Words for [AtomicU64] {
    #[inline(always)]
    fn word(&self, index: usize) -> u64 {
        self[index].load(Relaxed)
    }

    #[inline(always)]
    fn block<const BYTES: usize>(&self, index: usize) -> impl Block<BYTES> {
        &self[index * (BYTES / 8)..][..BYTES / 8]
    }

    // Whole words are loaded, since atomic accesses of two sizes must not race.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, indices: u32x8<S>) -> u32x8<S> {
        let of_words = indices >> 1_u32;
        let words = u64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| self.word(of_words[lane] as usize),
        );
        let (first, second) = words.bitcast::<u32x16<S>>().split();
        let (lows, highs) = first.deinterleave(second);
        (indices & 1).simd_eq(0).select(lows, highs)
    }

    #[inline(always)]
    fn byte_len(&self) -> usize {
        size_of_val(self)
    }

    #[inline(always)]
    fn prefetcher(&self) -> Prefetcher {
        Prefetcher::new(self)
    }

    fn sum_runs(&self, tally: impl Fn(&[u8]) -> f64) -> f64 {
        let mut run = [0; 4096];
        let runs = self.chunks(run.len() / 8).map(|words| {
            copy_out(words, &mut run);
            tally(&run[..size_of_val(words)])
        });
        runs.sum()
    }
}
