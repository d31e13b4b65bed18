//! Batch lookups in a filter that is likely to be in cache, eight cells at a time.

use fearless_simd::{prelude::*, u32x8};

use crate::pipeline::{CHUNK, with_scratch};
use crate::scatter::Scatter;
use crate::scatter::probes::{LANES, advance_lanes};
use crate::survivors::{mark_survivors, number_rows, retain};
use crate::words::Words;
use crate::{Isa, with_simd};

/// Keys in the rounds at a time. More would push a small filter out of L1.
const ROWS: usize = CHUNK / 4;

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// Probes all keys a little, drops the rejected ones without a branch, and goes round again.
    /// Leaving each key at its first clear cell would be a wrong guess on every miss.
    pub(super) fn contains_many_near<const IS_NARROW: bool, W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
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
