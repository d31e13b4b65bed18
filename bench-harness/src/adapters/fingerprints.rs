//! Peers that keep fingerprints in a table, and can remove them: qfilter and two cuckoo filters.

use std::hash::{BuildHasher, Hasher};

use autoscale_cuckoo_filter::CuckooFilterBuilder;
use foldhash::fast::{FixedState, FoldHasher};

use crate::contender::{Candidate, Contender, Family, Key, Spec};

/// The share of its slots that a cuckoo filter with buckets of four is sized to fill.
const CUCKOO_LOAD: f64 = 0.94;

pub(super) fn contenders() -> Vec<Contender> {
    let slots = |spec: &Spec| (spec.capacity as f64 / CUCKOO_LOAD).ceil() as usize;
    let all = [
        Contender::new("qfilter", Family::Other, |spec| {
            Ok(Hashed(
                qfilter::Filter::new(spec.capacity, spec.fpr()?)?,
                super::foldhash(spec.seed),
            ))
        }),
        Contender::new("autoscale-cuckoo", Family::Other, move |spec| {
            // It keeps half of the rate for the tables that it may add, which these sizes never need.
            let rate = (2.0 * spec.fpr()?).min(0.999);
            let builder = CuckooFilterBuilder::new()
                .initial_capacity(slots(spec))
                .false_positive_probability(rate);
            Ok(Hashed(
                builder.hasher(Fold::default()).finish::<u64>(),
                super::foldhash(spec.seed),
            ))
        }),
        // Its fingerprints have 8 bits, whatever rate is asked for.
        Contender::new("cuckoofilter", Family::Other, move |spec| {
            let slots = slots(spec).next_power_of_two().max(4);
            Ok(Hashed(
                (
                    cuckoofilter::CuckooFilter::<Fold>::with_capacity(slots),
                    slots,
                ),
                super::foldhash(spec.seed),
            ))
        }),
    ];
    all.map(Contender::removes).into()
}

/// foldhash, for the filters that make their hasher themselves.
#[derive(Clone)]
struct Fold(FoldHasher<'static>);

impl Default for Fold {
    #[inline]
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for Fold {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0.write_u64(word);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

/// A table of fingerprints, which is given hashes.
trait Table: Send + 'static {
    fn add(&mut self, hash: u64) -> bool;
    fn has(&self, hash: u64) -> bool;
    fn delete(&mut self, hash: u64);
    fn empty(&mut self);
    /// Its bytes, and its slots.
    fn size(&self) -> (usize, u64);
}

impl Table for qfilter::Filter {
    /// Duplicates are kept, or removing one key would lose another with the same fingerprint.
    fn add(&mut self, hash: u64) -> bool {
        self.insert_fingerprint(true, hash).is_ok()
    }
    fn has(&self, hash: u64) -> bool {
        self.contains_fingerprint(hash)
    }
    fn delete(&mut self, hash: u64) {
        self.remove_fingerprint(hash);
    }
    fn empty(&mut self) {
        self.clear();
    }
    fn size(&self) -> (usize, u64) {
        (self.memory_usage(), self.capacity().next_power_of_two())
    }
}

impl Table for autoscale_cuckoo_filter::CuckooFilter<u64, Fold> {
    fn add(&mut self, hash: u64) -> bool {
        self.add_hash(hash);
        true
    }
    fn has(&self, hash: u64) -> bool {
        self.contains_hash(hash)
    }
    fn delete(&mut self, hash: u64) {
        self.remove_hash(hash);
    }
    fn empty(&mut self) {
        self.clear();
    }
    fn size(&self) -> (usize, u64) {
        (self.bytes(), self.capacity() as u64)
    }
}

impl Table for (cuckoofilter::CuckooFilter<Fold>, usize) {
    fn add(&mut self, hash: u64) -> bool {
        self.0.add(&hash).is_ok()
    }
    fn has(&self, hash: u64) -> bool {
        self.0.contains(&hash)
    }
    fn delete(&mut self, hash: u64) {
        self.0.delete(&hash);
    }
    fn empty(&mut self) {
        self.0 = cuckoofilter::CuckooFilter::with_capacity(self.1);
    }
    fn size(&self) -> (usize, u64) {
        (self.0.memory_usage(), self.1 as u64)
    }
}

struct Hashed<T>(T, FixedState);

impl<T: Table> Candidate for Hashed<T> {
    fn insert<K: Key>(&mut self, key: K) {
        self.try_insert(key);
    }

    #[inline(always)]
    fn try_insert<K: Key>(&mut self, key: K) -> bool {
        self.0.add(key.hash_by(&self.1))
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        self.0.has(key.hash_by(&self.1))
    }

    #[inline(always)]
    fn remove<K: Key>(&mut self, key: K) {
        self.0.delete(key.hash_by(&self.1));
    }

    fn clear(&mut self) {
        self.0.empty();
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size().0
    }

    fn slots(&self) -> Option<u64> {
        Some(self.0.size().1)
    }
}
