//! Calls on whole slices of keys, compiled once for each filter behind a trait object.

use std::hint::black_box;

use anyhow::{Result, ensure};

use super::{Call, Candidate, Key, Keys, Shared, either_keys};

/// A built filter as experiments see it. Every [`Candidate`] is one.
pub trait Instance: Candidate {
    /// Adds the keys, and returns how many it took before a single insert was refused.
    /// A chain of inserts always goes through [`Candidate::try_insert`].
    fn insert_keys(&mut self, call: Call, keys: Keys<'_>) -> usize;
    /// Writes one answer for each key.
    fn lookup(&self, call: Call, keys: Keys<'_>, answers: &mut [bool]);
    /// Removes keys that were added.
    fn remove_keys(&mut self, call: Call, keys: Keys<'_>);
    /// One lookup, for a caller that has work to do between keys.
    fn contains_bytes(&self, key: &[u8]) -> bool;

    /// Adds the keys, and takes a refusal for an error.
    fn insert_all(&mut self, call: Call, keys: Keys<'_>) -> Result<()> {
        ensure!(
            self.insert_keys(call, keys) == keys.len(),
            "it refused a key"
        );
        Ok(())
    }

    /// How many of the keys a batch lookup reports present.
    fn count(&self, keys: Keys<'_>) -> u64 {
        let mut answers = vec![false; keys.len()];
        self.lookup(Call::Batch, keys, &mut answers);
        answers.iter().map(|&found| u64::from(found)).sum()
    }
}

impl<C: Candidate> Instance for C {
    fn insert_keys(&mut self, call: Call, keys: Keys<'_>) -> usize {
        either_keys!(keys, keys => match call {
            Call::Single => return self.insert_each(keys),
            Call::Chain => return keys.iter().take_while(|&&key| self.try_insert(key)).count(),
            _ => keys.chunks(call.batch_len(keys.len())).for_each(|keys| self.insert_many(call, keys)),
        });
        keys.len()
    }

    fn lookup(&self, call: Call, keys: Keys<'_>, answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let batch = call.batch_len(keys.len());
        either_keys!(keys, keys => match call {
            Call::Chain => contains_chained(self, keys, answers),
            Call::Single => self.contains_each(keys, answers),
            _ => for (keys, answers) in keys.chunks(batch).zip(answers.chunks_mut(batch)) {
                self.contains_many(call, keys, answers);
            },
        });
    }

    fn remove_keys(&mut self, call: Call, keys: Keys<'_>) {
        either_keys!(keys, keys => match call {
            Call::Chain | Call::Single => remove_each(self, keys),
            _ => keys.chunks(call.batch_len(keys.len())).for_each(|keys| self.remove_many(call, keys)),
        });
    }

    fn contains_bytes(&self, key: &[u8]) -> bool {
        self.contains(key)
    }
}

// Each loop is a function of its own, so that it is optimised alone and shows in a profile.

#[inline(never)]
pub(super) fn remove_each<C: Candidate, K: Key>(filter: &mut C, keys: &[K]) {
    for &key in keys {
        filter.remove(key);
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

/// A [`Shared`] filter as `threads` sees it.
pub(crate) trait SharedInstance: Sync {
    /// Looks the keys up if there are `answers` to write, and otherwise inserts them.
    fn run(&self, call: Call, keys: Keys<'_>, answers: Option<&mut [bool]>);
    fn bytes(&self) -> usize;
}

impl<S: Shared> SharedInstance for S {
    fn bytes(&self) -> usize {
        self.size_in_bytes()
    }

    fn run(&self, call: Call, keys: Keys<'_>, answers: Option<&mut [bool]>) {
        either_keys!(keys, keys => match (call, answers) {
            (Call::Single, None) => keys.iter().for_each(|&key| self.insert(key)),
            (Call::Single, Some(answers)) => for (&key, answer) in keys.iter().zip(answers) {
                *answer = self.contains(key);
            },
            (_, None) => self.insert_many(keys),
            (_, Some(answers)) => self.contains_many(keys, answers),
        });
    }
}
