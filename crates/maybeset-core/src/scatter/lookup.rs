//! Testing a key's cells.

mod far;
mod near;

use super::Scatter;
use crate::words::Words;
use crate::{Isa, with_simd};

/// Batches shorter than this are looked up key by key, since each round ends in a wrong guess.
const WORTH_ROUNDS: usize = 48;

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// Whether every cell of `hash` is in use.
    #[inline(always)]
    pub fn contains<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        let halves = [hash as u32, (hash >> 32) as u32];
        if self.is_narrow() {
            with_simd!(isa, simd => self.contains_near::<true, _, W>(simd, words, &halves))
        } else if self.is_near() {
            with_simd!(isa, simd => self.contains_near::<false, _, W>(simd, words, &halves))
        } else {
            self.contains_far(words, hash)
        }
    }

    /// [`contains`](Self::contains) for each hash.
    ///
    /// It probes all keys a little, drops the rejected ones without a branch, and goes round again.
    /// Leaving each key at its first clear cell would be a wrong guess on every miss.
    pub fn contains_many<W>(self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        if self.is_narrow() {
            self.contains_many_near::<true, W>(isa, words, hashes, answers);
        } else if self.is_near() {
            self.contains_many_near::<false, W>(isa, words, hashes, answers);
        } else {
            self.contains_many_far(isa, words, hashes, answers);
        }
    }
}
