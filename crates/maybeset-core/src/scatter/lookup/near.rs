//! Lookups in a filter that is likely to be in cache, eight cells at a time.

use fearless_simd::{prelude::*, u32x8};

use super::WORTH_ROUNDS;
use crate::pipeline::{CHUNK, with_scratch};
use crate::scatter::Scatter;
use crate::scatter::probes::{Halves, LANES, advance_lanes};
use crate::survivors::{mark_survivors, number_rows, retain};
use crate::words::Words;
use crate::{Isa, with_simd};

/// Keys in the rounds at a time. More would push a small filter out of L1.
const ROWS: usize = CHUNK / 4;

impl<const WIDTH: u64> Scatter<WIDTH> {
    pub(super) fn contains_many_near<const IS_NARROW: bool, W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        if hashes.len() < WORTH_ROUNDS {
            return with_simd!(isa, simd => {
                for (hash, answer) in bytemuck::cast_slice(hashes).iter().zip(answers) {
                    *answer = self.contains_near::<IS_NARROW, _, W>(simd, words, hash);
                }
            });
        }
        let rows = hashes.len().min(ROWS).next_multiple_of(LANES);
        with_scratch(3 * rows, |scratch| {
            let (owners, terms) = scratch.split_at_mut(rows);
            let (these, nexts) = terms.split_at_mut(rows);
            with_simd!(isa, simd => {
                for (hashes, answers) in hashes.chunks(ROWS).zip(answers.chunks_mut(ROWS)) {
                    let columns = [&mut *owners, these, nexts];
                    self.near_rounds::<IS_NARROW, _, W>(simd, words, hashes, answers, columns);
                }
            });
        });
    }

    /// `so_far`, which is 0 or 1, in the lanes whose cell of a near filter is in use, else 0.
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

    /// Tests eight cells before it branches. A miss is usually known after two, but the wrong guess
    /// on that branch costs more than the other six.
    #[inline(always)]
    pub(super) fn contains_near<const IS_NARROW: bool, S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hash: &Halves,
    ) -> bool {
        let (mut group, mut left) = (0, self.hashes);
        loop {
            let cells = self.group_of::<IS_NARROW, S>(simd, hash, group);
            let passed = Self::test(simd, words, cells, u32x8::splat(simd, 1));
            let clear = passed.simd_eq(0).to_bitmask();
            if left <= LANES as u32 {
                return clear & ((1 << left) - 1) == 0;
            } else if clear != 0 {
                return false;
            }
            (group, left) = (group + 1, left - LANES as u32);
        }
    }

    #[inline(always)]
    fn near_rounds<const IS_NARROW: bool, S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
        [owners, these, nexts]: [&mut [u32]; 3],
    ) {
        number_rows(owners);
        for ((&hash, this), next) in hashes.iter().zip(&mut *these).zip(&mut *nexts) {
            [*next, *this] = bytemuck::cast(hash);
        }
        let (mut alive, mut done) = (hashes.len(), 0);
        while done < self.hashes && alive > 0 {
            // Dropping keys costs half a probe, and after four probes few misses are left.
            let probes = (self.hashes - done).min(if done < 4 { 2 } else { 4 });
            let columns = [&mut owners[..alive.next_multiple_of(LANES)], these, nexts];
            match probes {
                1 => self.near_round::<1, IS_NARROW, S, W>(simd, words, columns),
                2 => self.near_round::<2, IS_NARROW, S, W>(simd, words, columns),
                3 => self.near_round::<3, IS_NARROW, S, W>(simd, words, columns),
                _ => self.near_round::<4, IS_NARROW, S, W>(simd, words, columns),
            }
            done += probes;
            alive = if done < self.hashes {
                retain::<S, u32x8<S>, 3>(simd, alive, [owners, these, nexts])
            } else {
                retain::<S, u32x8<S>, 1>(simd, alive, [owners])
            };
        }
        mark_survivors(&owners[..alive], answers, true);
    }

    /// Takes each row `PROBES` cells further, and clears its owner if one of them is not in use.
    #[inline(always)]
    fn near_round<const PROBES: usize, const IS_NARROW: bool, S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        columns: [&mut [u32]; 3],
    ) {
        let [owners, these, nexts] = columns.map(|column| column.as_chunks_mut::<LANES>().0);
        for ((owners, this), next) in owners.iter_mut().zip(these).zip(nexts) {
            let mut terms = [u32x8::simd_from(simd, *this), u32x8::simd_from(simd, *next)];
            let (before, mut passed) = (u32x8::simd_from(simd, *owners), u32x8::splat(simd, 1));
            for _ in 0..PROBES {
                let cells = self.pick::<IS_NARROW, S>(simd, terms[0], || terms[1]);
                passed = Self::test(simd, words, cells, passed);
                terms = advance_lanes(terms);
            }
            (*owners, *this, *next) = (*(before * passed), *terms[0], *terms[1]);
        }
    }
}
