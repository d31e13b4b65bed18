//! Peers whose hash function cannot be changed: fastbloom-rs, bloomfilter and
//! growable-bloom-filter. Only bloomfilter takes a seed.

use anyhow::Error;
use fastbloom_rs::{BloomFilter, CountingBloomFilter, Deletable, FilterBuilder, Membership};
use foldhash::fast::FixedState;
use growable_bloom_filter::GrowableBloom;

use crate::contender::{Candidate, Contender, Family, Key, Spec};
use crate::workload::split_mix;

pub(super) fn contenders() -> Vec<Contender> {
    let builder = |spec: &Spec| spec.fpr().map(|fpr| FilterBuilder::new(spec.capacity, fpr));
    vec![
        Contender::new("fastbloom-rs", Family::Classic, move |spec| {
            Ok(FastbloomRs(builder(spec)?.build_bloom_filter()))
        }),
        Contender::new("fastbloom-rs-counting", Family::Counting, move |spec| {
            Ok(FastbloomRsCounting(
                builder(spec)?.build_counting_bloom_filter(),
            ))
        })
        .removes(),
        Contender::new("bloomfilter", Family::Classic, |spec| {
            let seed = std::array::from_fn(|index| split_mix(spec.seed, index as u64) as u8);
            let filter = bloomfilter::Bloom::new_for_fp_rate_with_seed(
                spec.capacity.try_into()?,
                spec.fpr()?,
                &seed,
            );
            Ok(Bloomfilter {
                filter: filter.map_err(Error::msg)?,
                text_hasher: super::foldhash(spec.seed),
            })
        }),
        Contender::new("growable-bloom-filter", Family::Scalable, |spec| {
            let (fpr, first_capacity) = (spec.fpr()?, spec.capacity.try_into()?);
            Ok(Growable {
                filter: GrowableBloom::new(fpr, first_capacity),
                fpr,
                first_capacity,
            })
        }),
    ]
}

struct FastbloomRs(BloomFilter);

impl Candidate for FastbloomRs {
    fn insert<K: Key>(&mut self, key: K) {
        key.with_bytes(|bytes| self.0.add(bytes));
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        key.with_bytes(|bytes| self.0.contains(bytes))
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.0.get_u8_array().len()
    }
}

struct FastbloomRsCounting(CountingBloomFilter);

impl Candidate for FastbloomRsCounting {
    fn insert<K: Key>(&mut self, key: K) {
        key.with_bytes(|bytes| self.0.add(bytes));
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        key.with_bytes(|bytes| self.0.contains(bytes))
    }

    fn remove<K: Key>(&mut self, key: K) {
        key.with_bytes(|bytes| self.0.remove(bytes));
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.0.get_u8_array().len()
    }
}

/// A filter holds one type of key, so text is first folded to an integer. That is also faster than
/// giving all of it to SipHash.
struct Bloomfilter {
    filter: bloomfilter::Bloom<u64>,
    text_hasher: FixedState,
}

impl Candidate for Bloomfilter {
    fn insert<K: Key>(&mut self, key: K) {
        self.filter.set(&key.to_integer(&self.text_hasher));
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.check(&key.to_integer(&self.text_hasher))
    }

    fn clear(&mut self) {
        self.filter.clear();
    }

    fn size_in_bytes(&self) -> usize {
        self.filter.len() as usize / 8
    }
}

struct Growable {
    filter: GrowableBloom,
    fpr: f64,
    first_capacity: usize,
}

impl Candidate for Growable {
    fn insert<K: Key>(&mut self, key: K) {
        self.filter.insert(key);
    }

    fn contains<K: Key>(&self, key: K) -> bool {
        self.filter.contains(key)
    }

    fn clear(&mut self) {
        self.filter.clear();
    }

    /// The crate does not tell its size, so this follows its rule for sizing each stage.
    fn size_in_bytes(&self) -> usize {
        const TIGHTENING: f64 = 0.851_562_5;
        let stages = (self.filter.capacity() / self.first_capacity + 1).ilog2();
        let stage_bytes = |stage: u32| {
            let slices = -(self.fpr * TIGHTENING.powi(stage as i32)).log2();
            let slice_bits = (self.first_capacity << stage) as f64 / std::f64::consts::LN_2;
            (slices.ceil() * slice_bits.ceil() / 8.0).ceil() as usize
        };
        (0..stages).map(stage_bytes).sum()
    }
}
