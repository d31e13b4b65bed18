//! bloomcraft's standard, blocked, counting and scalable filters, with foldhash.
//!
//! Its own hashers copy or allocate for every key, and its scalable filter hashes a key again at
//! each stage. So keys are hashed once here, and its hasher only spreads that hash over two words.

use std::hash::{BuildHasher, Hash};

use bloomcraft::core::BloomFilter as _;
use bloomcraft::filters::{
    CountingBloomFilter, RegisterBlockedBloomFilter, ScalableBloomFilter, StandardBloomFilter,
};
use bloomcraft::hash::BloomHasher;
use foldhash::fast::FixedState;

use crate::contender::{Candidate, Contender, Family, Key, Spec};

/// Its default of 0.5 adds a probe at every stage, for a rate far below the one asked for.
const TIGHTENING: f64 = 0.85;

pub(super) fn contenders() -> Vec<Contender> {
    vec![
        Contender::new("bloomcraft", Family::Classic, |spec| {
            Hashed::new(spec, |keys, fpr| {
                Ok(StandardBloomFilter::with_hasher(keys, fpr, Spread)?)
            })
        }),
        Contender::new("bloomcraft-blocked", Family::Blocked, |spec| {
            Hashed::new(spec, |keys, fpr| {
                Ok(RegisterBlockedBloomFilter::with_hasher(keys, fpr, Spread)?)
            })
        }),
        Contender::new("bloomcraft-counting", Family::Counting, |spec| {
            Hashed::new(spec, |keys, fpr| {
                Ok(CountingBloomFilter::with_hasher(keys, fpr, Spread))
            })
        })
        .removes(),
        Contender::new("bloomcraft-scalable", Family::Scalable, |spec| {
            Hashed::new(spec, |keys, fpr| {
                Ok(ScalableBloomFilter::with_strategy_and_hasher(
                    keys,
                    fpr,
                    TIGHTENING,
                    Default::default(),
                    Spread,
                )?)
            })
        }),
    ]
}

#[derive(Clone, Copy, Default)]
struct Spread;

impl Spread {
    /// The filters reduce each word by its high bits, so those of the second must depend on all of
    /// the first. Otherwise the pair would be worth 32 bits, and the rate would be our fault.
    #[inline]
    fn pair(hash: u64) -> (u64, u64) {
        let product = u128::from(hash) * 0x9e37_79b9_7f4a_7c15;
        (hash, (product >> 64) as u64 ^ product as u64)
    }
}

impl BloomHasher for Spread {
    #[inline]
    fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        u64::from_ne_bytes(bytes.try_into().expect("every item is a u64"))
    }

    #[inline]
    fn hash_bytes_pair(&self, bytes: &[u8]) -> (u64, u64) {
        Self::pair(self.hash_bytes(bytes))
    }

    #[inline]
    fn hash_item<T: Hash>(&self, item: &T) -> (u64, u64) {
        Self::pair(FixedState::default().hash_one(item))
    }

    fn name(&self) -> &'static str {
        "spread"
    }
}

struct Hashed<F> {
    filter: F,
    hasher: FixedState,
}

impl<F> Hashed<F> {
    fn new(spec: &Spec, build: fn(usize, f64) -> anyhow::Result<F>) -> anyhow::Result<Self> {
        let filter = build(spec.capacity.try_into()?, spec.fpr()?)?;
        Ok(Self {
            filter,
            hasher: super::foldhash(spec.seed),
        })
    }
}

/// The four types share method names, but their fastest calls belong to no common trait.
macro_rules! candidate {
    ($filter:ident, $insert:ident, $bytes:expr $(, $remove:ident)?) => {
        impl Candidate for Hashed<$filter<u64, Spread>> {
            #[inline(always)]
            fn insert<K: Key>(&mut self, key: K) {
                self.filter.$insert(&key.hash_by(&self.hasher));
            }

            #[inline(always)]
            fn contains<K: Key>(&self, key: K) -> bool {
                self.filter.contains(&key.hash_by(&self.hasher))
            }

            $(#[inline(always)]
            fn remove<K: Key>(&mut self, key: K) {
                self.filter.$remove(&key.hash_by(&self.hasher));
            })?

            fn clear(&mut self) {
                $filter::clear(&mut self.filter);
            }

            fn size_in_bytes(&self) -> usize {
                let bytes: fn(&$filter<u64, Spread>) -> usize = $bytes;
                bytes(&self.filter)
            }
        }
    };
}

candidate!(StandardBloomFilter, insert, |filter| filter.memory_usage());
candidate!(RegisterBlockedBloomFilter, insert, |filter| filter
    .bit_count()
    / 8);
candidate!(
    CountingBloomFilter,
    insert_fast,
    |filter| filter.memory_usage(),
    delete_unchecked
);
candidate!(ScalableBloomFilter, insert_fast, |filter| filter
    .memory_usage());

#[cfg(test)]
mod tests {
    use crate::contender::{Call, Spec};
    use crate::workload::{KeyKind, Workload};

    /// A pair of words with only 32 bits between them would give 70 false positives here.
    #[test]
    fn the_spread_hash_keeps_a_low_rate() {
        let (members, queries) = (300_000, 1_000_000);
        let mut filter = super::contenders()[0]
            .build(&Spec::rate(members, 1e-7, 1))
            .unwrap();
        let (workload, mut found) = (Workload::new(KeyKind::Random, 1), 0);
        workload.slices(0..members, |keys| {
            _ = filter.insert_keys(Call::Single, keys)
        });
        workload.slices(members..members + queries, |keys| {
            found += filter.count(keys)
        });
        assert!(found <= 4, "{found} false positives where 0.1 are expected");
    }
}
