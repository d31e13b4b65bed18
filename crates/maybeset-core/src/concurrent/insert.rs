//! Setting a key's bits while other threads do the same.

use fearless_simd::Simd;

use crate::BitGeometry;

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
