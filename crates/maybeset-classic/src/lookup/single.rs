//! Looking up one key.

use fearless_simd::{prelude::*, u32x8};

use crate::sequence::{Halves, LANES, MOST_IN_LANES, VectorOfProbes, after_a_vector};
use crate::{Cell, Probes};
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::tuning::{MOST_PROBES_WITHOUT_BRANCH, PROBES_BEFORE_BRANCH};
use maybeset_core::kernel::words::Words;
use maybeset_core::with_simd;

impl<C: Cell> Probes<C> {
    /// Whether every cell of `hash` is in use.
    ///
    /// A miss is usually known after two probes, but the misprediction of that branch costs more
    /// than a dozen probes do. So up to there it tests every cell with no branch at all: eight in a
    /// vector, and the rest one by one.
    #[inline(always)]
    pub(crate) fn contains_one<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        let halves = bytemuck::cast(hash);
        if self.fits_a_vector() {
            let probes = VectorOfProbes::up_to(self.k);
            if self.is_small() {
                with_simd!(isa, simd => self.has_vector::<true, _, W>(simd, words, &halves, probes))
            } else {
                with_simd!(isa, simd => self.has_vector::<false, _, W>(simd, words, &halves, probes))
            }
        } else if self.is_small() {
            with_simd!(isa, simd => self.has_more::<true, _, W>(simd, words, &halves))
        } else if self.is_in_cache()
            || (self.k <= MOST_PROBES_WITHOUT_BRANCH[1] && self.cells <= MOST_IN_LANES)
        {
            with_simd!(isa, simd => self.has_more::<false, _, W>(simd, words, &halves))
        } else {
            self.has_each_in_turn(words, hash)
        }
    }

    /// Whether every cell is in use, for a key with more than a vector of them.
    #[inline(always)]
    fn has_more<const IS_SMALL: bool, S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hash: &Halves,
    ) -> bool {
        if self.k > MOST_PROBES_WITHOUT_BRANCH[0] {
            return self.has_vectors::<IS_SMALL, S, W>(simd, words, hash);
        }
        let first = self.has_vector::<IS_SMALL, S, W>(
            simd,
            words,
            hash,
            VectorOfProbes::up_to(LANES as u32),
        );
        let rest = Self {
            k: self.k - LANES as u32,
            ..self
        }
        .cells_if(IS_SMALL, after_a_vector(*hash));
        rest.fold(u64::from(first), |all, cell| {
            all & Self::value(words, cell).min(1)
        }) != 0
    }

    /// [`contains`](Self::contains_one) in a filter that is in main memory, reading no line that is not needed.
    #[inline(always)]
    pub(super) fn has_each_in_turn<W: Words + ?Sized>(self, words: &W, hash: u64) -> bool {
        self.cells_if(false, hash)
            .all(|cell| Self::value(words, cell) != 0)
    }

    /// Whether every cell is in use, for a hash that is likely to be absent, so that an early branch
    /// is well predicted. For so few probes, scalar code is as fast as a vector.
    #[inline(always)]
    pub fn contains_unlikely<W: Words + ?Sized>(self, words: &W, hash: u64) -> bool {
        if self.is_small() {
            self.has_few_then_all(true, words, hash)
        } else {
            self.has_few_then_all(false, words, hash)
        }
    }

    #[inline(always)]
    fn has_few_then_all<W: Words + ?Sized>(self, is_small: bool, words: &W, hash: u64) -> bool {
        let has_first = |k| {
            let cells = Self { k, ..self }.cells_if(is_small, hash);
            cells.fold(1, |all, cell| all & Self::value(words, cell).min(1)) != 0
        };
        (self.k <= PROBES_BEFORE_BRANCH || has_first(PROBES_BEFORE_BRANCH)) && has_first(self.k)
    }

    #[inline(always)]
    fn has_vectors<const IS_SMALL: bool, S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hash: &Halves,
    ) -> bool {
        let mut count = LANES as u32;
        while self.has_vector::<IS_SMALL, S, W>(simd, words, hash, VectorOfProbes::up_to(count)) {
            if count >= self.k {
                return true;
            }
            count = self.k.min(count + LANES as u32);
        }
        false
    }

    #[inline(always)]
    fn has_vector<const IS_SMALL: bool, S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hash: &Halves,
        probes: &VectorOfProbes,
    ) -> bool {
        let cells = self.cells_for::<IS_SMALL, S>(simd, hash, probes);
        Self::test(simd, words, cells, u32x8::splat(simd, 1))
            .simd_eq(0)
            .all_false()
    }
}
