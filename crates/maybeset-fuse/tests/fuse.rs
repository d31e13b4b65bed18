//! The shared suite, and what is particular to a fuse filter: building, and its side table.

use maybeset::AnyFilter;
use maybeset_core::conformance::{ListMaker, check_lookups};
use maybeset_core::format::{Stored, Variant};
use maybeset_core::kernel::Isa;
use maybeset_core::variant::Options;
use maybeset_core::{Build, Error, Filter, Key, KeyHash, Lookup, split_mix};
use maybeset_fuse::reference::PlainFuse;
use maybeset_fuse::{AnyFuse, FuseFilter};

struct Fuse;

impl ListMaker for Fuse {
    type Filter = FuseFilter;

    fn attempt_list<K: Key>(
        &self,
        keys: &[K],
        fpr: f64,
        seed: u64,
        isa: Isa,
    ) -> Result<FuseFilter, Error> {
        FuseFilter::builder()
            .fpr(fpr)
            .seed(seed)
            .isa(isa)
            .build(keys)
    }
}

maybeset_core::conformance!(list: Fuse, names_its_lowest_rate);

fn of_range(keys: std::ops::Range<u64>, fpr: f64, seed: u64) -> FuseFilter {
    Fuse.list(&Vec::from_iter(keys), fpr, seed)
}

#[test]
fn every_width_matches_the_reference() {
    let large = [(8, 40_000), (16, 300_000), (25, 150_000)];
    for (bits, len) in (1..=32).map(|bits| (bits, 700)).chain(large) {
        let filter = of_range(0..len, 0.5_f64.powi(bits), bits as u64);
        assert_eq!(filter.fingerprint_bits(), bits as u32);
        let hashes = Vec::from_iter((0..len + 700).map(|key| filter.hasher().hash(&key).bits()));
        let plain = PlainFuse::new(&filter, &hashes[..len as usize]).unwrap();
        assert!(filter.payloads() == [plain.payload()]);
        check_lookups(&filter, &hashes[len as usize - 700..], |hash| {
            plain.contains(hash)
        });
    }
}

#[test]
fn queries_match_the_model() {
    for (len, fpr) in [(1, 0.5), (3, 0.25), (100, 0.125), (5000, 1.0 / 64.0)] {
        let rates = Vec::from_iter((0..300).map(|seed| {
            let filter = of_range(0..len, fpr, seed);
            filter
                .contains_iter(len..len + 4000)
                .filter(|&hit| hit)
                .count() as f64
                / 4000.0
        }));
        let mean = rates.iter().sum::<f64>() / 300.0;
        let variance = rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / 299.0;
        let model = of_range(0..len, fpr, 0).expected_fpr(len);
        assert!(
            (mean - model).abs() <= 5.0 * (variance / 300.0).sqrt(),
            "{mean} for {model}"
        );
    }
}

#[test]
fn every_short_list_builds() {
    let mut retried = 0;
    for len in (0..600).chain((600..15_000).step_by(97)) {
        let filter = of_range(0..len, 0.01, len);
        assert!(filter.len() == len && filter.contains_iter(0..len).all(|found| found));
        retried += u32::from(filter.header().parameters[0] > 0);
    }
    assert!(retried > 0, "no list needed a second attempt");
    assert!(
        !of_range(0..0, 0.5, 1)
            .contains_iter(0..1000)
            .any(|found| found)
    );
}

#[test]
fn order_and_repeats_make_no_difference() {
    let once = of_range(0..5000, 0.01, 1);
    let thrice = (0..15_000).rev().map(|key| key % 5000);
    let hot = (0..5000).chain(std::iter::repeat_n(7, 100_000));
    for keys in [Vec::from_iter(thrice), Vec::from_iter(hot)] {
        assert_eq!(Fuse.list(&keys, 0.01, 1), once);
    }
}

#[test]
fn hashes_that_are_not_random_still_build() {
    let families: [fn(u64) -> u64; 4] = [|i| i, |i| i << 44, |i| !i, |i| split_mix(1, i) << 36];
    for family in families {
        let hashes = Vec::from_iter((0..20_000).map(|i| KeyHash::from_bits_unchecked(family(i))));
        let mut filter = AnyFuse(of_range(0..0, 0.01, 1));
        filter.refill_unchecked(hashes.clone()).unwrap();
        assert!(hashes.iter().all(|&hash| filter.contains_unchecked(hash)));
    }
}

#[test]
fn it_stays_within_its_space_from_100_000_keys_on() {
    for keys in (0..=3000).map(|step| (1e5 * 10_f64.powf(f64::from(step) / 1000.0)) as u64) {
        for fpr in [0.1, 0.01, 1.0 / 256.0, 1e-8] {
            let summary = AnyFuse::summary_for(Options::for_target(keys, fpr)).unwrap();
            let limit = (-fpr.log2()).ceil() * if keys < 1_000_000 { 1.2 } else { 1.14 };
            assert!(
                8.0 * summary.bytes as f64 <= limit * keys as f64,
                "{keys} at {fpr}"
            );
        }
    }
}

#[test]
fn a_memory_budget_gives_the_widest_fingerprints_that_fit() {
    let size = of_range(0..10_000, 0.001, 1).size_in_bytes();
    let within = |bytes| FuseFilter::builder().memory(bytes).seed(1).build(0..10_000);
    assert_eq!(within(size).unwrap().fingerprint_bits(), 10);
    assert_eq!(within(size - 1).unwrap().fingerprint_bits(), 9);
    assert!(matches!(within(100), Err(Error::OverBudget { .. })));
}

#[test]
fn as_any_filter_it_refuses_keys_or_keeps_them() {
    let listed = of_range(0..1000, 1e-6, 1);
    let mut any = AnyFilter::from_bytes(&listed.to_bytes()).unwrap();
    assert_eq!(any.try_insert("ada"), Err(Error::FixedList(Variant::Fuse)));
    assert_eq!(any, listed.into());

    assert!(any.insert("ada") && !any.insert("ada") && !any.insert(&999));
    any.insert_iter(500..3000);
    let reopened = FuseFilter::from_bytes(&any.to_bytes()).unwrap();
    assert!(reopened.contains("ada") && reopened.len() == 3001);
    assert!(
        reopened
            .contains_iter(0..6000)
            .eq((0..6000).map(|key| key < 3000))
    );
    any.clear();
    assert!(any == any.empty_like().unwrap() && !any.contains_iter(0..3000).any(|found| found));
}

#[test]
fn every_kind_builds_from_a_list() {
    for kind in AnyFilter::KINDS {
        let filter = kind
            .builder()
            .fpr(0.01)
            .seed(1)
            .build_from(0..5000)
            .unwrap();
        assert!(filter.kind() == *kind && filter.contains_iter(0..5000).all(|found| found));
        let planned = kind.builder().capacity(5000).fpr(0.01).summary().unwrap();
        assert_eq!(filter.summary(), planned);
    }
}
