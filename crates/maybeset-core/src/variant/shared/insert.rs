//! Setting a key's bits while other threads do the same.

use core::sync::atomic::AtomicU64;

use fearless_simd::Simd;

use crate::kernel::Isa;
use crate::kernel::pipeline::each_hash;
use crate::kernel::words::Words;
use crate::variant::{BitGeometry, Shape};
use crate::with_simd;

/// A word that threads share. The model checker has one of its own.
pub(crate) trait SharedWord {
    fn get(&self) -> u64;

    /// Sets `bits`, and returns what the word was.
    fn set(&self, bits: u64) -> u64;
}

/// Sets the bits of `hash`. True if one was clear.
///
/// Locked instructions are nearly all of the time. Listing the words that lack bits, to skip the
/// others, costs more than it saves.
#[inline(always)]
pub(crate) fn set_bits(
    simd: impl Simd,
    geometry: impl BitGeometry,
    words: &[impl SharedWord],
    hash: u64,
) -> bool {
    let mut missing = 0;
    if geometry.lines_per_key() > 1 {
        geometry.for_each_position(
            hash,
            #[inline(always)]
            |position| {
                let bit = 1 << (position % 64);
                missing |= u64::from(words[(position / 64) as usize].set(bit) & bit == 0);
            },
        );
        return missing != 0;
    }
    // Asking a locked instruction for several old bits would make a loop of it.
    geometry.for_each_word(
        simd,
        hash,
        #[inline(always)]
        |index, bits| missing |= bits & !words[index].get(),
    );
    if missing != 0 {
        geometry.for_each_word(
            simd,
            hash,
            #[inline(always)]
            |index, bits| _ = words[index].set(bits),
        );
    }
    missing != 0
}

/// Starts loading the lines of `hash`.
#[inline(always)]
pub(super) fn fetch_lines(isa: Isa, geometry: impl BitGeometry, words: &[AtomicU64], hash: u64) {
    let prefetcher = words.prefetcher();
    geometry.for_each_line(
        hash,
        #[inline(always)]
        |offset| prefetcher.fetch_to_write(isa, offset),
    );
}

/// [`set_bits`] for each hash in order. Even a small filter is prefetched, since its lines may be
/// in another core's cache.
pub(crate) fn insert_many<G: BitGeometry>(
    shape: &Shape<G>,
    words: &[AtomicU64],
    hashes: &[u64],
    was_new: Option<&mut [bool]>,
) {
    let geometry = *shape.geometry();
    with_simd!(shape.hasher().isa(), simd, isa => each_hash(
        hashes,
        was_new,
        crate::kernel::tuning::ATOMIC_KEYS_AHEAD,
        #[inline(always)]
        |hash| fetch_lines(isa, geometry, words, hash),
        #[inline(always)]
        |hash| set_bits(simd, geometry, words, hash),
    ));
}
