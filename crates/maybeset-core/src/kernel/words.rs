//! Reading storage as 64-bit words, whether it is plain or shared between threads.
//!
//! Plain words are little-endian at any alignment, so that a view can sit in any buffer.

use core::borrow::Borrow;

use fearless_simd::{prelude::*, u32x8};

use crate::kernel::{Isa, Prefetcher};
use crate::variant::LINE_BYTES;
use crate::with_simd;

/// Storage that kernels can read: `[u8]`, or the atomic words of a shared filter.
pub trait Words {
    /// The word at `index`.
    fn word(&self, index: usize) -> u64;

    /// Where the block of `BYTES` bytes at `index` is.
    fn block<const BYTES: usize>(&self, index: usize) -> impl Block<BYTES>;

    /// The 32-bit half words at these indices.
    fn gather<S: Simd>(&self, simd: S, indices: u32x8<S>) -> u32x8<S>;

    /// The length in bytes.
    fn byte_len(&self) -> usize;

    /// A prefetcher for byte offsets into this storage.
    fn prefetcher(&self) -> Prefetcher;

    /// The sum of `tally` over runs of whole lines that together cover the storage.
    fn sum_runs(&self, tally: impl Fn(&[u8]) -> f64) -> f64;
}

/// A block of storage that has been found, but not yet read.
pub trait Block<const BYTES: usize> {
    /// Its bytes, or a copy of them.
    fn read(self) -> impl Borrow<[u8; BYTES]>;
}

impl<const BYTES: usize> Block<BYTES> for &[u8; BYTES] {
    #[inline(always)]
    fn read(self) -> impl Borrow<[u8; BYTES]> {
        self
    }
}

impl Words for [u8] {
    #[inline(always)]
    fn word(&self, index: usize) -> u64 {
        u64::from_le_bytes(self.as_chunks().0[index])
    }

    #[inline(always)]
    fn block<const BYTES: usize>(&self, index: usize) -> impl Block<BYTES> {
        &self.as_chunks::<BYTES>().0[index]
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, indices: u32x8<S>) -> u32x8<S> {
        super::hint::gather(simd, self.as_chunks().0, indices)
    }

    #[inline(always)]
    fn byte_len(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn prefetcher(&self) -> Prefetcher {
        Prefetcher::new(self)
    }

    fn sum_runs(&self, tally: impl Fn(&[u8]) -> f64) -> f64 {
        tally(self)
    }
}

/// Replaces the word at `index` by `change` of it, and returns what it was.
#[inline(always)]
pub fn update(bytes: &mut [u8], index: usize, change: impl FnOnce(u64) -> u64) -> u64 {
    let word = &mut bytes.as_chunks_mut().0[index];
    let before = u64::from_le_bytes(*word);
    *word = change(before).to_le_bytes();
    before
}

/// The whole pieces of `BYTES` bytes, in order. It prefetches, since the CPU's own prefetcher falls
/// behind a loop that has work to do.
#[inline(always)]
pub fn streamed<const BYTES: usize>(bytes: &[u8]) -> impl Iterator<Item = &[u8; BYTES]> {
    bytes.as_chunks::<BYTES>().0.iter().inspect(
        #[inline(always)]
        |piece| {
            for line in 0..BYTES.div_ceil(LINE_BYTES) {
                Prefetcher::new(piece.as_slice())
                    .fetch(super::tuning::SCAN_BYTES_AHEAD + line * LINE_BYTES);
            }
        },
    )
}

/// The number of set bits in `select` of every word.
pub fn count_ones<W: Words + ?Sized>(
    isa: Isa,
    words: &W,
    select: impl Fn(u64) -> u64 + Copy,
) -> u64 {
    words.sum_runs(|run| {
        with_simd!(isa, _ => {
            let mut ones = [0_u64; 8];
            for line in streamed::<LINE_BYTES>(run) {
                for (index, ones) in ones.iter_mut().enumerate() {
                    *ones += u64::from(select(line.word(index)).count_ones());
                }
            }
            ones.iter().sum::<u64>() as f64
        })
    }) as u64
}

/// Replaces each byte of `into` by `merge` of it and its counterpart in `from`.
pub fn combine(isa: Isa, into: &mut [u8], from: &[u8], merge: impl Fn(u8, u8) -> u8) {
    with_simd!(isa, _ => for (into, &from) in into.iter_mut().zip(from) {
        *into = merge(*into, from);
    });
}
