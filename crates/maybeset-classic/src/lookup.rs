//! Testing a key's cells.

mod in_cache;
mod in_memory;
mod single;

use fearless_simd::{prelude::*, u32x8};

use crate::sequence::LANES;
use crate::{Cell, Probes};
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::tuning::FEWEST_VECTORS_FOR_ROUNDS;
use maybeset_core::kernel::words::Words;
use maybeset_core::with_simd;

impl<C: Cell> Probes<C> {
    /// [`contains`](Self::contains_one) for each hash.
    pub(crate) fn contains_batch<W>(self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        if !self.is_in_cache() {
            self.contains_many_in_memory(isa, words, hashes, answers);
        } else if hashes.len() < FEWEST_VECTORS_FOR_ROUNDS / (self.k as usize).div_ceil(LANES) {
            with_simd!(isa, _, isa => for (&hash, answer) in hashes.iter().zip(answers) {
                *answer = self.contains_one(isa, words, hash);
            });
        } else if self.is_small() {
            self.contains_many_in_cache::<true, W>(isa, words, hashes, answers);
        } else {
            self.contains_many_in_cache::<false, W>(isa, words, hashes, answers);
        }
    }

    /// What is in `cell`.
    #[inline(always)]
    pub(crate) fn value<W: Words + ?Sized>(words: &W, cell: u64) -> u64 {
        let (index, shift) = Self::locate(cell);
        words.word(index) >> shift & Self::MASK
    }

    /// `so_far`, which is 0 or 1, in the lanes whose cell is in use, else 0.
    #[inline(always)]
    fn test<S: Simd, W>(simd: S, words: &W, cells: u32x8<S>, so_far: u32x8<S>) -> u32x8<S>
    where
        W: Words + ?Sized,
    {
        let half_words = words.gather(simd, cells >> (32 / C::BITS).ilog2());
        let lowest = half_words >> (cells << C::BITS.ilog2() & 31);
        if C::BITS == 1 {
            so_far & lowest
        } else {
            so_far.min(lowest & Self::MASK as u32)
        }
    }
}
