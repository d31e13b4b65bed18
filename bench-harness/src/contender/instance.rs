//! The per-key loops, compiled once for each candidate behind an object-safe trait.

use std::hint::black_box;

use super::{Call, Candidate, Key, Keys, either_keys};

/// A built filter as experiments see it. Every [`Candidate`] is one.
pub trait Instance: Send {
    /// Adds the keys.
    fn insert(&mut self, call: Call, keys: Keys<'_>);
    /// Writes one answer for each key.
    fn lookup(&self, call: Call, keys: Keys<'_>, answers: &mut [bool]);
    /// Removes keys that were added.
    fn remove(&mut self, call: Call, keys: Keys<'_>);
    /// See [`Candidate::clear`].
    fn clear(&mut self);
    /// See [`Candidate::size_in_bytes`].
    fn size_in_bytes(&self) -> usize;
    /// See [`Candidate::seal`].
    fn seal(&mut self) {}
    /// See [`Candidate::shape`].
    fn shape(&self) -> Option<(u64, u32)> {
        None
    }
    /// See [`Candidate::exact_fpr`].
    fn exact_fpr(&self, _keys: u64) -> Option<f64> {
        None
    }
    /// See [`Candidate::textbook_fpr`].
    fn textbook_fpr(&self, _keys: u64) -> Option<f64> {
        None
    }
    /// See [`Candidate::collision_fpr`].
    fn collision_fpr(&self, _keys: u64) -> f64 {
        0.0
    }
    /// See [`Candidate::current_fpr`].
    fn current_fpr(&self) -> Option<f64> {
        None
    }

    /// How many of the keys a batch lookup reports present.
    fn count(&self, keys: Keys<'_>) -> u64 {
        let mut answers = vec![false; keys.len()];
        self.lookup(Call::Batch, keys, &mut answers);
        answers.iter().map(|&found| u64::from(found)).sum()
    }
}

impl<C: Candidate> Instance for C {
    fn insert(&mut self, call: Call, keys: Keys<'_>) {
        either_keys!(keys, keys => match call {
            Call::Chain | Call::Single => insert_each(self, keys),
            _ => keys.chunks(call.batch_len(keys.len())).for_each(|keys| self.insert_many(call, keys)),
        });
    }

    fn lookup(&self, call: Call, keys: Keys<'_>, answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let batch = call.batch_len(keys.len());
        either_keys!(keys, keys => match call {
            Call::Chain => contains_chained(self, keys, answers),
            Call::Single => contains_each(self, keys, answers),
            _ => for (keys, answers) in keys.chunks(batch).zip(answers.chunks_mut(batch)) {
                self.contains_many(call, keys, answers);
            },
        });
    }

    fn remove(&mut self, call: Call, keys: Keys<'_>) {
        either_keys!(keys, keys => match call {
            Call::Chain | Call::Single => remove_each(self, keys),
            _ => keys.chunks(call.batch_len(keys.len())).for_each(|keys| self.remove_many(call, keys)),
        });
    }

    fn clear(&mut self) {
        Candidate::clear(self);
    }

    fn size_in_bytes(&self) -> usize {
        Candidate::size_in_bytes(self)
    }

    fn seal(&mut self) {
        Candidate::seal(self);
    }

    fn shape(&self) -> Option<(u64, u32)> {
        Candidate::shape(self)
    }

    fn exact_fpr(&self, keys: u64) -> Option<f64> {
        Candidate::exact_fpr(self, keys)
    }

    fn textbook_fpr(&self, keys: u64) -> Option<f64> {
        Candidate::textbook_fpr(self, keys)
    }

    fn collision_fpr(&self, keys: u64) -> f64 {
        Candidate::collision_fpr(self, keys)
    }

    fn current_fpr(&self) -> Option<f64> {
        Candidate::current_fpr(self)
    }
}

// Each loop is a function of its own, so that it is optimised alone and shows in a profile.

#[inline(never)]
pub(super) fn insert_each<C: Candidate + ?Sized, K: Key>(filter: &mut C, keys: &[K]) {
    for &key in keys {
        filter.insert(key);
    }
}

#[inline(never)]
pub(super) fn remove_each<C: Candidate + ?Sized, K: Key>(filter: &mut C, keys: &[K]) {
    for &key in keys {
        filter.remove(key);
    }
}

#[inline(never)]
pub(super) fn contains_each<C: Candidate + ?Sized, K: Key>(
    filter: &C,
    keys: &[K],
    answers: &mut [bool],
) {
    for (&key, answer) in keys.iter().zip(answers) {
        *answer = filter.contains(key);
    }
}

#[inline(never)]
fn contains_chained<C: Candidate, K: Key>(filter: &C, keys: &[K], answers: &mut [bool]) {
    // Neither compiler nor CPU knows that this is zero, so a key's address waits for the last answer.
    let zero = black_box(0);
    let mut last = 0;
    for (index, answer) in answers.iter_mut().enumerate() {
        *answer = filter.contains(keys[index + (last & zero)]);
        // Were it known to be 0 or 1, the compiler would branch on it, and the CPU would not wait.
        last = black_box(usize::from(*answer));
    }
}
