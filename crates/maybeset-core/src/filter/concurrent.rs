//! Inserting through a shared reference.

use crate::kernel::pipeline::{hash_iter, hash_slice};
use crate::{Key, KeyHash, Lookup};

/// A filter that takes inserts through `&self`. [`ConcurrentFilterExt`] adds the calls that take
/// keys.
///
/// A key whose insert has returned is found by every later lookup. When threads race to insert one
/// new key, at most one is told that it is new.
pub trait ConcurrentFilter: Lookup + Sync {
    /// Adds the key with this hash. True if it was certainly new.
    fn insert_unchecked(&self, hash: KeyHash) -> bool;

    /// Adds each hash in order, and reports in `was_new`, if given, what
    /// [`insert_unchecked`](Self::insert_unchecked) would have.
    ///
    /// # Panics
    /// If the two slices differ in length.
    fn insert_many_unchecked(&self, hashes: &[KeyHash], was_new: Option<&mut [bool]>);
}

/// A shared filter that can forget a key through `&self`.
pub trait ConcurrentRemove: ConcurrentFilter {
    /// For authors of variants: undoes one insert of this hash, which must be from the filter's own
    /// hasher. False, and no change, if it is certainly absent.
    fn remove_unchecked(&self, hash: KeyHash) -> bool;
}

/// Inserting keys through `&self`. The calls are those of [`FilterExt`](crate::FilterExt).
pub trait ConcurrentFilterExt: ConcurrentFilter {
    /// Adds `key`. True if it was certainly new.
    #[inline]
    fn insert<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.insert_unchecked(self.hasher().hash(key))
    }

    /// Adds every key.
    fn insert_many<K: Key>(&self, keys: &[K]) {
        hash_slice(self.hasher(), keys, None, |hashes, _| {
            self.insert_many_unchecked(hashes, None)
        });
    }

    /// Adds every key, and writes to `was_new` what single inserts in order would have returned.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    fn insert_many_into<K: Key>(&self, keys: &[K], was_new: &mut [bool]) {
        hash_slice(self.hasher(), keys, Some(was_new), |hashes, was_new| {
            self.insert_many_unchecked(hashes, was_new);
        });
    }

    /// Adds every key of an iterator, in batches.
    fn insert_iter<I: IntoIterator<Item: Key>>(&self, keys: I) {
        hash_iter(self.hasher(), keys, |hashes| {
            self.insert_many_unchecked(hashes, None)
        });
    }
}

impl<F: ConcurrentFilter + ?Sized> ConcurrentFilterExt for F {}
