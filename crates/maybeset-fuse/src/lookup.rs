//! Looking keys up.

use maybeset_core::kernel::Prefetcher;
use maybeset_core::kernel::pipeline::{distance, each_hash};
use maybeset_core::variant::model::collision_fpr;
use maybeset_core::{KeyHash, KeyHasher, Lookup, Target, with_simd};

use crate::FuseFilter;
use crate::layout::scrambled;
use crate::model::exact_fpr;

impl<S: AsRef<[u8]>> FuseFilter<S> {
    #[inline(always)]
    fn is_in_table(&self, table: &[u8], hash: u64) -> bool {
        let mismatch = self.layout.mismatch(table, scrambled(hash, self.attempt));
        (mismatch == 0) & (hash <= self.largest)
    }

    #[cold]
    fn was_added(&self, hash: u64) -> bool {
        self.added.contains(hash)
    }
}

impl<S: AsRef<[u8]>> Lookup for FuseFilter<S> {
    #[inline(always)]
    fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline(always)]
    fn contains_unchecked(&self, hash: KeyHash) -> bool {
        self.is_in_table(self.table.as_ref(), hash.bits())
            | (!self.added.is_empty() && self.was_added(hash.bits()))
    }

    fn contains_many_unchecked(&self, hashes: &[KeyHash], answers: &mut [bool]) {
        let (table, hashes) = (self.table.as_ref(), KeyHash::bits_of(hashes));
        let (layout, results) = (self.layout, &mut *answers);
        with_simd!(self.hasher.isa(), _ => each_hash(
            hashes,
            Some(results),
            distance(table.len(), 3),
            #[inline(always)]
            |hash| for slot in layout.slots_of(scrambled(hash, self.attempt)) {
                Prefetcher::new(table).fetch(layout.start(slot).0);
            },
            #[inline(always)]
            |hash| self.is_in_table(table, hash),
        ));
        if !self.added.is_empty() {
            for (answer, &hash) in answers.iter_mut().zip(hashes) {
                *answer = *answer || self.was_added(hash);
            }
        }
    }

    fn size_in_bytes(&self) -> u64 {
        self.layout.size_in_bytes() + self.added.size_in_bytes()
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn expected_fpr(&self, keys: u64) -> f64 {
        (exact_fpr(self.layout.bits, keys) + collision_fpr(keys)).min(1.0)
    }

    fn current_fpr(&self) -> f64 {
        self.largest as f64 * libm::exp2(-f64::from(64 + self.layout.bits))
    }

    fn estimated_len(&self) -> u64 {
        self.len()
    }
}
