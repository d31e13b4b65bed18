//! k bits anywhere in the line.

use fearless_simd::{Level, prelude::*, u8x64, u64x8};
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

impl Free {
    /// Eight bits at a time: a permutation of the line brings each bit's byte to its lane.
    #[inline(always)]
    fn test_in_vectors<S: Simd>(self, simd: S, block: &[u8; 64], hash: u64) -> bool {
        let (line, multipliers) = (
            u8x64::from_slice(simd, block),
            &UP_TO[(self.hashes as usize - 1) % 16],
        );
        let mut all = Self::probe(simd, line, hash, &multipliers[..8]);
        if self.hashes > 8 {
            all &= Self::probe(simd, line, hash, &multipliers[8..]);
        }
        (all & 1).simd_eq(0).all_false()
    }

    /// The bits that `multipliers` pick, each as the lowest of its lane.
    #[inline(always)]
    fn probe<S: Simd>(simd: S, line: u8x64<S>, hash: u64, multipliers: &[u64]) -> u64x8<S> {
        let bits = (u64x8::from_slice(simd, multipliers) * hash) >> 55_u32;
        let bytes: u64x8<S> = line
            .swizzle_dyn((bits >> 3_u32).bitcast::<u8x64<S>>())
            .bitcast();
        bytes >> (bits & 7)
    }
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
        if !matches!(simd.level(), Level::Fallback(_)) {
            return self.test_in_vectors(simd, block, hash);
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
