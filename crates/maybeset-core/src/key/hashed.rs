//! Keys that have been hashed.

#![allow(unsafe_code)]

use alloc::{vec, vec::Vec};
use core::fmt;

use super::hasher::Identity;
use crate::{Error, Key, KeyHasher};

/// The 64-bit hash of a key. It comes from hashing one, so an id or a weak hash cannot be handed to
/// a filter by mistake.
///
/// It does not know which hasher made it. [`HashedKey`] and [`HashedKeys`] do, and filters check
/// them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct KeyHash(pub(crate) u64);

// SAFETY: it is a transparent wrapper around a `u64`, for which all zeros is a value.
unsafe impl bytemuck::Zeroable for KeyHash {}
// SAFETY: it is a transparent wrapper around a `u64`, for which any bits are a value.
unsafe impl bytemuck::Pod for KeyHash {}

impl KeyHash {
    /// The hash as a number.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// The hashes as numbers, as kernels take them.
    #[inline(always)]
    pub fn bits_of(hashes: &[Self]) -> &[u64] {
        bytemuck::cast_slice(hashes)
    }

    /// For authors of variants: takes `bits` for a hash. Unless all 64 of them are as good as
    /// random, the filter misses its rate.
    #[inline(always)]
    pub fn from_bits_unchecked(bits: u64) -> Self {
        Self(bits)
    }
}

/// A key that was hashed once to probe many filters. It knows which hasher made it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HashedKey {
    hash: KeyHash,
    hasher: Identity,
}

impl HashedKey {
    /// The hash, or an error if `hasher` is not the one that made it.
    #[inline]
    pub fn for_hasher(&self, hasher: &KeyHasher) -> Result<KeyHash, Error> {
        hasher.check_is(self.hasher).map(|()| self.hash)
    }
}

/// Keys that were hashed once to probe many filters, which check the hasher once for all of them.
#[derive(Clone, PartialEq, Eq)]
pub struct HashedKeys {
    hashes: Vec<KeyHash>,
    hasher: Identity,
}

impl HashedKeys {
    /// The hashes, or an error if `hasher` is not the one that made them.
    #[inline]
    pub fn for_hasher(&self, hasher: &KeyHasher) -> Result<&[KeyHash], Error> {
        hasher.check_is(self.hasher).map(|()| &self.hashes[..])
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }
}

impl KeyHasher {
    /// Hashes `key` once, for any number of filters with this hasher.
    #[inline]
    pub fn hashed<K: Key + ?Sized>(&self, key: &K) -> HashedKey {
        HashedKey {
            hash: self.hash(key),
            hasher: self.identity(),
        }
    }

    /// Hashes `keys` once, for any number of filters with this hasher.
    pub fn hashed_many<K: Key>(&self, keys: &[K]) -> HashedKeys {
        let mut hashes = vec![KeyHash::default(); keys.len()];
        self.hash_many(keys, &mut hashes);
        HashedKeys {
            hashes,
            hasher: self.identity(),
        }
    }
}

impl fmt::Debug for HashedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HashedKey").finish_non_exhaustive()
    }
}

impl fmt::Debug for HashedKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HashedKeys")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
