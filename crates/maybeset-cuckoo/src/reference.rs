//! The cuckoo filter in plain code. The tuned calls are tested against it.

use alloc::{vec, vec::Vec};
use core::mem;

use maybeset_core::split_mix;
use maybeset_core::variant::{Overflow, Reference};

use crate::CuckooFilter;
use crate::layout::{Layout, MAX_MOVES, Place};

/// A cuckoo filter with a whole integer for each slot. Zero is an empty slot, and those come last.
#[derive(Debug)]
pub struct PlainCuckoo {
    layout: Layout,
    buckets: Vec<[u64; 4]>,
    overflow: Overflow,
}

impl PlainCuckoo {
    fn both(&self, hash: u64) -> [Place; 2] {
        let first = self.layout.place(hash);
        [first, self.layout.partner(first)]
    }

    /// The index of the place whose bucket is emptiest, if it has room. Among buckets that are
    /// equally full, the one with the smallest last fingerprint wins.
    fn with_room(&self, places: &[Place]) -> Option<usize> {
        let last_slot_first = |&index: &usize| {
            let [a, b, c, d] = self.buckets[places[index].bucket as usize];
            [d, c, b, a]
        };
        let emptiest = (0..places.len()).min_by_key(last_slot_first);
        emptiest.filter(|index| last_slot_first(index)[0] == 0)
    }

    fn push(&mut self, place: Place) {
        let bucket = &mut self.buckets[place.bucket as usize];
        bucket.rotate_right(1);
        bucket[0] = place.fingerprint;
    }

    fn store(&mut self, hash: u64) {
        let places = self.both(hash);
        if let Some(index) = self.with_room(&places) {
            return self.push(places[index]);
        }
        let mut place = places[0];
        let occupied = self
            .buckets
            .as_flattened()
            .iter()
            .filter(|&&slot| slot != 0);
        let is_hopeless = self.layout.is_crowded(occupied.count() as u64)
            || self.overflow.contains(self.layout.class(place));
        for step in 0..if is_hopeless { 0 } else { MAX_MOVES } {
            // Push out a fingerprint that has room in its other bucket, or else one at random.
            let exits = self.buckets[place.bucket as usize].map(|fingerprint| {
                self.layout.partner(Place {
                    fingerprint,
                    ..place
                })
            });
            let with_room = self.with_room(&exits);
            let slot = with_room.unwrap_or((split_mix(hash, step) >> 62) as usize);
            let Place {
                bucket,
                fingerprint,
            } = mem::replace(&mut place, exits[slot]);
            self.buckets[bucket as usize][slot] = fingerprint;
            if with_room.is_some() {
                return self.push(place);
            }
        }
        self.overflow.add(self.layout.class(place));
    }

    /// Undoes one insert of the key with this hash. False if it is certainly absent.
    pub fn remove(&mut self, hash: u64) -> bool {
        let places = self.both(hash);
        if self.overflow.remove(self.layout.class(places[0])) {
            return true;
        }
        for place in places {
            let bucket = &mut self.buckets[place.bucket as usize];
            if let Some(slot) = bucket.iter().position(|&found| found == place.fingerprint) {
                bucket[slot] = 0;
                bucket[slot..].rotate_left(1);
                return true;
            }
        }
        false
    }
}

impl Reference<CuckooFilter> for PlainCuckoo {
    fn insert(&mut self, hash: u64) -> bool {
        let was_new = !self.contains(hash);
        self.store(hash);
        was_new
    }

    fn contains(&self, hash: u64) -> bool {
        let places = self.both(hash);
        let holds =
            |place: &Place| self.buckets[place.bucket as usize].contains(&place.fingerprint);
        places.iter().any(holds) || self.overflow.contains(self.layout.class(places[0]))
    }

    fn copy_of(filter: &CuckooFilter) -> Self {
        let (layout, table) = (filter.layout, filter.table.as_ref());
        let (mut buckets, width) = (vec![[0; 4]; layout.buckets as usize], layout.bits as usize);
        for bit in 0..layout.used_bits() as usize {
            let value = u64::from(table[bit / 8] >> (bit % 8) & 1);
            buckets.as_flattened_mut()[bit / width] |= value << (bit % width);
        }
        Self {
            layout,
            buckets,
            overflow: filter.overflow.clone(),
        }
    }

    fn payloads(&self) -> Vec<Vec<u8>> {
        let mut table = vec![0; self.layout.size_in_bytes() as usize];
        let (slots, width) = (self.buckets.as_flattened(), self.layout.bits as usize);
        for bit in 0..slots.len() * width {
            table[bit / 8] |= ((slots[bit / width] >> (bit % width) & 1) as u8) << (bit % 8);
        }
        let overflow = self.overflow.payload().map(Vec::from);
        [table].into_iter().chain(overflow).collect()
    }
}
