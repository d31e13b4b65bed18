//! The two types of key that every contender takes.

use std::hash::{BuildHasher, Hash, Hasher};

/// A `u64` or a `&[u8]`, in whichever form a filter wants it.
pub trait Key: Copy + Hash + maybeset::Key + Send + Sync {
    /// Calls `f` with the key's bytes, which are little-endian for an integer.
    fn with_bytes<R>(self, f: impl FnOnce(&[u8]) -> R) -> R;

    /// Hashes the key in one write. `Hash` would add a second, for a slice's length.
    fn hash_by(self, state: &impl BuildHasher) -> u64;

    /// A slice of such keys, with its type told.
    fn slice(keys: &[Self]) -> Keys<'_>;

    /// For a filter that takes only integers: an integer itself, and the hash of a byte string.
    #[inline(always)]
    fn to_integer(self, state: &impl BuildHasher) -> u64 {
        self.hash_by(state)
    }
}

impl Key for u64 {
    fn slice(keys: &[Self]) -> Keys<'_> {
        Keys::Integers(keys)
    }

    #[inline(always)]
    fn with_bytes<R>(self, f: impl FnOnce(&[u8]) -> R) -> R {
        f(&self.to_le_bytes())
    }

    #[inline(always)]
    fn hash_by(self, state: &impl BuildHasher) -> u64 {
        state.hash_one(self)
    }

    #[inline(always)]
    fn to_integer(self, _: &impl BuildHasher) -> u64 {
        self
    }
}

impl Key for &[u8] {
    fn slice(keys: &[Self]) -> Keys<'_> {
        Keys::Bytes(keys)
    }

    #[inline(always)]
    fn with_bytes<R>(self, f: impl FnOnce(&[u8]) -> R) -> R {
        f(self)
    }

    #[inline(always)]
    fn hash_by(self, state: &impl BuildHasher) -> u64 {
        let mut hasher = state.build_hasher();
        hasher.write(self);
        hasher.finish()
    }
}

/// A slice of keys of either type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys<'a> {
    /// Integers.
    Integers(&'a [u64]),
    /// Byte strings.
    Bytes(&'a [&'a [u8]]),
}

/// Evaluates one expression for whichever type of slice a [`Keys`] holds.
macro_rules! either_keys {
    ($keys:expr, $slice:ident => $body:expr) => {
        match $keys {
            $crate::contender::Keys::Integers($slice) => $body,
            $crate::contender::Keys::Bytes($slice) => $body,
        }
    };
}

pub(crate) use either_keys;

impl Keys<'_> {
    /// The number of keys.
    pub fn len(&self) -> usize {
        either_keys!(self, keys => keys.len())
    }

    /// The keys in a range of places.
    pub fn part(self, places: std::ops::Range<usize>) -> Self {
        either_keys!(self, keys => Key::slice(&keys[places]))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
