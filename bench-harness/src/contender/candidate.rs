//! What a filter implements to be measured.

use anyhow::Result;

use super::{Call, Key};

/// A filter under test. Four methods are required, and the rest add what the filter can do.
///
/// The `Self: Sized` bounds let the other methods be called through a trait object. An
/// implementation leaves them out.
pub trait Candidate: Send + 'static {
    /// Adds a key. A static filter only collects it, and builds itself in [`seal`](Self::seal).
    fn insert<K: Key>(&mut self, key: K)
    where
        Self: Sized;

    /// Whether the key may have been added.
    fn contains<K: Key>(&self, key: K) -> bool
    where
        Self: Sized;

    /// Forgets every key. Writing zeros is better than allocating anew, since page faults would
    /// otherwise be timed as part of the inserts that follow.
    fn clear(&mut self);

    /// The memory that lookups need.
    fn size_in_bytes(&self) -> usize;

    /// Adds a key, or returns false if the filter is full.
    #[inline(always)]
    fn try_insert<K: Key>(&mut self, key: K) -> bool
    where
        Self: Sized,
    {
        self.insert(key);
        true
    }

    /// Called after the last insert and before the first lookup, and timed with the inserts.
    fn seal(&mut self) {}

    /// [`seal`](Self::seal) for a construction that can fail.
    fn try_seal(&mut self) -> Result<()> {
        self.seal();
        Ok(())
    }

    /// Removes a key that was added. Called only if the contender
    /// [`removes`](super::Contender::removes).
    fn remove<K: Key>(&mut self, _key: K)
    where
        Self: Sized,
    {
    }

    /// The filter's batch insert. `call` tells its interfaces apart, if it has several.
    fn insert_many<K: Key>(&mut self, _call: Call, keys: &[K])
    where
        Self: Sized,
    {
        self.insert_each(keys);
    }

    /// The filter's batch lookup, with one answer for each key.
    fn contains_many<K: Key>(&self, _call: Call, keys: &[K], answers: &mut [bool])
    where
        Self: Sized,
    {
        self.contains_each(keys, answers);
    }

    /// The filter's batch removal.
    fn remove_many<K: Key>(&mut self, _call: Call, keys: &[K])
    where
        Self: Sized,
    {
        super::instance::remove_each(self, keys);
    }

    /// The loop of single inserts, which returns how many keys came before the first refusal.
    /// A filter brings its own if it is in another language, or has a cheaper call that never refuses.
    #[inline(never)]
    fn insert_each<K: Key>(&mut self, keys: &[K]) -> usize
    where
        Self: Sized,
    {
        let refused = keys.iter().position(|&key| !self.try_insert(key));
        refused.unwrap_or(keys.len())
    }

    /// The loop of single lookups, as [`insert_each`](Self::insert_each) is for inserts.
    #[inline(never)]
    fn contains_each<K: Key>(&self, keys: &[K], answers: &mut [bool])
    where
        Self: Sized,
    {
        for (&key, answer) in keys.iter().zip(answers) {
            *answer = self.contains(key);
        }
    }

    /// The m and k that it really has, after any rounding.
    fn shape(&self) -> Option<(u64, u32)> {
        None
    }

    /// A short name for the layout that it chose, such as `8x64` or `12-bit`, for the legends.
    fn layout(&self) -> Option<String> {
        None
    }

    /// The number of keys that its table has places for, if it is a table of fingerprints.
    fn slots(&self) -> Option<u64> {
        None
    }

    /// The counters that have reached their maximum, if it has counters.
    fn stuck_counters(&self) -> Option<u64> {
        None
    }

    /// The expected false-positive rate after `keys` distinct keys, if there is an exact model.
    /// For a scalable or window filter it is an upper bound.
    fn exact_fpr(&self, _keys: u64) -> Option<f64> {
        None
    }

    /// The usual approximation to [`exact_fpr`](Self::exact_fpr).
    fn textbook_fpr(&self, _keys: u64) -> Option<f64> {
        None
    }

    /// The part of [`exact_fpr`](Self::exact_fpr) that comes from keys sharing a hash. It leaves
    /// no trace in the bits, so [`current_fpr`](Self::current_fpr) lacks it.
    fn collision_fpr(&self, _keys: u64) -> f64 {
        0.0
    }

    /// The false-positive rate that follows from the filter's bits as they are now.
    fn current_fpr(&self) -> Option<f64> {
        None
    }
}

/// A filter that threads share, for the `threads` experiment.
pub trait Shared: Send + Sync + 'static {
    /// Adds a key.
    fn insert<K: Key>(&self, key: K);

    /// Whether the key may have been added.
    fn contains<K: Key>(&self, key: K) -> bool;

    /// The memory that lookups need.
    fn size_in_bytes(&self) -> usize;

    /// The filter's batch insert.
    fn insert_many<K: Key>(&self, keys: &[K]) {
        keys.iter().for_each(|&key| self.insert(key));
    }

    /// The filter's batch lookup, with one answer for each key.
    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        keys.iter()
            .zip(answers)
            .for_each(|(&key, answer)| *answer = self.contains(key));
    }
}
