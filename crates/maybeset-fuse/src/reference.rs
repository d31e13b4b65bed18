//! The fuse filter in plain code. The tuned build and lookups are tested against it.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::{vec, vec::Vec};

use crate::FuseFilter;
use crate::layout::{Layout, scrambled};
use crate::peel::SLOTS_PER_SWEEP;

/// A fuse filter with a whole integer for each slot.
#[derive(Debug)]
pub struct PlainFuse {
    layout: Layout,
    attempt: u64,
    largest: u64,
    table: Vec<u64>,
}

/// Each slot that was left to a key, with that key's hash, or `None` if peeling gets stuck.
fn peel(layout: Layout, hashes: &BTreeSet<u64>) -> Option<Vec<(usize, u64)>> {
    let mut keys_at = vec![BTreeSet::new(); layout.slots() as usize];
    for &hash in hashes {
        for slot in layout.slots_of(hash) {
            keys_at[slot].insert(hash);
        }
    }
    // Any order would do. This one, a stretch of slots at a time, is the tuned code's.
    let mut peeled = Vec::new();
    for start in (0..keys_at.len()).step_by(SLOTS_PER_SWEEP) {
        let end = keys_at.len().min(start + SLOTS_PER_SWEEP);
        let mut queue = VecDeque::from_iter((start..end).filter(|&slot| keys_at[slot].len() == 1));
        while let Some(own) = queue.pop_front() {
            let Some(&hash) = keys_at[own].first() else {
                continue;
            };
            peeled.push((own, hash));
            for slot in layout.slots_of(hash) {
                keys_at[slot].remove(&hash);
                if keys_at[slot].len() == 1 && slot < end {
                    queue.push_back(slot);
                }
            }
        }
    }
    (peeled.len() == hashes.len()).then_some(peeled)
}

impl PlainFuse {
    /// The filter of `hashes`, with the size and the attempt of `like`, if they peel in that.
    pub fn new(like: &FuseFilter, hashes: &[u64]) -> Option<Self> {
        let (layout, attempt) = (like.layout, like.attempt);
        let mixed = hashes.iter().map(|&hash| scrambled(hash, attempt));
        let mut table = vec![0; layout.slots() as usize];
        for (own, hash) in peel(layout, &mixed.collect())?.into_iter().rev() {
            // The key's own slot is one of the three, and still zero.
            let [a, b, c] = layout.slots_of(hash);
            table[own] = layout.fingerprint(hash) ^ table[a] ^ table[b] ^ table[c];
        }
        let largest = hashes.iter().copied().max().unwrap_or(0);
        Some(Self {
            layout,
            attempt,
            largest,
            table,
        })
    }

    /// Whether the key with this hash may be present.
    pub fn contains(&self, hash: u64) -> bool {
        let mixed = scrambled(hash, self.attempt);
        let [a, b, c] = self.layout.slots_of(mixed).map(|slot| self.table[slot]);
        hash <= self.largest && a ^ b ^ c == self.layout.fingerprint(mixed)
    }

    /// The table, as a file has it.
    pub fn payload(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.layout.size_in_bytes() as usize];
        let width = self.layout.bits as usize;
        for bit in 0..self.table.len() * width {
            bytes[bit / 8] |= ((self.table[bit / width] >> (bit % width) & 1) as u8) << (bit % 8);
        }
        bytes
    }
}
