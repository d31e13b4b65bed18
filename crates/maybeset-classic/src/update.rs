//! Changing a key's cells.

mod groups;

use crate::sequence::{LANES, MOST_IN_LANES, VectorOfProbes};
use crate::{Cell, Probes};
use maybeset_core::kernel::pipeline::{distance, each_hash, take_answers};
use maybeset_core::kernel::{Isa, Prefetcher};
use maybeset_core::with_simd;

/// An insert or a removal.
pub trait Update {
    /// Changes one cell. True if it was zero.
    fn change(bytes: &mut [u8], cell: u64) -> bool;

    /// For a removal, which a zero cell refuses: takes back the change of a cell that was not zero.
    ///
    /// Checking first would not do. A key can probe one counter twice, and is absent if that
    /// counter holds 1.
    const UNDO: Option<fn(&mut [u8], u64)> = None;
}

/// Changes one key's cells. True if an insert found a zero, or a removal none.
#[inline(always)]
fn apply<U: Update>(bytes: &mut [u8], cells: impl Iterator<Item = u64> + Clone) -> bool {
    let Some(undo) = U::UNDO else {
        let mut found_zero = false;
        for cell in cells {
            found_zero |= U::change(bytes, cell);
        }
        return found_zero;
    };
    let Some(changed) = cells.clone().position(
        #[inline(always)]
        |cell| U::change(bytes, cell),
    ) else {
        return true;
    };
    cells.take(changed).for_each(|cell| undo(bytes, cell));
    false
}

impl<C: Cell> Probes<C> {
    /// Applies `U` to the cells of `hash`.
    #[inline(always)]
    pub(crate) fn update<U: Update>(self, isa: Isa, bytes: &mut [u8], hash: u64) -> bool {
        if self.is_in_cache() {
            return self.update_in_turn::<U>(bytes, hash);
        } else if !self.fits_a_vector() {
            // The CPU looks too few instructions ahead to reach all of these cells by itself.
            self.prefetch(Prefetcher::new(bytes), hash);
            return apply::<U>(bytes, self.cells_if(false, hash));
        }
        // A vector takes fewer instructions, so the CPU looks further ahead while it waits.
        let (halves, probes) = (bytemuck::cast(hash), VectorOfProbes::up_to(self.k));
        with_simd!(isa, simd => {
            let cells = *self.cells_for::<false, _>(simd, &halves, probes);
            let cells = &cells[..LANES.min(self.k as usize)];
            apply::<U>(bytes, cells.iter().map(|&cell| cell.into()))
        })
    }

    #[inline(always)]
    fn update_in_turn<U: Update>(self, bytes: &mut [u8], hash: u64) -> bool {
        if self.is_small() {
            apply::<U>(bytes, self.cells_if(true, hash))
        } else {
            apply::<U>(bytes, self.cells_if(false, hash))
        }
    }

    /// [`update`](Self::update) for each hash in order. The slices are equally long.
    pub(crate) fn update_many<U: Update>(
        self,
        isa: Isa,
        bytes: &mut [u8],
        hashes: &[u64],
        mut answers: Option<&mut [bool]>,
    ) {
        let (groups, rest) = if self.cells <= MOST_IN_LANES {
            hashes.as_chunks()
        } else {
            (&[][..], hashes)
        };
        if !groups.is_empty() {
            let answers = take_answers(&mut answers, groups.len() * LANES);
            if self.is_small() {
                self.update_groups::<U, true>(isa, bytes, groups, answers);
            } else {
                self.update_groups::<U, false>(isa, bytes, groups, answers);
            }
        }
        if rest.is_empty() {
            return;
        }
        let prefetcher = Prefetcher::new(bytes);
        with_simd!(isa, _ => each_hash(
            rest,
            answers,
            if self.is_small() { 0 } else { distance(bytes.len(), self.k) },
            #[inline(always)]
            |hash| self.prefetch(prefetcher, hash),
            #[inline(always)]
            |hash| self.update_in_turn::<U>(bytes, hash),
        ));
    }

    /// Starts loading every cell of `hash` in a filter that is not small.
    #[inline(always)]
    pub(crate) fn prefetch(self, prefetcher: Prefetcher, hash: u64) {
        for cell in self.cells_if(false, hash) {
            prefetcher.fetch(Self::byte_of(cell));
        }
    }
}
