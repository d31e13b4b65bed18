//! Batches on a table of fingerprints, whose fields start at any bit.
//!
//! Finding a field takes far more instructions than loading it. So a batch works out all of its
//! positions in one loop, which vectorises, and loads them in another.

use super::Prefetcher;
pub use super::hint::word_at;
use super::pipeline::distance;
use super::tuning::{CHUNK, KEYS_PER_ROUND};

/// [`reduce`](super::reduce) from 32-bit products, which vectors have. The result is the same.
#[inline(always)]
pub fn reduce_small(hash: u64, range: u32) -> u64 {
    let range = u64::from(range);
    ((hash >> 32) * range + (((hash & 0xffff_ffff) * range) >> 32)) >> 32
}

/// The keys to take at a time: few enough to stay in L1, unless there is prefetching to keep busy.
#[inline(always)]
pub fn keys_per_pass(table: &[u8]) -> usize {
    if distance(table.len(), 1) == 0 {
        KEYS_PER_ROUND
    } else {
        CHUNK
    }
}

/// At least 57 bits of `table`, from bit `position` on.
#[inline(always)]
pub fn bits_at(table: &[u8], position: u64) -> u64 {
    word_at(table, (position / 8) as usize) >> (position % 8)
}

/// Starts to load `bytes` bytes from bit `position` on. They can lie across two cache lines.
#[inline(always)]
pub fn fetch_bits(prefetcher: Prefetcher, position: u64, bytes: usize) {
    prefetcher.fetch((position / 8) as usize);
    prefetcher.fetch((position / 8) as usize + bytes - 1);
}

/// Replaces each position by [`bits_at`] it.
#[inline(always)]
pub fn gather(table: &[u8], positions: &mut [u64]) {
    let (prefetcher, ahead) = (Prefetcher::new(table), distance(table.len(), 1));
    let mut fetching = 0;
    if ahead > 0 {
        for &position in positions.iter().take(ahead) {
            fetch_bits(prefetcher, position, 8);
        }
        fetching = positions.len().saturating_sub(ahead);
        for index in 0..fetching {
            fetch_bits(prefetcher, positions[index + ahead], 8);
            positions[index] = bits_at(table, positions[index]);
        }
    }
    for position in &mut positions[fetching..] {
        *position = bits_at(table, *position);
    }
}
