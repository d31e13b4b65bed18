//! The calls that take keys, written once for every filter, concrete or `dyn`.
//!
//! Single calls are inlined only in release builds, since a copy at each call is slow to compile.

use core::iter;
use core::ops::Deref;

use crate::kernel::pipeline::{hash_drawn, hash_iter, hash_slice};
use crate::kernel::tuning::DRAWN;
use crate::{Error, Filter, HashedKey, HashedKeys, Key, KeyHash, Lookup, Remove, TryInsert};

/// Looking keys up.
pub trait LookupExt: Lookup {
    /// False if `key` was certainly never inserted. True if it was, or at the false-positive rate.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.contains_unchecked(self.hasher().hash(key))
    }

    /// Writes what [`contains`](Self::contains) says of each key to `answers`, several times
    /// faster than a loop.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        run_batch(
            self,
            keys,
            Some(answers),
            #[inline(always)]
            |filter, key| filter.contains(key),
            |filter, hashes, answers| {
                filter.contains_many_unchecked(hashes, answers.unwrap_or_default())
            },
        );
    }

    /// What [`contains`](Self::contains) says of each key of an iterator, in order. It draws a few
    /// hundred keys ahead of the answers.
    #[inline]
    fn contains_iter<I>(&self, keys: I) -> impl Iterator<Item = bool>
    where
        I: IntoIterator<Item: Key>,
    {
        let (mut keys, mut hashes) = (keys.into_iter().fuse(), [KeyHash::default(); DRAWN]);
        iter::from_fn(move || {
            let (len, mut answers) = (
                hash_drawn(self.hasher(), &mut keys, &mut hashes),
                [false; DRAWN],
            );
            self.contains_many_unchecked(&hashes[..len], &mut answers[..len]);
            (len > 0).then(|| answers.into_iter().take(len))
        })
        .flatten()
    }

    /// Hashes `key` once, to probe any number of filters that share this one's hash and seed.
    #[inline]
    fn hash_key<K: Key + ?Sized>(&self, key: &K) -> HashedKey {
        self.hasher().hashed(key)
    }

    /// [`contains`](Self::contains) for a key that is already hashed.
    ///
    /// # Errors
    /// If it was hashed with another function or seed.
    #[inline]
    fn contains_hashed(&self, key: &HashedKey) -> Result<bool, Error> {
        Ok(self.contains_unchecked(key.for_hasher(self.hasher())?))
    }

    /// Hashes `keys` once, to probe any number of filters that share this one's hash and seed.
    fn hash_keys<K: Key>(&self, keys: &[K]) -> HashedKeys {
        self.hasher().hashed_many(keys)
    }

    /// [`contains_many`](Self::contains_many) for keys that are already hashed.
    ///
    /// # Errors
    /// If they were hashed with another function or seed.
    ///
    /// # Panics
    /// If the keys and the answers differ in number.
    fn contains_many_hashed(&self, keys: &HashedKeys, answers: &mut [bool]) -> Result<(), Error> {
        self.contains_many_unchecked(keys.for_hasher(self.hasher())?, answers);
        Ok(())
    }
}

impl<F: Lookup + ?Sized> LookupExt for F {}

/// Inserting keys.
pub trait FilterExt: Filter {
    /// Adds `key`. True if it was certainly new, as `HashSet::insert` has it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        self.insert_unchecked(self.hasher().hash(key))
    }

    /// Adds every key, several times faster than a loop.
    #[inline]
    fn insert_many<K: Key>(&mut self, keys: &[K]) {
        insert_slice(self, keys, None);
    }

    /// Adds every key, and writes to `was_new` what single inserts in order would have returned.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    fn insert_many_into<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) {
        insert_slice(self, keys, Some(was_new));
    }

    /// Adds every key of an iterator, in batches.
    #[inline]
    fn insert_iter<I: IntoIterator<Item: Key>>(&mut self, keys: I) {
        hash_iter(&{ *self.hasher() }, keys, |hashes| {
            self.insert_many_unchecked(hashes, None)
        });
    }

    /// [`insert`](Self::insert) for a key that is already hashed.
    ///
    /// # Errors
    /// If it was hashed with another function or seed.
    #[inline]
    fn insert_hashed(&mut self, key: &HashedKey) -> Result<bool, Error> {
        Ok(self.insert_unchecked(key.for_hasher(self.hasher())?))
    }

    /// [`insert_many_into`](Self::insert_many_into) for keys that are already hashed.
    ///
    /// # Errors
    /// If they were hashed with another function or seed. Nothing changes then.
    ///
    /// # Panics
    /// If the keys and the answers differ in number.
    fn insert_many_hashed(
        &mut self,
        keys: &HashedKeys,
        was_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        self.insert_many_unchecked(keys.for_hasher(self.hasher())?, was_new);
        Ok(())
    }
}

