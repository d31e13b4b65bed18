//! One bit in each lane of a vector.
//!
//! A lane's bit is the top of a 32-bit product of the hash and that lane's salt. AVX2 and NEON have
//! no 64-bit multiply, and emulating it doubled the time on AVX2.

use fearless_simd::{prelude::*, u32x8, u32x16, u64x4, u64x8};
use maybeset_core::scatter::remix;

use crate::kernel::Pattern;

/// The high halves of SplitMix64's first outputs from seed 0, made odd.
const SALTS: [u32; 16] = [
    0xe220_a839,
    0x6e78_9e6b,
    0x06c4_5d19,
    0xf88b_b8a9,
    0x1b39_896b,
    0x53cb_9f0d,
    0x2c82_9abf,
    0xc584_133b,
    0x3ee5_7891,
    0xf3b8_488d,
    0x657e_ecdd,
    0xc2d3_26e1,
    0x8621_a03f,
    0x8e1f_7555,
    0xb54e_0f17,
    0x84bb_3f97,
];

/// The salts in the high half of each 64-bit lane, where a shift finds the product's top bits.
const fn salts_for_words<const HALVES: usize>() -> [u32; HALVES] {
    let mut halves = [0; HALVES];
    let mut lane = 0;
    while lane < HALVES / 2 {
        halves[2 * lane + 1] = SALTS[lane];
        lane += 1;
    }
    halves
}

/// A block that is one vector.
pub(crate) trait Lanes: Copy {
    const LANES: usize;
    const LANE_BITS: u32;
    type Vector<S: Simd>: SimdInt<S>;

    /// The key's bit in `lane`.
    #[inline(always)]
    fn bit(hash: u64, lane: usize) -> u32 {
        (hash as u32).wrapping_mul(SALTS[lane]) >> (32 - Self::LANE_BITS.ilog2())
    }

    /// [`bit`](Self::bit) set in every lane.
    fn mask<S: Simd>(simd: S, hash: u64) -> Self::Vector<S>;

    /// The key's block among `blocks`.
    #[inline(always)]
    fn block(hash: u64, blocks: usize) -> usize {
        maybeset_core::reduce(hash, blocks as u64) as usize
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Lanes4x64;

impl Lanes for Lanes4x64 {
    const LANES: usize = 4;
    const LANE_BITS: u32 = 64;
    type Vector<S: Simd> = u64x4<S>;

    #[inline(always)]
    fn mask<S: Simd>(simd: S, hash: u64) -> u64x4<S> {
        let products =
            u32x8::simd_from(simd, const { salts_for_words() } as [u32; 8]) * hash as u32;
        u64x4::splat(simd, 1) << (products.bitcast::<u64x4<S>>() >> 58)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Lanes8x64;

impl Lanes for Lanes8x64 {
    const LANES: usize = 8;
    const LANE_BITS: u32 = 64;
    type Vector<S: Simd> = u64x8<S>;

    #[inline(always)]
    fn mask<S: Simd>(simd: S, hash: u64) -> u64x8<S> {
        let products =
            u32x16::simd_from(simd, const { salts_for_words() } as [u32; 16]) * hash as u32;
        u64x8::splat(simd, 1) << (products.bitcast::<u64x8<S>>() >> 58)
    }
}

/// Even lanes take the low half of the remixed hash and odd lanes the high half: 32 bits for all
/// 16 would put a floor of 3e-9 under the rate. The hash's own high half has picked the block.
#[derive(Clone, Copy)]
pub(crate) struct Lanes16x32;

impl Lanes for Lanes16x32 {
    const LANES: usize = 16;
    const LANE_BITS: u32 = 32;
    type Vector<S: Simd> = u32x16<S>;

    #[inline(always)]
    fn bit(hash: u64, lane: usize) -> u32 {
        ((remix(hash) >> (lane % 2 * 32)) as u32).wrapping_mul(SALTS[lane]) >> 27
    }

    #[inline(always)]
    fn mask<S: Simd>(simd: S, hash: u64) -> u32x16<S> {
        let halves: u32x16<S> = u64x8::splat(simd, remix(hash)).bitcast();
        u32x16::splat(simd, 1) << ((halves * u32x16::simd_from(simd, SALTS)) >> 27)
    }
}

/// The kernels of a lane layout whose block has `BYTES` bytes.
#[derive(Clone, Copy)]
pub(crate) struct Laned<L, const BYTES: usize>(pub L);

#[inline(always)]
fn load<S: Simd, V: SimdInt<S>>(simd: S, block: &[u8]) -> V {
    V::from_bytes(V::ByteVector::from_slice(simd, block))
}

#[inline(always)]
fn covers<S: Simd, V: SimdInt<S>>(block: V, mask: V) -> bool {
    (block & mask).simd_eq(mask).all_true()
}

impl<L: Lanes, const BYTES: usize> Pattern<BYTES> for Laned<L, BYTES> {
    #[inline(always)]
    fn block(self, hash: u64, blocks: usize) -> usize {
        L::block(hash, blocks)
    }

    #[inline(always)]
    fn for_each_bit(self, hash: u64, mut visit: impl FnMut(u64)) {
        for lane in 0..L::LANES {
            visit(u64::from(lane as u32 * L::LANE_BITS + L::bit(hash, lane)));
        }
    }

    #[inline(always)]
    fn for_each_word(self, hash: u64, mut visit: impl FnMut(usize, u64)) {
        let mut words = [0; 8];
        self.for_each_bit(hash, |bit| words[bit as usize / 64] |= 1 << (bit % 64));
        for (index, &bits) in words[..BYTES / 8].iter().enumerate() {
            visit(index, bits);
        }
    }

    #[inline(always)]
    fn test<S: Simd>(self, simd: S, block: &[u8; BYTES], hash: u64) -> bool {
        covers(load(simd, block), L::mask(simd, hash))
    }

    #[inline(always)]
    fn set<S: Simd>(self, simd: S, block: &mut [u8; BYTES], hash: u64) -> bool {
        let (before, mask) = (load::<S, L::Vector<S>>(simd, block), L::mask(simd, hash));
        (before | mask).to_bytes().store_slice(block);
        !covers(before, mask)
    }

    #[inline(always)]
    fn rate(self, block: &[u8; BYTES]) -> f64 {
        // Products of integers are exact, and fit: 64^8 for words, and 32^8 for each half.
        let (mut low, mut high) = (1_i64, 1_i64);
        for &word in block.as_chunks().0 {
            let word = u64::from_le_bytes(word);
            if L::LANE_BITS == 64 {
                low *= i64::from(word.count_ones());
            } else {
                low *= i64::from((word as u32).count_ones());
                high *= i64::from((word >> 32).count_ones());
            }
        }
        low as f64 * high as f64 / const { (L::LANE_BITS as u128).pow(L::LANES as u32) as f64 }
    }
}
