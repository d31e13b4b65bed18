//! fastbloom, a classic filter, with foldhash.

use fastbloom::{AtomicBloomFilter, BloomFilter};
use foldhash::fast::FixedState;

use crate::contender::{Candidate, Contender, Family, Key, Shared, Sizing};

struct Fastbloom<F = BloomFilter> {
    filter: F,
    hasher: FixedState,
}

pub(super) fn contender() -> Contender {
    Contender::new("fastbloom", Family::Classic, |spec| {
        let filter = match spec.sizing {
            Sizing::Rate(fpr) => {
                BloomFilter::with_false_pos(fpr).expected_items(spec.capacity.try_into()?)
            }
            Sizing::Shape { bits, hashes } => {
                BloomFilter::with_num_bits(bits.try_into()?).hashes(hashes)
            }
        };
        Ok(Fastbloom {
            filter,
            hasher: super::foldhash(spec.seed),
        })
    })
    .shaped(1..=64)
    .shared(|spec| {
        let filter = AtomicBloomFilter::with_false_pos(spec.fpr()?)
            .expected_items(spec.capacity.try_into()?);
        filter.clear();
        Ok(Fastbloom {
            filter,
            hasher: super::foldhash(spec.seed),
        })
    })
}

impl Shared for Fastbloom<AtomicBloomFilter> {
    fn size_in_bytes(&self) -> usize {
        self.filter.num_bits() / 8
    }

    #[inline(always)]
    fn insert<K: Key>(&self, key: K) {
        self.filter.insert_hash(key.hash_by(&self.hasher));
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.contains_hash(key.hash_by(&self.hasher))
    }
}

impl Candidate for Fastbloom {
    #[inline(always)]
    fn insert<K: Key>(&mut self, key: K) {
        self.filter.insert_hash(key.hash_by(&self.hasher));
    }

    #[inline(always)]
    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.contains_hash(key.hash_by(&self.hasher))
    }

    fn clear(&mut self) {
        self.filter.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.filter.num_bits() / 8
    }

    fn shape(&self) -> Option<(u64, u32)> {
        Some((self.filter.num_bits() as u64, self.filter.num_hashes()))
    }
}
