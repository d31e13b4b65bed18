//! Looking up one key.

use fearless_simd::{prelude::*, u32x8};

use crate::scatter::probes::{Halves, LANES, VectorOfProbes};
use crate::scatter::{Scatter, TELLING};
use crate::words::Words;
use crate::{Isa, with_simd};

const VECTOR: u32 = LANES as u32;

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// Whether every cell of `hash` is in use.
    ///
    /// It tests up to 16 cells before it branches. A miss is usually known after two, but the wrong
    /// guess on that branch costs more than the others, even in main memory.
    #[inline(always)]
    pub fn contains<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        if self.hashes > VECTOR || !self.fits_lanes() {
            return self.has_many(isa, words, hash);
        }
        let (halves, probes) = (bytemuck::cast(hash), [VectorOfProbes::up_to(self.hashes)]);
        if self.is_narrow() {
            with_simd!(isa, simd => self.has_vectors::<true, _, W, 1>(simd, words, &halves, probes))
        } else {
            with_simd!(isa, simd => self.has_vectors::<false, _, W, 1>(simd, words, &halves, probes))
        }
    }

    /// [`contains`](Self::contains) for a hash that is likely to be absent, so that an early branch
    /// is guessed right. For so few probes, scalar code is as fast as vectors and has no setup.
    #[inline(always)]
    pub fn contains_unlikely<W: Words + ?Sized>(self, words: &W, hash: u64) -> bool {
        if self.is_narrow() {
            self.has_few_then_all(true, words, hash)
        } else {
            self.has_few_then_all(false, words, hash)
        }
    }

    #[inline(always)]
    fn has_few_then_all<W: Words + ?Sized>(self, is_narrow: bool, words: &W, hash: u64) -> bool {
        let has_first = |hashes| {
            let cells = Self { hashes, ..self }.cells_if(is_narrow, hash);
            cells.fold(1, |all, cell| all & Self::value(words, cell).min(1)) != 0
        };
        (self.hashes <= TELLING || has_first(TELLING)) && has_first(self.hashes)
    }

    #[inline(never)]
    fn has_many<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        let halves = bytemuck::cast(hash);
        if self.is_narrow() {
            with_simd!(isa, simd => self.has_all_vectors::<true, _, W>(simd, words, &halves))
        } else if self.fits_lanes() {
            with_simd!(isa, simd => self.has_all_vectors::<false, _, W>(simd, words, &halves))
        } else {
            self.has_few_then_all(false, words, hash)
        }
    }

    #[inline(always)]
    fn has_all_vectors<const IS_NARROW: bool, S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hash: &Halves,
    ) -> bool {
        let up_to = |count: u32| VectorOfProbes::up_to(count.min(self.hashes));
        let mut tested = 0;
        loop {
            let probes = [up_to(tested + VECTOR), up_to(tested + 2 * VECTOR)];
            let passed = self.has_vectors::<IS_NARROW, S, W, 2>(simd, words, hash, probes);
            tested += 2 * VECTOR;
            // Joined, these tests would be one branch that hangs on the answer.
            if tested >= self.hashes {
                return passed;
            } else if !core::hint::black_box(passed) {
                return false;
            }
        }
    }

    #[inline(always)]
    fn has_vectors<const IS_NARROW: bool, S: Simd, W: Words + ?Sized, const VECTORS: usize>(
        self,
        simd: S,
        words: &W,
        hash: &Halves,
        probes: [&VectorOfProbes; VECTORS],
    ) -> bool {
        let mut passed = u32x8::splat(simd, 1);
        for probes in probes {
            let cells = self.cells_for::<IS_NARROW, S>(simd, hash, probes);
            passed = Self::test(simd, words, cells, passed);
        }
        passed.simd_eq(0).all_false()
    }
}
