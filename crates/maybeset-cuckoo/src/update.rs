//! Inserting and removing keys.

use core::array;
use core::hint::select_unpredictable;

use maybeset_core::kernel::Prefetcher;
use maybeset_core::kernel::packed::{fetch_bits, keys_per_pass};
use maybeset_core::kernel::pipeline::{
    check_answers, distance, each_index, take_answers, with_columns,
};
use maybeset_core::kernel::tuning::{EXITS_AHEAD, L3_BYTES};
use maybeset_core::variant::Overflow;
use maybeset_core::{Error, Filter, KeyHash, Remove, TryInsert, split_mix, with_simd};

use crate::CuckooFilter;
use crate::bucket::{Buckets, Word, with_buckets};
use crate::layout::{Layout, Located, MAX_MOVES, Place, SLOTS};

/// A filter's contents, borrowed to be changed.
struct Contents<'a, W> {
    buckets: Buckets<'a, W>,
    table: &'a mut [u8],
    occupied: &'a mut u64,
    overflow: &'a mut Overflow,
}

/// The contents of `$filter`, whose layout `$buckets` has borrowed.
macro_rules! contents {
    ($filter:expr, $buckets:expr) => {
        Contents {
            buckets: $buckets,
            table: $filter.table.as_mut(),
            occupied: &mut $filter.occupied,
            overflow: &mut $filter.overflow,
        }
    };
}

#[cold]
fn class_of(layout: &Layout, hash: u64) -> u64 {
    layout.class(layout.place(hash))
}

impl<W: Word> Contents<'_, W> {
    #[inline(always)]
    fn both(&self, key: Located) -> [W; 2] {
        [
            self.buckets.read(self.table, key[0]),
            self.buckets.read(self.table, key[1]),
        ]
    }

    /// Flips `bits` in one of a key's buckets. Both are written, because a store whose address is
    /// not known until the buckets arrive would hold up the loads of the next key.
    #[inline(always)]
    fn flip_one(&mut self, key: Located, in_first: bool, bits: W) {
        let first = select_unpredictable(in_first, bits, W::ZERO);
        self.buckets.flip(self.table, key[0], first);
        self.buckets.flip(self.table, key[1], first ^ bits);
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64, key @ [.., fingerprint]: Located) -> bool {
        let (buckets, layout) = (self.buckets, self.buckets.layout);
        let overflowed =
            !self.overflow.is_empty() && self.overflow.contains(class_of(layout, hash));
        let [first, second] = self.both(key);
        let emptier = first.min(second);
        if buckets.has_room(emptier) {
            self.flip_one(
                key,
                first <= second,
                emptier ^ buckets.pushed(emptier, fingerprint),
            );
            *self.occupied += 1;
        } else {
            // A class that has overflowed once would most likely fail again.
            let is_hopeless = overflowed || layout.is_crowded(*self.occupied);
            let moves = if is_hopeless { 0 } else { MAX_MOVES };
            match make_room(buckets, self.table, hash, moves) {
                None => *self.occupied += 1,
                Some(homeless) => self.overflow.add(layout.class(homeless)),
            }
        }
        !buckets.either_has([first, second], fingerprint) & !overflowed
    }

    /// Starts to load what [`make_room`] would read first, if both of the key's buckets are full.
    #[inline(always)]
    fn fetch_exits(&self, hash: u64, key: Located) {
        let (buckets, [first, second]) = (self.buckets, self.both(key));
        if !buckets.has_room(first.min(second)) {
            for exit in exits(buckets, buckets.layout.place(hash).bucket, first) {
                let position = buckets.layout.position(exit.bucket);
                fetch_bits(Prefetcher::new(self.table), position, size_of::<W>());
            }
        }
    }

    #[inline(always)]
    fn remove(&mut self, hash: u64, key @ [.., fingerprint]: Located) -> bool {
        let buckets = self.buckets;
        // The overflow table goes first, so that its memory is given back soonest.
        if !self.overflow.is_empty() && self.overflow.remove(class_of(buckets.layout, hash)) {
            return true;
        }
        let [first, second] = self.both(key);
        let in_first = buckets.matches(first, fingerprint) != W::ZERO;
        let bucket = select_unpredictable(in_first, first, second);
        let matches = buckets.matches(bucket, fingerprint);
        if matches != W::ZERO {
            self.flip_one(key, in_first, bucket ^ buckets.without(bucket, matches));
            *self.occupied = self.occupied.saturating_sub(1);
        }
        matches != W::ZERO
    }

    /// Inserts or removes each hash in order, with the buckets of later ones on their way.
    #[inline(always)]
    fn update_many<const INSERTS: bool>(
        mut self,
        hashes: &[u64],
        answers: Option<&mut [bool]>,
        [first, second, fingerprints]: [&mut [u64]; 3],
    ) {
        let len = hashes.len();
        let (first, second, fingerprints) = (
            &mut first[..len],
            &mut second[..len],
            &mut fingerprints[..len],
        );
        self.buckets
            .layout
            .locate_many(hashes, [first, second, fingerprints]);
        let (prefetcher, distance) = (Prefetcher::new(self.table), distance(self.table.len(), 2));
        // Few inserts find both buckets full until the table is two thirds full.
        let fetches_exits = INSERTS
            && self.table.len() as u64 > L3_BYTES
            && *self.occupied > self.buckets.layout.slots() / 3 * 2;
        each_index(
            len,
            answers,
            distance,
            #[inline(always)]
            |row| {
                for position in [first[row], second[row]] {
                    fetch_bits(prefetcher, position, size_of::<W>());
                }
            },
            #[inline(always)]
            |row| {
                let key = |row: usize| [first[row], second[row], fingerprints[row]];
                if fetches_exits && row + EXITS_AHEAD < len {
                    self.fetch_exits(hashes[row + EXITS_AHEAD], key(row + EXITS_AHEAD));
                }
                if INSERTS {
                    self.insert(hashes[row], key(row))
                } else {
                    self.remove(hashes[row], key(row))
                }
            },
        );
    }
}

