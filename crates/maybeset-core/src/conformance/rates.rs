//! False-positive rates. Filters differ from one another, so each figure is a mean over
//! independently seeded filters, judged by the spread between them.

use std::format;
use std::prelude::rust_2024::*;

use super::{ListMaker, Maker, RATES, Subject};
use crate::format::Stored;
use crate::variant::model::collision_fpr;
use crate::{FilterExt, Key, Lookup, LookupExt, split_mix};

/// Standard errors that count as a real difference. A sound filter passes several hundred such
/// comparisons with probability above 0.999.
const SIGNIFICANT: f64 = 5.0;

/// The mean of `samples`, and the distance from it that is significant.
fn mean_and_margin(samples: impl Iterator<Item = f64>) -> (f64, f64) {
    let samples: Vec<f64> = samples.collect();
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    let variance = samples
        .iter()
        .map(|sample| (sample - mean).powi(2))
        .sum::<f64>()
        / (count - 1.0);
    (
        mean,
        SIGNIFICANT * (variance / count).sqrt() + 1e-9 * mean.abs(),
    )
}

fn filled<M: ListMaker>(maker: &M, keys: u64, fpr: f64, seed: u64) -> M::Filter {
    maker.list(&Vec::from_iter(0..keys), fpr, seed)
}

/// Filters of 1 to 100 keys keep low rates: by the model, by their bits, and by queries.
pub fn keeps_the_rate_when_small<M: ListMaker>(maker: &M) {
    for (keys, fpr) in [1, 10, 100]
        .into_iter()
        .flat_map(|keys| [(keys, 0.01), (keys, 1e-6)])
    {
        let filters: Vec<M::Filter> = (0..2000)
            .map(|seed| filled(maker, keys, fpr, seed))
            .collect();
        assert!(filters[0].expected_fpr(keys) <= fpr);
        let (rate, margin) = mean_and_margin(filters.iter().map(Lookup::current_fpr));
        assert!(
            rate - margin <= fpr,
            "{keys} keys: {rate} by the bits, for {fpr}"
        );

        let passed = |filter: &M::Filter| {
            filter
                .contains_iter(keys..keys + 1000)
                .filter(|&hit| hit)
                .count()
        };
        let passed = filters.iter().map(passed).sum::<usize>() as f64;
        let expected = rate * 2e6;
        // The constant covers the skew of a count whose mean is near 2.
        assert!(
            passed <= expected + SIGNIFICANT * expected.sqrt() + 4.0,
            "{keys} keys: {passed} passed"
        );
    }
}

fn check_queries<K: Key>(maker: &impl ListMaker, kind: &str, key: impl Fn(u64) -> K) {
    let keys: Vec<K> = (0..45_000).map(key).collect();
    let (members, others) = keys.split_at(5_000);
    for fpr in [0.3, 0.1, 0.01, 1e-4] {
        let (mut passed, mut expected) = (0.0, 0.0);
        let rates = (0..30).map(|seed| {
            let filter = maker.list(members, fpr, seed);
            passed += filter.contains_iter(others).filter(|&hit| hit).count() as f64;
            expected += filter.current_fpr() * others.len() as f64;
            filter.current_fpr()
        });
        let (rate, margin) = mean_and_margin(rates);
        assert!(
            rate - margin <= fpr,
            "{kind} keys: {rate} by the bits, for {fpr}"
        );
        let off = (passed - expected).abs();
        assert!(
            off <= SIGNIFICANT * expected.sqrt(),
            "{kind} keys at {fpr}: {passed} for {expected}"
        );
    }
}

/// Structured keys do as random ones: the bits keep the rate, and queries pass as the bits say.
pub fn keeps_the_rate_on_any_keys(maker: &impl ListMaker) {
    check_queries(maker, "random", |index| split_mix(9, index));
    check_queries(maker, "counting", |index| index);
    check_queries(maker, "strided", |index| index << 40);
    check_queries(maker, "prefixed", |index| {
        format!("https://example.org/a/long/shared/path/{index}")
    });
    check_queries(maker, "paired", |index| (index % 200, index / 200));
}

/// The rate that follows from the bits agrees with the exact model, from half to twice capacity.
pub fn matches_its_model<F: Subject>(maker: &Maker<F>) {
    for (fpr, keys) in RATES
        .into_iter()
        .flat_map(|fpr| [1000, 2000, 4000].map(|keys| (fpr, keys)))
    {
        let rates = Vec::from_iter((0..200).map(|seed| {
            let mut filter = maker.make(2000, fpr, seed);
            filter.insert_iter(0..keys);
            filter.current_fpr()
        }));
        let (rate, mut margin) = mean_and_margin(rates.iter().copied());
        if rates.iter().all(|&other| other == rates[0]) {
            // Filters of long fingerprints differ only where two keys collide, which takes one key's
            // share off the rate. If none did, there is no spread to judge by, so take that of one.
            margin = SIGNIFICANT * rate / keys as f64 / rates.len() as f64;
        }
        let model = maker.make(2000, fpr, 0).expected_fpr(keys) - collision_fpr(keys);
        assert!(
            (rate - model).abs() <= margin,
            "{keys} keys at {fpr}: {rate} for {model}"
        );
    }
}

/// Filters with seeds 1 apart pass different keys, even when the keys are counting numbers.
pub fn nearby_seeds_are_independent(maker: &impl ListMaker) {
    let (mut both, mut expected) = (0.0, 0.0);
    for seed in 0..20 {
        let [a, b] = [seed, seed + 1].map(|seed| filled(maker, 4096, 0.3, seed));
        let queries = 4096..16_384;
        let hits = a
            .contains_iter(queries.clone())
            .zip(b.contains_iter(queries));
        both += hits.filter(|&(a, b)| a && b).count() as f64;
        expected += 12_288.0 * a.current_fpr() * b.current_fpr();
        assert!(a.payloads() != b.payloads());
    }
    assert!(
        (both - expected).abs() <= SIGNIFICANT * expected.sqrt(),
        "{both} for {expected}"
    );
}

/// `estimated_len` is unbiased to 0.2%, ignores repeats, and stays finite when the filter is full.
pub fn estimates_its_length<F: Subject>(maker: &Maker<F>) {
    for fpr in RATES {
        let (len, margin) = mean_and_margin((0..40).map(|seed| {
            let mut filter = filled(maker, 20_000, fpr, seed);
            filter.insert_iter(0..5_000);
            filter.estimated_len() as f64
        }));
        assert!((len - 20_000.0).abs() <= margin.max(40.0), "{len} at {fpr}");
    }
    let mut overfull = maker.make(1, 0.1, 1);
    overfull.insert_iter(0..20_000);
    assert!((1..25_000).contains(&overfull.estimated_len()));
}