impl<F: Filter + ?Sized> FilterExt for F {}

#[inline]
#[track_caller]
fn insert_slice<F: Filter + ?Sized, K: Key>(
    filter: &mut F,
    keys: &[K],
    was_new: Option<&mut [bool]>,
) {
    run_batch(
        filter,
        keys,
        was_new,
        #[inline(always)]
        |filter, key| filter.insert(key),
        |filter, hashes, was_new| filter.insert_many_unchecked(hashes, was_new),
    );
}

/// Inserting keys only while there is room. `insert` never refuses: it lets the rate rise, or takes
/// more memory.
pub trait TryInsertExt: TryInsert {
    /// Adds `key`. True if it was certainly new.
    ///
    /// # Errors
    /// If the filter is full. Nothing changes then.
    #[inline]
    fn try_insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        let mut was_new = [false];
        self.try_insert_many_unchecked(&[self.hasher().hash(key)], Some(&mut was_new))?;
        Ok(was_new[0])
    }

    /// [`try_insert`](Self::try_insert) for each key in order, with its answers in `was_new` if
    /// given.
    ///
    /// # Errors
    /// At the first key that is refused. Those before it are in, and the rest are not.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    fn try_insert_many<K: Key>(
        &mut self,
        keys: &[K],
        was_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        hash_slice(&{ *self.hasher() }, keys, was_new, |hashes, was_new| {
            if outcome.is_ok() {
                outcome = self.try_insert_many_unchecked(hashes, was_new);
            }
        });
        outcome
    }
}

impl<F: TryInsert + ?Sized> TryInsertExt for F {}

/// Removing keys.
///
/// Remove only keys that were inserted. A false positive that is removed takes counts from other
/// keys, which can then read as absent.
pub trait RemoveExt: Remove {
    /// Undoes one insert of `key`. False, and no change, if it is certainly absent.
    #[inline]
    fn remove<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        self.remove_unchecked(self.hasher().hash(key))
    }

    /// Removes every key, in order.
    #[inline]
    fn remove_many<K: Key>(&mut self, keys: &[K]) {
        remove_slice(self, keys, None);
    }

    /// Removes every key, and writes to `removed` what single removals in order would have returned.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    fn remove_many_into<K: Key>(&mut self, keys: &[K], removed: &mut [bool]) {
        remove_slice(self, keys, Some(removed));
    }

    /// Removes every key of an iterator, in batches.
    #[inline]
    fn remove_iter<I: IntoIterator<Item: Key>>(&mut self, keys: I) {
        hash_iter(&{ *self.hasher() }, keys, |hashes| {
            self.remove_many_unchecked(hashes, None)
        });
    }
}

impl<F: Remove + ?Sized> RemoveExt for F {}

#[inline]
#[track_caller]
fn remove_slice<F: Remove + ?Sized, K: Key>(
    filter: &mut F,
    keys: &[K],
    removed: Option<&mut [bool]>,
) {
    run_batch(
        filter,
        keys,
        removed,
        #[inline(always)]
        |filter, key| filter.remove(key),
        |filter, hashes, removed| filter.remove_many_unchecked(hashes, removed),
    );
}

/// Runs a batch call: `many` on each chunk of hashes, or `one` if there is only one key.
#[inline(always)]
#[track_caller]
fn run_batch<F: Deref<Target: Lookup>, K: Key>(
    mut filter: F,
    keys: &[K],
    answers: Option<&mut [bool]>,
    one: impl FnOnce(&mut F, &K) -> bool,
    many: impl Fn(&mut F, &[KeyHash], Option<&mut [bool]>),
) {
    match (keys, answers) {
        ([key], None) => _ = one(&mut filter, key),
        ([key], Some([answer])) => *answer = one(&mut filter, key),
        (_, answers) => hash_slice(&{ *filter.hasher() }, keys, answers, |hashes, answers| {
            many(&mut filter, hashes, answers)
        }),
    }
}
