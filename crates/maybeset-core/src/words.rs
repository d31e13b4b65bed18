//! Reading storage as 64-bit words, whether it is plain or shared between threads.

use crate::{Isa, Prefetcher, with_simd};

/// A little-endian word at any alignment, so that a view can sit in any buffer.
pub type Word = [u8; 8];

/// Storage that kernels can read: `[u8]`, or the atomic words of a shared filter.
pub trait Words {
    /// The word at `index`.
    fn word(&self, index: usize) -> u64;

    /// A copy of the block of `BYTES` bytes at `index`.
    #[inline(always)]
    fn block<const BYTES: usize>(&self, index: usize) -> [u8; BYTES] {
        let mut block = [0; BYTES];
        for (offset, word) in block.as_chunks_mut().0.iter_mut().enumerate() {
            *word = self.word(index * (BYTES / 8) + offset).to_le_bytes();
        }
        block
    }

    /// The length in bytes.
    fn byte_len(&self) -> usize;

    /// A prefetcher for byte offsets into this storage.
    fn prefetcher(&self) -> Prefetcher;

    /// The sum of `tally` over runs of whole lines that together cover the storage.
    fn sum_runs(&self, tally: impl Fn(&[u8]) -> f64) -> f64;
}

impl Words for [u8] {
    #[inline(always)]
    fn word(&self, index: usize) -> u64 {
        u64::from_le_bytes(self.as_chunks().0[index])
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
    let word: &mut Word = &mut bytes.as_chunks_mut().0[index];
    let before = u64::from_le_bytes(*word);
    *word = change(before).to_le_bytes();
    before
}

/// The number of set bits in `select` of every word.
pub fn count_ones<W: Words + ?Sized>(
    isa: Isa,
    words: &W,
    select: impl Fn(u64) -> u64 + Copy,
) -> u64 {
    words.sum_runs(|run| {
        with_simd!(isa, _ => {
            let mut ones = 0_u64;
            for &word in run.as_chunks().0 {
                ones += u64::from(select(u64::from_le_bytes(word)).count_ones());
            }
            ones as f64
        })
    }) as u64
}

/// Replaces each byte of `into` by `merge` of it and its counterpart in `from`.
pub fn combine(isa: Isa, into: &mut [u8], from: &[u8], merge: impl Fn(u8, u8) -> u8) {
    with_simd!(isa, _ => for (into, &from) in into.iter_mut().zip(from) {
        *into = merge(*into, from);
    });
}
