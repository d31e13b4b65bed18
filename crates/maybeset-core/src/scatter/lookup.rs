//! Testing a key's cells.

use fearless_simd::{prelude::*, u32x8, u64x4};

use super::Scatter;
use super::probes::{Halves, LANES, advance_lanes, advance_pair};
use crate::pipeline::{CHUNK, distance, each_hash, run_ahead, with_columns, with_scratch};
use crate::survivors::{mark_survivors, number_rows, retain};
use crate::words::Words;
use crate::{Isa, reduce, with_simd};

/// Batches shorter than this are looked up key by key, since each round ends in a wrong guess.
const WORTH_ROUNDS: usize = 48;

/// Keys in a narrow filter's rounds. More would push the filter out of L1.
const ROWS: usize = CHUNK / 4;

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// Whether every cell of `hash` is in use.
    #[inline(always)]
    pub fn contains<W: Words + ?Sized>(self, isa: Isa, words: &W, hash: u64) -> bool {
        if self.is_narrow() {
            let halves = [hash as u32, (hash >> 32) as u32];
            with_simd!(isa, simd => self.contains_narrow(simd, words, &halves))
        } else {
            self.contains_wide(words, hash)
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
        let rows = hashes.len().next_multiple_of(LANES);
        match (self.is_narrow(), hashes.len() < WORTH_ROUNDS) {
            (true, true) => with_simd!(isa, simd => {
                for (hash, answer) in bytemuck::cast_slice(hashes).iter().zip(answers) {
                    *answer = self.contains_narrow(simd, words, hash);
                }
            }),
            (false, true) => each_hash(
                hashes,
                Some(answers),
                distance(words.byte_len(), self.hashes),
                |hash| self.prefetch(words.prefetcher(), hash),
                |hash| self.contains_wide(words, hash),
            ),
            (true, false) => with_scratch(3 * rows.min(ROWS), |scratch| {
                let (owners, terms) = scratch.split_at_mut(rows.min(ROWS));
                let (these, nexts) = terms.split_at_mut(rows.min(ROWS));
                with_simd!(isa, simd => {
                    for (hashes, answers) in hashes.chunks(ROWS).zip(answers.chunks_mut(ROWS)) {
                        self.narrow_rounds(simd, words, hashes, answers, [owners, these, nexts]);
                    }
                });
            }),
            (false, false) => with_columns(rows, |[owners, pairs]| {
                with_simd!(isa, simd => {
                    for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
                        self.wide_rounds(simd, words, hashes, answers, [owners, pairs]);
                    }
                });
            }),
        }
    }

    /// `so_far`, which is 0 or 1, in the lanes whose cell of a narrow filter is in use, else 0.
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
    fn contains_narrow<S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hash: &Halves,
    ) -> bool {
        let (mut group, mut left) = (0, self.hashes);
        loop {
            let cells = self.group_of(simd, hash, group);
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
    fn narrow_rounds<S: Simd, W: Words + ?Sized>(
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
                1 => self.narrow_round::<1, S, W>(simd, words, columns),
                2 => self.narrow_round::<2, S, W>(simd, words, columns),
                3 => self.narrow_round::<3, S, W>(simd, words, columns),
                _ => self.narrow_round::<4, S, W>(simd, words, columns),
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
    fn narrow_round<const PROBES: usize, S: Simd, W: Words + ?Sized>(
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
                passed = Self::test(simd, words, self.pick(simd, terms[0]), passed);
                terms = advance_lanes(terms);
            }
            (*owners, *this, *next) = (*(before * passed), *terms[0], *terms[1]);
        }
    }

    /// What is in `cell`.
    #[inline(always)]
    fn value<W: Words + ?Sized>(words: &W, cell: u64) -> u64 {
        let (index, shift) = Self::locate(cell);
        words.word(index) >> shift & Self::MASK
    }

    #[inline(always)]
    fn contains_wide<W: Words + ?Sized>(self, words: &W, hash: u64) -> bool {
        self.cells_if(false, hash)
            .all(|cell| Self::value(words, cell) != 0)
    }

    /// Each probe is a trip to memory, so none is made before it is needed.
    #[inline(always)]
    fn wide_rounds<S: Simd, W: Words + ?Sized>(
        self,
        simd: S,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
        [owners, pairs]: [&mut [u64]; 2],
    ) {
        let mut alive = hashes.len();
        number_rows(owners);
        pairs[..alive].copy_from_slice(hashes);
        let (prefetcher, distance) = (words.prefetcher(), distance(words.byte_len(), 1));
        for _ in 0..self.hashes {
            let (live_owners, live_pairs) = (&mut owners[..alive], &pairs[..alive]);
            let cell = |row: usize| reduce(live_pairs[row], self.cells);
            run_ahead(
                alive,
                distance,
                #[inline(always)]
                |row| prefetcher.fetch(Self::byte_of(cell(row))),
                #[inline(always)]
                |row| live_owners[row] *= Self::value(words, cell(row)).min(1),
            );
            alive = retain::<S, u64x4<S>, 2>(simd, alive, [owners, pairs]);
            pairs[..alive]
                .iter_mut()
                .for_each(|pair| *pair = advance_pair(*pair));
        }
        mark_survivors(&owners[..alive], answers, true);
    }
}
