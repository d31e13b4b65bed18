//! From a hash to its cells.
//!
//! The hash's high and low halves start the sequence x\[i+2\] = x\[i\] + `STEP` x\[i+1\] mod 2^32.
//! It needs only 32-bit multiplies, which every vector unit has. Stepping by a second hash instead
//! (a + i b) would give a 2,000-bit filter five times its rate.

use fearless_simd::{prelude::*, u32x8, u32x16, u64x4, u64x8};

use crate::model::MAX_HASHES;
use crate::{Cell, Probes};
use maybeset_core::kernel::reduce;
use maybeset_core::kernel::tuning::L3_BYTES;

/// A prime next to 2^32 over the golden ratio.
const STEP: u32 = 0x9e37_79b1;

/// A filter is small up to this many cells. Then x\[i\] alone picks cell i, which halves the multiplies. Cells then differ
/// in weight by at most 1 in 256, which raises the rate by under k parts in 250,000. A larger
/// filter reads x\[i\] and x\[i+1\] as one 64-bit number.
pub(crate) const MOST_SMALL_CELLS: u64 = 1 << 24;

/// The most cells whose numbers fit a lane.
pub(crate) const MOST_IN_LANES: u64 = u32::MAX as u64;

const LOW_HALF: u64 = u32::MAX as u64;

/// Cells in a vector.
pub(super) const LANES: usize = 8;

/// A hash's low and high half.
pub(super) type Halves = [u32; 2];

/// From x\[i\] and x\[i+1\] to x\[i+1\] and x\[i+2\].
#[inline(always)]
const fn advance((this, next): (u32, u32)) -> (u32, u32) {
    (next, this.wrapping_add(next.wrapping_mul(STEP)))
}

/// x\[0\] and x\[1\] of eight keys.
#[inline(always)]
pub(super) fn first_terms<S: Simd>(simd: S, hashes: &[u64; LANES]) -> [u32x8<S>; 2] {
    let (first, second) = u64x8::simd_from(simd, *hashes)
        .bitcast::<u32x16<S>>()
        .split();
    let (lows, highs) = first.deinterleave(second);
    [highs, lows]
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

/// The sequence is linear, so a term is the hash's low half times one weight plus its high half
/// times another. These are the two weights of a vector of terms.
type Weights = [[u32; LANES]; 2];

/// The weights of a vector of terms, and of the term after each.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct VectorOfProbes([Weights; 2]);

impl VectorOfProbes {
    /// The last vector of the first `count` probes. Its spare lanes repeat the last probe, so they
    /// touch no other line and need no mask.
    #[inline(always)]
    pub(super) fn up_to(count: u32) -> &'static Self {
        &VECTORS[(count as usize - 1) % VECTORS.len()]
    }
}

/// The hash whose sequence is the rest of this one's, after the first vector of terms.
#[inline(always)]
pub(super) fn after_a_vector([low, high]: Halves) -> u64 {
    const NEXT: VectorOfProbes = VECTORS[LANES];
    let [this, next] = NEXT.0.map(|[for_low, for_high]| {
        low.wrapping_mul(for_low[0])
            .wrapping_add(high.wrapping_mul(for_high[0]))
    });
    u64::from(this) << 32 | u64::from(next)
}

static VECTORS: [VectorOfProbes; MAX_HASHES as usize] = {
    let mut vectors = [VectorOfProbes([[[0; LANES]; 2]; 2]); MAX_HASHES as usize];
    let mut vector = vectors[0];
    let (mut low, mut high, mut probe) = ((0, 1), (1, 0), 0);
    while probe < MAX_HASHES as usize {
        let ([this, next], mut lane) = (&mut vector.0, probe % LANES);
        while lane < LANES {
            (this[0][lane], this[1][lane]) = (low.0, high.0);
            (next[0][lane], next[1][lane]) = (low.1, high.1);
            lane += 1;
        }
        vectors[probe] = vector;
        (low, high, probe) = (advance(low), advance(high), probe + 1);
    }
    vectors
};

impl<C: Cell> Probes<C> {
    /// Whether one vector holds all of a key's cells.
    #[inline(always)]
    pub(super) fn fits_a_vector(self) -> bool {
        self.k as usize <= LANES && self.cells <= MOST_IN_LANES
    }

    /// Whether the filter is likely to be in cache.
    #[inline(always)]
    pub(super) fn is_in_cache(self) -> bool {
        self.cells <= 8 * L3_BYTES / C::BITS
    }

    /// Whether cells are picked by 32 bits, and not by 64.
    #[inline(always)]
    pub(super) fn is_small(self) -> bool {
        self.cells <= MOST_SMALL_CELLS
    }

    /// The k cells of `hash`. A cell can come up twice. This is the definition that the vector
    /// forms must match.
    #[inline(always)]
    pub fn cells_of(self, hash: u64) -> impl ExactSizeIterator<Item = u64> + Clone {
        self.cells_if(self.is_small(), hash)
    }

    /// [`cells_of`](Self::cells_of) for a caller that has settled the kind of filter outside its loop.
    #[inline(always)]
    pub(super) fn cells_if(
        self,
        is_small: bool,
        hash: u64,
    ) -> impl ExactSizeIterator<Item = u64> + Clone {
        let mut terms = ((hash >> 32) as u32, hash as u32);
        (0..self.k).map(move |_| {
            let (this, next) = (u64::from(terms.0), u64::from(terms.1));
            terms = advance(terms);
            if is_small {
                (this * self.cells) >> 32
            } else {
                reduce(this << 32 | next, self.cells)
            }
        })
    }

    /// The cells that each term and the one after it pick. Testing
    /// [`is_small`](Self::is_small) in here would slow small filters by a fifth.
    #[inline(always)]
    pub(super) fn pick<const IS_SMALL: bool, S: Simd>(
        self,
        simd: S,
        this: u32x8<S>,
        next: impl FnOnce() -> u32x8<S>,
    ) -> u32x8<S> {
        let [mut even, mut odd] = self.scale(simd, this);
        if !IS_SMALL {
            let [even_carry, odd_carry] = self.scale(simd, next());
            (even, odd) = (even + (even_carry >> 32), odd + (odd_carry >> 32));
        }
        (even >> 32 | odd & !LOW_HALF).bitcast()
    }

    /// The whole products of the number of cells with the even and with the odd lanes.
    #[inline(always)]
    fn scale<S: Simd>(self, simd: S, terms: u32x8<S>) -> [u64x4<S>; 2] {
        let cells = u32x8::splat(simd, self.cells as u32).bitcast::<u64x4<S>>() & LOW_HALF;
        let pairs = terms.bitcast::<u64x4<S>>();
        [(pairs & LOW_HALF) * cells, (pairs >> 32) * cells]
    }

    /// The cells of `hash` for a vector of probes.
    #[inline(always)]
    pub(super) fn cells_for<const IS_SMALL: bool, S: Simd>(
        self,
        simd: S,
        hash: &Halves,
        VectorOfProbes([this, next]): &VectorOfProbes,
    ) -> u32x8<S> {
        self.pick::<IS_SMALL, S>(
            simd,
            weigh(simd, hash, this),
            #[inline(always)]
            || weigh(simd, hash, next),
        )
    }
}

#[inline(always)]
fn weigh<S: Simd>(simd: S, &[low, high]: &Halves, &[for_low, for_high]: &Weights) -> u32x8<S> {
    u32x8::simd_from(simd, for_low) * low + u32x8::simd_from(simd, for_high) * high
}
