//! Batch lookups in a filter that is likely to be in cache, eight cells at a time.
//!
//! ```text
//! rows = every key
//! while probes are left and rows remain:
//!     take each row two to four probes further, eight rows to a vector
//!     drop the rows that met an empty cell
//! the rows that remain are present
//! ```

use fearless_simd::{prelude::*, u32x8};

use crate::sequence::{LANES, advance_lanes};
use crate::{Cell, Probes};
use maybeset_core::kernel::Isa;
use maybeset_core::kernel::pipeline::with_scratch;
use maybeset_core::kernel::survivors::{mark_survivors, number_rows, retain};
use maybeset_core::kernel::tuning::KEYS_PER_ROUND;
use maybeset_core::kernel::words::Words;
use maybeset_core::with_simd;

impl<C: Cell> Probes<C> {
    /// Probes all keys a little, drops the rejected ones without a branch, and goes round again.
    /// Leaving each key at its first clear cell would be a branch misprediction on every miss.
    pub(super) fn contains_many_in_cache<const IS_SMALL: bool, W: Words + ?Sized>(
        self,
        isa: Isa,
        words: &W,
        hashes: &[u64],
        answers: &mut [bool],
    ) {
        let rows = hashes.len().min(KEYS_PER_ROUND).next_multiple_of(LANES);
        with_scratch(3 * rows, |scratch| {
            let (owners, terms) = scratch.split_at_mut(rows);
            let (these, nexts) = terms.split_at_mut(rows);
            with_simd!(isa, simd => {
                for (hashes, answers) in hashes.chunks(KEYS_PER_ROUND).zip(answers.chunks_mut(KEYS_PER_ROUND)) {
                    let columns = [&mut *owners, these, nexts];
                    self.rounds::<IS_SMALL, _, W>(simd, words, hashes, answers, columns);
                }
            });
        });
    }

    #[inline(always)]
    fn rounds<const IS_SMALL: bool, S: Simd, W: Words + ?Sized>(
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
        while done < self.k && alive > 0 {
            // Dropping keys costs half a probe, and after four probes few misses are left.
            let probes = (self.k - done).min(if done < 4 { 2 } else { 4 });
            let columns = [&mut owners[..alive.next_multiple_of(LANES)], these, nexts];
            match probes {
                1 => self.round::<1, IS_SMALL, S, W>(simd, words, columns),
                2 => self.round::<2, IS_SMALL, S, W>(simd, words, columns),
                3 => self.round::<3, IS_SMALL, S, W>(simd, words, columns),
                _ => self.round::<4, IS_SMALL, S, W>(simd, words, columns),
            }
            done += probes;
            alive = if done < self.k {
                retain::<S, u32x8<S>, 3>(simd, alive, [owners, these, nexts])
            } else {
                retain::<S, u32x8<S>, 1>(simd, alive, [owners])
            };
        }
        mark_survivors(&owners[..alive], answers, true);
    }

    /// Takes each row `PROBES` cells further, and clears its owner if one of them is not in use.
    #[inline(always)]
    fn round<const PROBES: usize, const IS_SMALL: bool, S: Simd, W: Words + ?Sized>(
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
                let cells = self.pick::<IS_SMALL, S>(simd, terms[0], || terms[1]);
                passed = Self::test(simd, words, cells, passed);
                terms = advance_lanes(terms);
            }
            (*owners, *this, *next) = (*(before * passed), *terms[0], *terms[1]);
        }
    }
}
