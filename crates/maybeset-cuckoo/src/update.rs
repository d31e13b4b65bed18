//! Inserting and removing keys.

use core::array;
use core::hint::select_unpredictable;

use maybeset_core::kernel::Prefetcher;
use maybeset_core::kernel::pipeline::{check_answers, distance, each_hash, take_answers};
use maybeset_core::variant::Overflow;
use maybeset_core::{Error, Filter, KeyHash, Remove, TryInsert, split_mix, with_simd};

use crate::CuckooFilter;
use crate::bucket::{Buckets, Word, with_buckets};
use crate::layout::{MAX_MOVES, Place, SLOTS};

/// A filter's contents, borrowed to be changed.
struct Contents<'a, W> {
    buckets: Buckets<W>,
    table: &'a mut [u8],
    occupied: &'a mut u64,
    overflow: &'a mut Overflow,
}

impl<W: Word> Contents<'_, W> {
    /// The indices of a key's two buckets, each with what it holds.
    #[inline(always)]
    fn both(&self, place: Place) -> [(u64, W); 2] {
        let partner = self.buckets.layout.partner(place);
        [
            (place.bucket, self.buckets.read(self.table, place.bucket)),
            (
                partner.bucket,
                self.buckets.read(self.table, partner.bucket),
            ),
        ]
    }

    /// Puts `fingerprint` in a bucket, unless it is full.
    #[inline(always)]
    fn push(&mut self, (index, bucket): (u64, W), fingerprint: u64) -> bool {
        let has_room = self.buckets.has_room(bucket);
        if has_room {
            let pushed = self.buckets.pushed(bucket, fingerprint);
            self.buckets.write(self.table, index, bucket, pushed);
            *self.occupied += 1;
        }
        has_room
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> bool {
        let (buckets, layout) = (self.buckets, self.buckets.layout);
        let place @ Place { fingerprint, .. } = layout.place(hash);
        let [first, second] = self.both(place);
        let matches =
            buckets.matches(first.1, fingerprint) | buckets.matches(second.1, fingerprint);
        let overflowed = !self.overflow.is_empty() && self.overflow.contains(layout.class(place));
        if !self.push(
            select_unpredictable(second.1 < first.1, second, first),
            fingerprint,
        ) {
            // A class that has overflowed once would most likely fail again.
            let homeless = if overflowed || layout.is_crowded(*self.occupied) {
                Some(place)
            } else {
                self.make_room(place, hash)
            };
            if let Some(place) = homeless {
                self.overflow.add(layout.class(place));
            }
        }
        (matches == W::ZERO) & !overflowed
    }

    /// Puts a fingerprint in its full bucket, and returns the one that is left over if no room turns
    /// up. The partners of all four slots are read before one is chosen: the loads overlap, so that
    /// takes little longer than reading one.
    #[inline(always)]
    fn make_room(&mut self, mut place: Place, hash: u64) -> Option<Place> {
        let (buckets, layout) = (self.buckets, self.buckets.layout);
        for step in 0..MAX_MOVES {
            let full = buckets.read(self.table, place.bucket);
            let exits: [Place; SLOTS as usize] = array::from_fn(
                #[inline(always)]
                |slot| {
                    layout.partner(Place {
                        fingerprint: buckets.slot(full, slot as u32),
                        ..place
                    })
                },
            );
            let mut emptiest = (0, buckets.read(self.table, exits[0].bucket));
            for slot in 1..SLOTS {
                let other = (slot, buckets.read(self.table, exits[slot as usize].bucket));
                emptiest = select_unpredictable(other.1 < emptiest.1, other, emptiest);
            }
            let has_room = buckets.has_room(emptiest.1);
            let slot = if has_room {
                emptiest.0
            } else {
                (split_mix(hash, step) >> 62) as u32
            };
            let replaced = buckets.replaced(full, slot, place.fingerprint);
            buckets.write(self.table, place.bucket, full, replaced);
            place = exits[slot as usize];
            // Only a forged file has an empty slot in a full bucket.
            if place.fingerprint == 0 || self.push((place.bucket, emptiest.1), place.fingerprint) {
                return None;
            }
        }
        Some(place)
    }

    #[inline(always)]
    fn remove(&mut self, hash: u64) -> bool {
        let (buckets, layout) = (self.buckets, self.buckets.layout);
        let place = layout.place(hash);
        // The overflow table goes first, so that its memory is given back soonest.
        if !self.overflow.is_empty() && self.overflow.remove(layout.class(place)) {
            return true;
        }
        let [first, second] = self.both(place);
        let matches = |bucket| buckets.matches(bucket, place.fingerprint);
        let (index, bucket) = select_unpredictable(matches(first.1) != W::ZERO, first, second);
        let found = matches(bucket) != W::ZERO;
        if found {
            buckets.write(
                self.table,
                index,
                bucket,
                buckets.without(bucket, matches(bucket)),
            );
            *self.occupied = self.occupied.saturating_sub(1);
        }
        found
    }

    /// Calls `step` on each hash in order, with the buckets of later ones on their way.
    #[inline(always)]
    fn each(
        mut self,
        hashes: &[KeyHash],
        answers: Option<&mut [bool]>,
        step: impl Fn(&mut Self, u64) -> bool,
    ) {
        let (buckets, prefetcher) = (self.buckets, Prefetcher::new(self.table));
        each_hash(
            KeyHash::bits_of(hashes),
            answers,
            distance(self.table.len(), 2),
            #[inline(always)]
            |hash| buckets.fetch_both(prefetcher, hash),
            #[inline(always)]
            |hash| step(&mut self, hash),
        );
    }
}

