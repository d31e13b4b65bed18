//! One bit in each lane of a vector.
//!
//! A lane's bit is the top of a 32-bit product of the hash and that lane's salt. AVX2 and NEON have
//! no 64-bit multiply, and emulating it doubled the time on AVX2.

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8, u32x16, u64x4, u64x8};

use maybeset_core::kernel::words::Words;

use crate::kernel::{Pattern, remix};

/// The high halves of SplitMix64's first outputs from seed 0, made odd.
pub(crate) const SALTS: [u32; 16] = [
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

    /// Where `bit` of `lane` is, counted from the start of the block.
    #[inline(always)]
    fn place(lane: usize, bit: u32) -> u32 {
        lane as u32 * Self::LANE_BITS + bit
    }

    /// Whether `block` has the key's bit in every lane.
    #[inline(always)]
    fn covers<S: Simd>(simd: S, block: Self::Vector<S>, hash: u64) -> bool {
        has_all(simd, block, Self::mask(simd, hash))
    }

    /// The key's block among `blocks`.
    #[inline(always)]
    fn block(hash: u64, blocks: usize) -> usize {
        maybeset_core::kernel::reduce(hash, blocks as u64) as usize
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
        // In the high half of each lane, where a shift finds the top bits of the product.
        let salts = [0, SALTS[0], 0, SALTS[1], 0, SALTS[2], 0, SALTS[3]];
        let products = u32x8::simd_from(simd, salts) * hash as u32;
        u64x4::splat(simd, 1) << (products.bitcast::<u64x4<S>>() >> 58)
    }
}

/// Lane `i` is 32-bit words `i` and `i + 8` of the line. A lookup then picks one word of each lane
/// and tests all eight in 256 bits, which on AVX2 is a third less work than two vectors of 64-bit
/// lanes.
#[derive(Clone, Copy)]
pub(crate) struct Lanes8x64;

impl Lanes8x64 {
    /// For each lane, whether the key's bit is in the second word, and a number whose low five bits
    /// say how far below the top.
    #[inline(always)]
    fn choices<S: Simd>(simd: S, hash: u64) -> (mask32x8<S>, u32x8<S>) {
        let products = u32x8::from_slice(simd, &SALTS[..8]) * hash as u32;
        (products.bitcast::<i32x8<S>>().simd_lt(0), products >> 26)
    }
}

impl Lanes for Lanes8x64 {
    const LANES: usize = 8;
    const LANE_BITS: u32 = 64;
    type Vector<S: Simd> = u32x16<S>;

    #[inline(always)]
    fn place(lane: usize, bit: u32) -> u32 {
        bit / 32 * 256 + lane as u32 * 32 + (31 - bit % 32)
    }

    #[inline(always)]
    fn mask<S: Simd>(simd: S, hash: u64) -> u32x16<S> {
        let (in_second, bits) = Self::choices(simd, hash);
        let either = u32x8::splat(simd, 1 << 31) >> (bits & 31);
        let second = either & in_second.to_vector().bitcast::<u32x8<S>>();
        (either ^ second).combine(second)
    }

    #[inline(always)]
    fn covers<S: Simd>(simd: S, block: u32x16<S>, hash: u64) -> bool {
        let ((in_second, bits), (first, second)) = (Self::choices(simd, hash), block.split());
        // As floats, since their blend goes by the sign and so needs no comparison.
        let words: f32x8<S> = in_second.select(second.bitcast(), first.bitcast());
        let as_signs = words.bitcast::<u32x8<S>>() << (bits & 31);
        as_signs.bitcast::<i32x8<S>>().simd_lt(0).all_true()
    }
}

/// Even lanes take the low half of the remixed hash and odd lanes the high half: 32 bits for all
/// 16 would put a floor of 3e-9 under the rate. The hash's own high half has picked the block.
#[derive(Clone, Copy)]
pub(crate) struct Lanes16x32;

impl Lanes16x32 {
    /// [`bit`](Lanes::bit) of every lane.
    #[inline(always)]
    fn bits<S: Simd>(simd: S, hash: u64) -> u32x16<S> {
        let halves: u32x16<S> = u64x8::splat(simd, remix(hash)).bitcast();
        (halves * u32x16::simd_from(simd, SALTS)) >> 27
    }
}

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
        u32x16::splat(simd, 1) << Self::bits(simd, hash)
    }

    #[inline(always)]
    fn covers<S: Simd>(simd: S, block: u32x16<S>, hash: u64) -> bool {
        let (first, second) = (block >> Self::bits(simd, hash)).split();
        let as_signs = (first & second) << 31_u32;
        as_signs.bitcast::<i32x8<S>>().simd_lt(0).all_true()
    }
}

/// The kernels of a lane layout whose block has `BYTES` bytes.
#[derive(Clone, Copy)]
pub(crate) struct Laned<L, const BYTES: usize>(pub L);

#[inline(always)]
fn has_all<S: Simd, V: SimdInt<S>>(simd: S, block: V, mask: V) -> bool {
    (!block & mask)
        .simd_eq(V::splat(simd, Default::default()))
        .all_true()
}

#[inline(always)]
fn load<S: Simd, V: SimdInt<S>>(simd: S, block: &[u8]) -> V {
    V::from_bytes(V::ByteVector::from_slice(simd, block))
}

impl<L: Lanes, const BYTES: usize> Pattern<BYTES> for Laned<L, BYTES> {
    #[inline(always)]
    fn block(self, hash: u64, blocks: usize) -> usize {
        L::block(hash, blocks)
    }

    #[inline(always)]
    fn for_each_bit(self, hash: u64, mut visit: impl FnMut(u64)) {
        for lane in 0..L::LANES {
            visit(u64::from(L::place(lane, L::bit(hash, lane))));
        }
    }

    #[inline(always)]
    fn for_each_word_of_block<S: Simd>(
        self,
        simd: S,
        hash: u64,
        mut visit: impl FnMut(usize, u64),
    ) {
        let mask = L::mask(simd, hash).to_bytes();
        for index in 0..BYTES / 8 {
            visit(index, mask.as_slice().word(index));
        }
    }

    #[inline(always)]
    fn test<S: Simd>(self, simd: S, block: &[u8; BYTES], hash: u64) -> bool {
        L::covers(simd, load(simd, block), hash)
    }

    #[inline(always)]
    fn set<S: Simd>(self, simd: S, block: &mut [u8; BYTES], hash: u64) -> bool {
        let before: L::Vector<S> = load(simd, block);
        let mask = L::mask(simd, hash);
        (before | mask).to_bytes().store_slice(block);
        !has_all(simd, before, mask)
    }

    #[inline(always)]
    fn rate(self, block: &[u8; BYTES]) -> f64 {
        let words = block.as_chunks().0;
        let ones =
            |lane, bit| u32::from_le_bytes(words[L::place(lane, bit) as usize / 32]).count_ones();
        // Products of integers are exact, and those of eight lanes fit.
        let mut products = [1_i64; 2];
        for lane in 0..L::LANES {
            let upper = if L::LANE_BITS == 64 {
                ones(lane, 32)
            } else {
                0
            };
            products[lane / 8] *= i64::from(ones(lane, 0) + upper);
        }
        let full = const { (L::LANE_BITS as u128).pow(L::LANES as u32) as f64 };
        products[0] as f64 * products[1] as f64 / full
    }
}
