//! From a hash to its cells.
//!
//! The hash's high and low halves start the sequence x\[i+2\] = x\[i\] + `STEP` x\[i+1\] mod 2^32.
//! It needs only 32-bit multiplies, which every vector unit has. Stepping by a second hash instead
//! (a + i b) would give a 2,000-bit filter five times its rate.

use fearless_simd::{prelude::*, u32x8, u64x4};

use super::Scatter;
use crate::model::MAX_HASHES;
use crate::reduce;

/// A prime next to 2^32 over the golden ratio.
const STEP: u32 = 0x9e37_79b1;

/// Up to this many cells, x\[i\] alone picks cell i, and so a vector picks eight. Cells then differ
/// in weight by at most 1 in 256, which raises the rate by under k parts in 250,000. A larger
/// filter waits on memory anyway, and reads x\[i\] and x\[i+1\] as one 64-bit number.
const NARROW_CELLS: u64 = 1 << 24;

/// Cells in a vector.
pub(super) const LANES: usize = 8;

/// A hash's low and high half.
pub(super) type Halves = [u32; 2];

/// From x\[i\] and x\[i+1\] to x\[i+1\] and x\[i+2\].
#[inline(always)]
const fn advance((this, next): (u32, u32)) -> (u32, u32) {
    (next, this.wrapping_add(next.wrapping_mul(STEP)))
}

/// [`advance`] for eight keys.
#[inline(always)]
pub(super) fn advance_lanes<S: Simd>([this, next]: [u32x8<S>; 2]) -> [u32x8<S>; 2] {
    [next, this + next * STEP]
}

/// [`advance`] for two terms as the high and low half of a word.
#[inline(always)]
pub(super) fn advance_pair(pair: u64) -> u64 {
    let (this, next) = advance(((pair >> 32) as u32, pair as u32));
    u64::from(this) << 32 | u64::from(next)
}

/// The sequence is linear, so x\[i\] is the hash's low half times one weight plus its high half
/// times another. These are the two weights of each probe, in groups of a vector.
const WEIGHTS: [[[u32; LANES]; 2]; MAX_HASHES as usize / LANES] = {
    let mut weights = [[[0; LANES]; 2]; MAX_HASHES as usize / LANES];
    let (mut low, mut high, mut probe) = ((0, 1), (1, 0), 0);
    while probe < MAX_HASHES as usize {
        weights[probe / LANES][0][probe % LANES] = low.0;
        weights[probe / LANES][1][probe % LANES] = high.0;
        (low, high, probe) = (advance(low), advance(high), probe + 1);
    }
    weights
};

impl<const WIDTH: u64> Scatter<WIDTH> {
    /// Whether cells are picked by 32 bits, so that the vector forms apply.
    #[inline(always)]
    pub(super) fn is_narrow(self) -> bool {
        self.cells <= NARROW_CELLS
    }

    /// The k cells of `hash`. A cell can come up twice. This is the definition that the vector
    /// forms must match.
    #[inline(always)]
    pub fn cells_of(self, hash: u64) -> impl ExactSizeIterator<Item = u64> + Clone {
        self.cells_if(self.is_narrow(), hash)
    }

    /// [`cells_of`](Self::cells_of) for a caller that has settled the kind of filter outside its loop.
    #[inline(always)]
    pub(super) fn cells_if(
        self,
        is_narrow: bool,
        hash: u64,
    ) -> impl ExactSizeIterator<Item = u64> + Clone {
        let mut terms = ((hash >> 32) as u32, hash as u32);
        (0..self.hashes).map(move |_| {
            let (this, next) = (u64::from(terms.0), u64::from(terms.1));
            terms = advance(terms);
            if is_narrow {
                (this * self.cells) >> 32
            } else {
                reduce(this << 32 | next, self.cells)
            }
        })
    }

    /// The cells that these terms of the sequence pick in a narrow filter.
    #[inline(always)]
    pub(super) fn pick<S: Simd>(self, simd: S, terms: u32x8<S>) -> u32x8<S> {
        let (pairs, low) = (terms.bitcast::<u64x4<S>>(), u64::from(u32::MAX));
        let cells = u32x8::splat(simd, self.cells as u32).bitcast::<u64x4<S>>() & low;
        let (even, odd) = ((pairs & low) * cells, (pairs >> 32) * cells);
        (even >> 32 | odd & !low).bitcast()
    }

    /// How many vectors hold a key's cells.
    #[inline(always)]
    pub(super) fn groups(self) -> usize {
        (self.hashes as usize).div_ceil(LANES)
    }

    /// One vector of a key's cells in a narrow filter. Lanes past k go on with the sequence.
    #[inline(always)]
    pub(super) fn group_of<S: Simd>(
        self,
        simd: S,
        &[low, high]: &Halves,
        group: usize,
    ) -> u32x8<S> {
        let [for_low, for_high] = (&WEIGHTS)[group % WEIGHTS.len()];
        let terms = u32x8::simd_from(simd, for_low) * low + u32x8::simd_from(simd, for_high) * high;
        self.pick(simd, terms)
    }
}
