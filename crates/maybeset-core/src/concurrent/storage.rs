//! Owned lines seen as atomic words.

#![allow(unsafe_code)]

use core::ptr::NonNull;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::words::Words;
use crate::{Lines, Prefetcher};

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
        let bytes = owner.as_mut();
        let len = bytes.len() / 8;
        let words = NonNull::slice_from_raw_parts(NonNull::from(bytes).cast(), len);
        Self { owner, words }
    }

    #[inline(always)]
    pub(super) fn words(&self) -> &[AtomicU64] {
        // SAFETY: the pointer came from a unique borrow of initialised bytes that start on a cache
        // line. They do not move with `owner`, and nothing else reaches them while `self` lives.
        unsafe { self.words.as_ref() }
    }

    pub(super) fn into_lines(self) -> Lines {
        self.owner
    }
}

pub(super) fn copy_out(words: &[AtomicU64], bytes: &mut [u8]) {
    for (word, bytes) in words.iter().zip(bytes.as_chunks_mut().0) {
        *bytes = word.load(Relaxed).to_le_bytes();
    }
}

impl Words for [AtomicU64] {
    #[inline(always)]
    fn word(&self, index: usize) -> u64 {
        self[index].load(Relaxed)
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
