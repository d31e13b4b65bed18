//! The shared suite, and what is particular to a cuckoo filter: its load, repeats and overflow.

use maybeset_core::conformance::check_reference;
use maybeset_core::format::Stored;
use maybeset_core::variant::{Options, Reference};
use maybeset_core::{Build, Error, Lookup, RemoveExt};
use maybeset_cuckoo::CuckooFilter;
use maybeset_cuckoo::reference::PlainCuckoo;

maybeset_core::conformance!(
    fingerprints: CuckooFilter::builder(),
    matches_its_model,
    removes,
    refuses_only_when_full,
);

fn empty(capacity: u64, fpr: f64, seed: u64) -> CuckooFilter {
    let builder = CuckooFilter::builder().capacity(capacity).fpr(fpr);
    builder.seed(seed).build().unwrap()
}

#[test]
fn every_width_matches_the_reference() {
    for bits in 6..=32 {
        // One that overflows, one that moves fingerprints, and one with room to spare.
        for capacity in [40, 180, 1000] {
            let filter = empty(capacity, 8.0 / f64::from(bits).exp2(), 1);
            assert!(capacity < 1000 || filter.fingerprint_bits() == bits);
            check_reference::<_, PlainCuckoo>(filter);
        }
        let mut filter = empty(180, 8.0 / f64::from(bits).exp2(), 1);
        filter.insert_iter((0..260).map(|key| key % 200));
        let mut plain = PlainCuckoo::copy_of(&filter);
        for key in 100..300 {
            let hash = filter.hasher().hash(&key).bits();
            assert_eq!(filter.remove(&key), plain.remove(hash));
        }
        assert!(filter.payloads() == plain.payloads());
    }
}

#[test]
fn it_stays_within_its_space_from_100_000_keys_on() {
    for capacity in [100_000, 123_457, 1 << 20, 100_000_000] {
        for step in 0..=700 {
            let fpr = 0.1 * 10_f64.powf(f64::from(-step) / 100.0);
            let summary = CuckooFilter::summary_for(Options::for_target(capacity, fpr)).unwrap();
            let bits_per_key = 8.0 * summary.bytes as f64 / capacity as f64;
            assert!(
                bits_per_key <= (4.0 - fpr.log2()) / 0.94,
                "{capacity} at {fpr}"
            );
        }
    }
}

#[test]
fn the_table_takes_its_capacity_through_any_churn() {
    for fpr in [0.12, 0.01, 1e-8] {
        let mut filter = empty(200_000, fpr, 1);
        let size = filter.size_in_bytes();
        filter.insert_iter(0..200_000);
        for start in (0..400_000).step_by(1000) {
            filter.remove_iter(start..start + 1000);
            filter.insert_iter(start + 200_000..start + 201_000);
            assert_eq!(filter.size_in_bytes(), size, "it overflowed at {fpr}");
        }
        assert!(filter.contains_iter(400_000..600_000).all(|found| found));
        let capacity = 200_000;
        assert_eq!(
            filter.try_insert("ada"),
            Err(Error::AtCapacity { capacity })
        );
    }
}

#[test]
fn one_key_many_times_takes_one_more_cache_line() {
    let mut filter = empty(1000, 0.01, 1);
    let size = filter.size_in_bytes();
    filter.insert_iter(0..500);
    filter.insert_iter(["ada"; 1000]);
    assert_eq!((filter.len(), filter.size_in_bytes()), (1500, size + 64));
    filter.remove_many(&["ada"; 999]);
    assert!(filter.contains("ada") && filter.contains_iter(0..500).all(|found| found));
    filter.remove("ada");
    filter.remove_iter(0..500);
    assert_eq!(filter, empty(1000, 0.01, 1));
}

#[test]
fn far_past_capacity_it_loses_no_key_and_gives_the_memory_back() {
    let mut filter = empty(1000, 1e-6, 1);
    filter.insert_iter(0..100_000);
    assert!(filter.size_in_bytes() <= 43 * 100_000);
    filter.remove_iter(0..99_000);
    assert!(filter.contains_iter(99_000..100_000).all(|found| found));
    assert!(filter.size_in_bytes() <= 128 * 1000 + empty(1000, 1e-6, 1).size_in_bytes());
    filter.remove_iter(99_000..100_000);
    assert_eq!(filter, empty(1000, 1e-6, 1));
}
