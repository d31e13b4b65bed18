//! The counting filter in plain code. The tuned kernels are tested against it.

use alloc::{vec, vec::Vec};

use maybeset_classic::reference::probes;
use maybeset_core::variant::Reference;

use crate::CountingFilter;

/// m counters, two to a byte, of which each key raises k.
#[derive(Clone, Debug)]
pub struct PlainCounting {
    bytes: Vec<u8>,
    m: u64,
    k: u32,
}

impl PlainCounting {
    fn count(&self, counter: usize) -> u8 {
        self.bytes[counter / 2] >> (counter % 2 * 4) & 15
    }

    /// Undoes one insert. False, and no change, if the key is certainly absent.
    pub fn remove(&mut self, hash: u64) -> bool {
        // A key can probe one counter twice, and then needs two counts from it.
        let counters = probes(hash, self.m, self.k);
        let needed = |counter| {
            counters
                .iter()
                .filter(|&&other| other == counter)
                .count()
                .min(15)
        };
        if counters
            .iter()
            .any(|&counter| usize::from(self.count(counter)) < needed(counter))
        {
            return false;
        }
        for counter in counters {
            if self.count(counter) < 15 {
                self.bytes[counter / 2] -= 1 << (counter % 2 * 4);
            }
        }
        true
    }
}

impl Reference<CountingFilter> for PlainCounting {
    fn insert(&mut self, hash: u64) -> bool {
        let was_new = !self.contains(hash);
        for counter in probes(hash, self.m, self.k) {
            if self.count(counter) < 15 {
                self.bytes[counter / 2] += 1 << (counter % 2 * 4);
            }
        }
        was_new
    }

    fn contains(&self, hash: u64) -> bool {
        probes(hash, self.m, self.k)
            .into_iter()
            .all(|counter| self.count(counter) > 0)
    }

    fn copy_of(filter: &CountingFilter) -> Self {
        Self {
            bytes: filter.as_bytes().to_vec(),
            m: filter.shape().cells(),
            k: filter.shape().hashes(),
        }
    }

    fn payloads(&self) -> Vec<Vec<u8>> {
        vec![self.bytes.clone()]
    }
}
