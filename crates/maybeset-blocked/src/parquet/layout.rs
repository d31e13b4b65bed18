//! Where Parquet puts a value's bits: one in each of 8 lanes of 32.

use fearless_simd::{prelude::*, u32x8};

use crate::lanes::{Laned, Lanes};
use crate::model::salted_lanes_fpr;

pub(super) const BLOCK_BYTES: u64 = 32;

pub(super) const SPLIT_BLOCK: Laned<SplitBlock, 32> = Laned(SplitBlock);

/// Fixed by the specification.
const SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

#[derive(Clone, Copy)]
pub(super) struct SplitBlock;

impl Lanes for SplitBlock {
    const LANES: usize = 8;
    const LANE_BITS: u32 = 32;
    type Vector<S: Simd> = u32x8<S>;

    #[inline(always)]
    fn bit(hash: u64, lane: usize) -> u32 {
        (hash as u32).wrapping_mul(SALTS[lane]) >> 27
    }

    #[inline(always)]
    fn mask<S: Simd>(simd: S, hash: u64) -> u32x8<S> {
        u32x8::splat(simd, 1) << ((u32x8::simd_from(simd, SALTS) * hash as u32) >> 27)
    }

    /// Only the high half counts. With the low half too, a carry would move some values.
    #[inline(always)]
    fn block(hash: u64, blocks: usize) -> usize {
        maybeset_core::kernel::reduce(hash >> 32 << 32, blocks as u64) as usize
    }
}

/// The rate after `values` distinct values. It counts values of one block that share the low half
/// of their hash, and so hash collisions too.
pub(super) fn fpr_of(blocks: u64, values: u64) -> f64 {
    salted_lanes_fpr(
        blocks,
        SplitBlock::LANES as u32,
        SplitBlock::LANE_BITS.into(),
        values,
    )
}
