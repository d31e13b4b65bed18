//! Hashing many keys at once.

use fearless_simd::{prelude::*, u8x64};

use super::hasher::{Domain, xxh3};
use crate::kernel::tuning::{FEWEST_KEYS_TO_SORT, FEWEST_KEYS_TO_VECTORISE};
use crate::{HashKind, Key, KeyHash, KeyHasher, with_simd};

/// Keys whose lengths fit one vector.
const GROUP: usize = 64;

impl KeyHasher {
    /// Writes the hash of each key to `hashes`.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    pub fn hash_many<K: Key>(&self, keys: &[K], hashes: &mut [KeyHash]) {
        assert_eq!(
            keys.len(),
            hashes.len(),
            "there must be one hash for each key"
        );
        let fewest = if K::IS_BYTES {
            FEWEST_KEYS_TO_SORT
        } else {
            FEWEST_KEYS_TO_VECTORISE
        };
        if keys.len() < fewest
            || !self.kind.has_xxh3_for_text()
            || (K::IS_BYTES && !self.is_text_plain)
        {
            return hash_each(self, keys, hashes);
        }
        with_simd!(self.isa, simd => {
            // A copy that no store can alias, so that its fields stay in registers.
            let mut hasher = *self;
            if K::IS_BYTES {
                let seed = hasher.seed_for(Domain::Bytes);
                for (keys, hashes) in keys.chunks(GROUP).zip(hashes.chunks_mut(GROUP)) {
                    hash_by_length(simd, seed, keys, hashes);
                }
            } else if hasher.kind == HashKind::Mix {
                hash_each(&hasher, keys, hashes);
            } else {
                hasher.kind = HashKind::Xxh3;
                hash_each(&hasher, keys, hashes);
            }
        });
    }
}

#[inline(always)]
fn hash_each<K: Key>(hasher: &KeyHasher, keys: &[K], hashes: &mut [KeyHash]) {
    for (key, hash) in keys.iter().zip(hashes) {
        *hash = hasher.hash(key);
    }
}

/// Hashes keys that all have one length, as digests and UUIDs do, in a loop from which XXH3's
/// branches on length are hoisted. False, at the first key of another length, if they do not.
#[inline(always)]
fn hash_if_one_length<K: Key>(seed: u64, keys: &[K], hashes: &mut [KeyHash]) -> bool {
    let length = K::bytes(&keys[0]).len();
    // Three keys tell mixed lengths with a branch that is seldom mispredicted.
    let sample = [keys.len() / 3, keys.len() / 2, keys.len() - 1];
    if sample.iter().fold(0, |differ, &index| {
        differ | K::bytes(&keys[index]).len() ^ length
    }) != 0
    {
        return false;
    }
    macro_rules! a_loop_for_each {
        ($($class:pat),*) => {
            match length {
                $($class => keys.iter().zip(hashes).all(#[inline(always)] |(key, hash)| {
                    let bytes = K::bytes(key);
                    bytes.len() == length && {
                        *hash = KeyHash(xxh3(seed, &bytes[..length]));
                        true
                    }
                }),)*
                _ => false,
            }
        };
    }
    a_loop_for_each!(4..=8, 9..=16, 17..=32, 33..=64)
}

/// XXH3 branches on length, and on mixed lengths that branch is mispredicted for about every other key.
/// So the keys are hashed one length class after another.
#[inline(always)]
fn hash_by_length<S: Simd, K: Key>(simd: S, seed: u64, keys: &[K], hashes: &mut [KeyHash]) {
    if hash_if_one_length(seed, keys, hashes) {
        return;
    }
    let mut lengths = [0; GROUP];
    for (length, key) in lengths.iter_mut().zip(keys) {
        // A length that wraps lands in the wrong class, which only costs time.
        *length = K::bytes(key).len() as u8;
    }
    let lengths = u8x64::simd_from(simd, lengths);
    let mut left = u64::MAX >> (GROUP - keys.len());
    for longest in [3, 8, 16, 32, 64, 96, 128, u8::MAX] {
        let mut class = left & lengths.simd_le(longest).to_bitmask();
        left ^= class;
        while class != 0 {
            let index = class.trailing_zeros() as usize;
            hashes[index] = KeyHash(xxh3(seed, K::bytes(&keys[index])));
            class &= class - 1;
        }
        if left == 0 {
            break;
        }
    }
}