/// Where each fingerprint of a full bucket would move to.
#[inline(always)]
fn exits<W: Word>(buckets: Buckets<W>, bucket: u64, full: W) -> [Place; SLOTS as usize] {
    array::from_fn(
        #[inline(always)]
        |slot| {
            buckets.layout.partner(Place {
                bucket,
                fingerprint: buckets.slot(full, slot as u32),
            })
        },
    )
}

/// Puts a key's fingerprint in its first bucket, which is full, and returns the one that is left over
/// if no room turns up in so many `moves`. All four exits are read before one is chosen: the loads
/// overlap, so that takes little longer than reading one.
#[inline(never)]
fn make_room<W: Word>(
    buckets: Buckets<W>,
    table: &mut [u8],
    hash: u64,
    moves: u64,
) -> Option<Place> {
    let (layout, mut place) = (buckets.layout, buckets.layout.place(hash));
    for step in 0..moves {
        let full = buckets.of(table, place);
        let exits = exits(buckets, place.bucket, full);
        let (mut slot, mut emptiest) = (0, buckets.of(table, exits[0]));
        for other in 1..SLOTS {
            let bucket = buckets.of(table, exits[other as usize]);
            slot = select_unpredictable(bucket < emptiest, other, slot);
            emptiest = emptiest.min(bucket);
        }
        let has_room = buckets.has_room(emptiest);
        if !has_room {
            slot = (split_mix(hash, step) >> 62) as u32;
        }
        let evicted = exits[slot as usize];
        let change = W::from(evicted.fingerprint ^ place.fingerprint) << (slot * layout.bits);
        buckets.flip(table, layout.position(place.bucket), change);
        place = evicted;
        if has_room {
            let change = emptiest ^ buckets.pushed(emptiest, place.fingerprint);
            buckets.flip(table, layout.position(place.bucket), change);
        }
        // Only a forged file has an empty slot in a full bucket.
        if has_room || place.fingerprint == 0 {
            return None;
        }
    }
    Some(place)
}

impl CuckooFilter {
    fn update_many<const INSERTS: bool>(
        &mut self,
        hashes: &[KeyHash],
        mut answers: Option<&mut [bool]>,
    ) {
        check_answers(hashes.len(), answers.as_deref());
        let (layout, step) = (self.layout, keys_per_pass(self.table.as_ref()));
        with_columns(hashes.len().min(step), |[a, b, c]| {
            with_simd!(self.hasher.isa(), _ => for hashes in KeyHash::bits_of(hashes).chunks(step) {
                let answers = take_answers(&mut answers, hashes.len());
                with_buckets!(layout, buckets => {
                    contents!(self, buckets).update_many::<INSERTS>(hashes, answers, [a, b, c]);
                });
            });
        });
    }
}

impl Filter for CuckooFilter {
    #[inline(always)]
    fn insert_unchecked(&mut self, hash: KeyHash) -> bool {
        let key = self.layout.locate(hash.bits());
        with_buckets!(self.layout, buckets => contents!(self, buckets).insert(hash.bits(), key))
    }

    fn insert_many_unchecked(&mut self, hashes: &[KeyHash], was_new: Option<&mut [bool]>) {
        self.update_many::<true>(hashes, was_new);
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
    #[inline(always)]
    fn remove_unchecked(&mut self, hash: KeyHash) -> bool {
        let key = self.layout.locate(hash.bits());
        with_buckets!(self.layout, buckets => contents!(self, buckets).remove(hash.bits(), key))
    }

    fn remove_many_unchecked(&mut self, hashes: &[KeyHash], removed: Option<&mut [bool]>) {
        self.update_many::<false>(hashes, removed);
    }
}
