//! k bits anywhere in the line.

use fearless_simd::{prelude::*, u8x32, u8x64, u32x8, u64x4, u64x8};
use maybeset_core::kernel::tuning::MOST_SCALAR_FREE_BITS;
use maybeset_core::kernel::words::{Words, update};
use maybeset_core::variant::model::power;

use crate::kernel::{MULTIPLIERS, Pattern, remix};

#[derive(Clone, Copy)]
pub(crate) struct Free {
    pub hashes: u32,
}

/// For each k, the multipliers of its bits. Spare lanes repeat the last, and so need no mask.
static UP_TO: [[u64; 16]; 16] = {
    let (mut table, mut entry) = ([[0; 16]; 16], 0);
    while entry < 256 {
        let (last, lane) = (entry / 16, entry % 16);
        table[last][lane] = MULTIPLIERS[if lane < last { lane } else { last }];
        entry += 1;
    }
    table
};

/// The bytes that `multipliers` pick, each shifted so that the key's bit is the lowest of its lane.
/// A permutation of the line brings each byte to its lane.
#[inline(always)]
fn probe<S: Simd>(simd: S, block: &[u8; 64], hash: u64, multipliers: &[u64]) -> u64x8<S> {
    let bits = (u64x8::from_slice(simd, multipliers) * hash) >> 55_u32;
    let bytes = u8x64::from_slice(simd, block).swizzle_dyn((bits >> 3_u32).bitcast::<u8x64<S>>());
    bytes.bitcast::<u64x8<S>>() >> (bits & 7)
}

/// [`probe`] in half the width, for CPUs that neither multiply 64-bit lanes nor permute 64 bytes.
/// The high half of each product is put together from 32-bit products.
#[inline(always)]
fn probe_by_halves<S: Simd>(simd: S, block: &[u8; 64], hash: u64, multipliers: &[u64]) -> u32x8<S> {
    const LOW_HALF: u64 = u32::MAX as u64;
    let (even, odd) = u64x8::from_slice(simd, multipliers).split();
    let low = u32x8::splat(simd, hash as u32).bitcast::<u64x4<S>>() & LOW_HALF;
    let carries = ((even & LOW_HALF) * low) >> 32_u32 | ((odd & LOW_HALF) * low) & !LOW_HALF;
    let (lows, highs) = (
        even & LOW_HALF | odd << 32_u32,
        even >> 32_u32 | odd & !LOW_HALF,
    );
    let crossed = highs.bitcast::<u32x8<S>>() * hash as u32
        + lows.bitcast::<u32x8<S>>() * (hash >> 32) as u32;
    let bits = (carries.bitcast::<u32x8<S>>() + crossed) >> 23_u32;
    let (first, second) = u8x64::from_slice(simd, block).split();
    let bytes = first.concat_swizzle_dyn(second, (bits >> 3_u32).bitcast::<u8x32<S>>());
    bytes.bitcast::<u32x8<S>>() >> (bits & 7)
}

impl Pattern<64> for Free {
    #[inline(always)]
    fn block(self, hash: u64, blocks: usize) -> usize {
        maybeset_core::kernel::reduce(hash, blocks as u64) as usize
    }

    #[inline(always)]
    fn for_each_bit(self, mut hash: u64, mut visit: impl FnMut(u64)) {
        for _ in 0..self.hashes {
            hash = remix(hash);
            visit(hash >> 55);
        }
    }

    #[inline(always)]
    fn test<S: Simd>(self, simd: S, block: &[u8; 64], hash: u64) -> bool {
        let (first, second) = UP_TO[(self.hashes as usize - 1) % 16].split_at(8);
        if S::u8s::LEN == 64 {
            let mut all = probe(simd, block, hash, first);
            if self.hashes > 8 {
                all &= probe(simd, block, hash, second);
            }
            return (all & 1).simd_eq(0).all_false();
        } else if self.hashes > MOST_SCALAR_FREE_BITS && !simd.level().is_fallback() {
            let mut all = probe_by_halves(simd, block, hash, first);
            if self.hashes > 8 {
                all &= probe_by_halves(simd, block, hash, second);
            }
            return (all & 1).simd_eq(0).all_false();
        }
        let mut all = 1;
        self.for_each_bit(hash, |bit| {
            all &= block.word(bit as usize / 64) >> (bit % 64)
        });
        all != 0
    }

    #[inline(always)]
    fn set<S: Simd>(self, simd: S, block: &mut [u8; 64], hash: u64) -> bool {
        let mut missing = 0;
        self.for_each_word_of_block(simd, hash, |index, bit| {
            missing |= bit & !update(block, index, |word| word | bit)
        });
        missing != 0
    }

    #[inline(always)]
    fn rate(self, block: &[u8; 64]) -> f64 {
        let ones: u32 = (0..8).map(|index| block.word(index).count_ones()).sum();
        power(f64::from(ones) / 512.0, self.hashes)
    }
}
