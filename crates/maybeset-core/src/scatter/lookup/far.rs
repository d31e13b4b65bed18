//! Lookups in a filter that is in main memory.

use fearless_simd::{prelude::*, u64x4};

use super::WORTH_ROUNDS;
use crate::pipeline::{CHUNK, distance, each_hash, run_ahead, with_columns};
use crate::scatter::Scatter;
use crate::scatter::probes::advance_pair;
use crate::survivors::{mark_survivors, number_rows, retain};
use crate::words::Words;
use crate::{Isa, reduce, with_simd};

impl<const WIDTH: u64> Scatter<WIDTH> {
    pub(super) fn contains_many_far<W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        if hashes.len() < WORTH_ROUNDS {
            return each_hash(
                hashes,
                Some(answers),
                distance(words.byte_len(), self.hashes),
                |hash| self.prefetch(words.prefetcher(), hash),
                |hash| self.contains_far(words, hash),
            );
        }
        with_columns(hashes.len().next_multiple_of(4), |[owners, pairs]| {
            with_simd!(isa, simd => {
                for (hashes, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
                    self.far_rounds(simd, words, hashes, answers, [owners, pairs]);
                }
            });
        });
    }

    /// What is in `cell`.
    #[inline(always)]
    fn value<W: Words + ?Sized>(words: &W, cell: u64) -> u64 {
        let (index, shift) = Self::locate(cell);
        words.word(index) >> shift & Self::MASK
    }

    #[inline(always)]
    pub(super) fn contains_far<W: Words + ?Sized>(self, words: &W, hash: u64) -> bool {
        self.cells_if(false, hash)
            .all(|cell| Self::value(words, cell) != 0)
    }

    /// Each probe is a trip to memory, so none is made before it is needed.
    #[inline(always)]
    fn far_rounds<S: Simd, W: Words + ?Sized>(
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
