//! k bits anywhere in the line.

use fearless_simd::Simd;
use maybeset_core::kernel::words::{Words, update};
use maybeset_core::variant::model::power;

use crate::kernel::{Pattern, remix};

#[derive(Clone, Copy)]
pub(crate) struct Free {
    pub hashes: u32,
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
    fn test<S: Simd>(self, _: S, block: &[u8; 64], hash: u64) -> bool {
        let mut all = 1;
        self.for_each_bit(hash, |bit| {
            all &= block.word(bit as usize / 64) >> (bit % 64)
        });
        all != 0
    }

    #[inline(always)]
    fn set<S: Simd>(self, simd: S, block: &mut [u8; 64], hash: u64) -> bool {
        let mut missing = 0;
        self.for_each_word(simd, hash, |index, bit| {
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
