//! Testing a key's cells.

mod far;
mod near;
mod single;

use fearless_simd::{prelude::*, u32x8};

use super::Scatter;
use super::probes::LANES;
use crate::words::Words;
use crate::{Isa, with_simd};

/// A batch with fewer vectors of cells goes key by key, since each round ends in a wrong guess.
const WORTH_ROUNDS: usize = 48;

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// [`contains`](Self::contains) for each hash.
    pub fn contains_many<W>(self, isa: Isa, words: &W, hashes: &[u64], answers: &mut [bool])
    where
        W: Words + ?Sized,
    {
        if !self.is_near() {
            self.contains_many_far(isa, words, hashes, answers);
        } else if hashes.len() < WORTH_ROUNDS / (self.hashes as usize).div_ceil(LANES) {
            with_simd!(isa, _, isa => for (&hash, answer) in hashes.iter().zip(answers) {
                *answer = self.contains(isa, words, hash);
            });
        } else if self.is_narrow() {
            self.contains_many_near::<true, W>(isa, words, hashes, answers);
        } else {
            self.contains_many_near::<false, W>(isa, words, hashes, answers);
        }
    }

    /// What is in `cell`.
    #[inline(always)]
    fn value<W: Words + ?Sized>(words: &W, cell: u64) -> u64 {
        let (index, shift) = Self::locate(cell);
        words.word(index) >> shift & Self::MASK
    }

    /// `so_far`, which is 0 or 1, in the lanes whose cell is in use, else 0.
    #[inline(always)]
    fn test<S: Simd, W>(simd: S, words: &W, cells: u32x8<S>, so_far: u32x8<S>) -> u32x8<S>
    where
        W: Words + ?Sized,
    {
        let half_words = words.gather(simd, cells >> (32 / WIDTH).ilog2());
        let lowest = half_words >> (cells << WIDTH.ilog2() & 31);
        if WIDTH == 1 {
            so_far & lowest
        } else {
            so_far.min(lowest & Self::MASK as u32)
        }
    }
}