impl CuckooFilter {
    #[inline(always)]
    fn contents<W>(&mut self, buckets: Buckets<W>) -> Contents<'_, W> {
        Contents {
            buckets,
            table: self.table.as_mut(),
            occupied: &mut self.occupied,
            overflow: &mut self.overflow,
        }
    }
}

impl Filter for CuckooFilter {
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool {
        with_buckets!(self.layout, buckets => self.contents(buckets).insert(hash.bits()))
    }

    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        with_simd!(self.hasher.isa(), _ => with_buckets!(self.layout, buckets => {
            self.contents(buckets).each(hashes, was_new, #[inline(always)] |contents, hash| contents.insert(hash));
        }));
    }

    fn clear(&mut self) {
        self.table.as_mut().fill(0);
        (self.occupied, self.overflow) = (0, Overflow::default());
    }
}

impl TryInsert for CuckooFilter {
    #[inline]
    fn try_insert_many_unchecked(
        &mut self,
        hashes: &[KeyHash],
        mut was_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        check_answers(hashes.len(), was_new.as_deref());
        let capacity = self.target.capacity.max(1);
        let room = capacity.saturating_sub(self.len()).min(hashes.len() as u64) as usize;
        match (&hashes[..room], take_answers(&mut was_new, room)) {
            (&[hash], Some([was_new])) => *was_new = self.insert_unchecked(hash),
            (hashes, was_new) => self.insert_many_unchecked(hashes, was_new),
        }
        if room < hashes.len() {
            return Err(Error::AtCapacity { capacity });
        }
        Ok(())
    }
}

impl Remove for CuckooFilter {
    #[inline]
    fn remove_unchecked(&mut self, hash: KeyHash) -> bool {
        with_buckets!(self.layout, buckets => self.contents(buckets).remove(hash.bits()))
    }

    fn remove_many_unchecked(&mut self, hashes: &[KeyHash], removed: Option<&mut [bool]>) {
        with_simd!(self.hasher.isa(), _ => with_buckets!(self.layout, buckets => {
            self.contents(buckets).each(hashes, removed, #[inline(always)] |contents, hash| contents.remove(hash));
        }));
    }
}
