//! Looking keys up, and reading the rate from the table.

use maybeset_core::kernel::Prefetcher;
use maybeset_core::kernel::pipeline::{distance, each_hash};
use maybeset_core::variant::model::{collision_fpr, estimated_keys};
use maybeset_core::{KeyHash, KeyHasher, Lookup, Target, with_simd};

use crate::CuckooFilter;
use crate::bucket::{Buckets, Word, with_buckets};
use crate::layout::{Place, SLOTS};
use crate::model::{classes, exact_fpr};

impl<W: Word> Buckets<W> {
    /// Whether either bucket has the fingerprint. Both are read, since a branch between them would
    /// be mispredicted for many keys.
    #[inline(always)]
    fn holds(&self, table: &[u8], place: Place) -> bool {
        let search = |place: Place| self.matches(self.read(table, place.bucket), place.fingerprint);
        search(place) | search(self.layout.partner(place)) != W::ZERO
    }

    /// Starts to load both buckets of a key.
    #[inline(always)]
    pub(crate) fn fetch_both(&self, prefetcher: Prefetcher, hash: u64) {
        let place = self.layout.place(hash);
        self.fetch(prefetcher, place.bucket);
        self.fetch(prefetcher, self.layout.partner(place).bucket);
    }

    /// The number of classes in the table. Each is counted at its first copy.
    fn count_classes(&self, table: &[u8]) -> u64 {
        let mut count = 0;
        for bucket in 0..self.layout.buckets {
            let word = self.read(table, bucket);
            let slots: [u64; SLOTS as usize] =
                core::array::from_fn(|slot| self.slot(word, slot as u32));
            for (slot, &fingerprint) in slots.iter().enumerate() {
                let partner = self
                    .layout
                    .partner(Place {
                        bucket,
                        fingerprint,
                    })
                    .bucket;
                let in_partner = self.matches(self.read(table, partner.min(bucket)), fingerprint);
                let is_repeat = slots[..slot].contains(&fingerprint)
                    | (partner < bucket) & (in_partner != W::ZERO);
                count += u64::from((fingerprint != 0) & !is_repeat);
            }
        }
        count
    }
}

impl<S: AsRef<[u8]>> CuckooFilter<S> {
    #[cold]
    fn overflow_has(&self, hash: u64) -> bool {
        self.overflow
            .contains(self.layout.class(self.layout.place(hash)))
    }

    /// The classes that have a key, in the table or outside it.
    fn classes_in_use(&self) -> u64 {
        let table = self.table.as_ref();
        with_buckets!(self.layout, buckets => {
            let places = self.overflow.iter().map(|(class, _)| self.layout.place_of_class(class));
            let outside = places.filter(|&place| !buckets.holds(table, place)).count();
            buckets.count_classes(table) + outside as u64
        })
    }

    fn classes(&self) -> f64 {
        classes(self.layout.buckets, self.layout.bits)
    }
}

impl<S: AsRef<[u8]>> Lookup for CuckooFilter<S> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline(always)]
    fn contains_unchecked(&self, hash: KeyHash) -> bool {
        let (table, place) = (self.table.as_ref(), self.layout.place(hash.bits()));
        let in_table = with_buckets!(self.layout, buckets => buckets.holds(table, place));
        in_table | (!self.overflow.is_empty() && self.overflow_has(hash.bits()))
    }

    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]) {
        let (table, hashes) = (self.table.as_ref(), KeyHash::bits_of(hashes));
        let (layout, results) = (&self.layout, &mut *answers);
        with_simd!(self.hasher.isa(), _ => with_buckets!(*layout, buckets => each_hash(
            hashes,
            Some(results),
            distance(table.len(), 2),
            #[inline(always)]
            |hash| buckets.fetch_both(Prefetcher::new(table), hash),
            #[inline(always)]
            |hash| buckets.holds(table, buckets.layout.place(hash)),
        )));
        if !self.overflow.is_empty() {
            for (answer, &hash) in answers.iter_mut().zip(hashes) {
                *answer = *answer || self.overflow_has(hash);
            }
        }
    }

    fn size_in_bytes(&self) -> u64 {
        self.layout.size_in_bytes() + self.overflow.size_in_bytes()
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        (exact_fpr(self.layout.buckets, self.layout.bits, keys) + collision_fpr(keys)).min(1.0)
    }

    fn current_fpr(&self) -> f64 {
        (self.classes_in_use() as f64 / self.classes()).min(1.0)
    }

    fn estimated_len(&self) -> u64 {
        let (classes, in_use) = (self.classes(), self.classes_in_use());
        estimated_keys(classes as u64, in_use, libm::log1p(-1.0 / classes)).min(self.len())
    }
}
