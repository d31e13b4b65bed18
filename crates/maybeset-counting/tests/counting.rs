//! The shared suite, and what is particular to the counting filter.

use maybeset_core::variant::Reference;
use maybeset_core::{Lookup, RemoveExt, conformance};
use maybeset_counting::reference::PlainCounting;
use maybeset_counting::{AtomicCountingFilter, Counter, CountingExt, CountingFilter};

conformance!(
    CountingFilter::builder(),
    matches_its_model,
    unions,
    removes,
    is_shared_between_threads,
);

#[test]
fn every_kernel_matches_the_reference() {
    maybeset_classic::conformance::every_kernel_matches::<Counter, PlainCounting>();
}

#[test]
fn removals_match_the_reference_in_a_crowded_filter() {
    for hashes in [1, 3, 8, 20] {
        let builder = CountingFilter::builder().counters(60).hashes(hashes);
        let mut filter = builder.seed(1).build().unwrap();
        filter.insert_iter(0..500 / hashes);
        let mut plain = PlainCounting::copy_of(&filter);
        let shared = AtomicCountingFilter::from(filter.clone());
        let (keys, mut removed) = (Vec::from_iter(0..1000), [false; 1000]);
        filter.remove_many_into(&keys, &mut removed);
        let expected = keys
            .iter()
            .map(|key| plain.remove(filter.hasher().hash(key).bits()));
        assert!(expected.eq(removed) && removed.contains(&true) && removed.contains(&false));
        assert_eq!(plain.payloads(), [filter.as_bytes()]);
        assert!(keys.iter().map(|key| shared.remove(key)).eq(removed));
        assert_eq!(CountingFilter::from(shared), filter);
    }
}

#[test]
fn an_overflowed_counter_loses_no_key() {
    let mut filter = CountingFilter::builder()
        .capacity(100)
        .fpr(0.01)
        .seed(1)
        .build()
        .unwrap();
    filter.insert_iter(0..100);
    filter.insert_many(&["ada"; 20]);
    assert!((1..=u64::from(filter.shape().hashes())).contains(&filter.stuck_counters()));
    assert!((0..19).all(|_| filter.remove("ada")));
    assert!(filter.contains("ada") && filter.contains_iter(0..100).all(|found| found));
}

#[test]
fn a_counter_counts_to_14_and_sticks_at_15() {
    for (inserts, stuck) in [(14, 0), (15, 1)] {
        let mut filter = CountingFilter::builder()
            .counters(1)
            .hashes(1)
            .seed(1)
            .build()
            .unwrap();
        filter.insert_iter(0..inserts);
        filter.remove_iter(0..inserts);
        assert_eq!(
            (filter.stuck_counters(), filter.current_fpr()),
            (stuck, stuck as f64)
        );
    }
}

#[test]
fn a_refused_removal_changes_nothing_at_any_k() {
    for hashes in 1..=64 {
        let builder = CountingFilter::builder().counters(200 * u64::from(hashes));
        let empty = builder.hashes(hashes).seed(1).build().unwrap();
        let mut filter = empty.clone();
        filter.insert_iter(0..100);
        let strangers = (100..300).filter(|key| !filter.contains(key));
        let keys: Vec<u64> = strangers.chain(0..100).collect();
        let mut removed = vec![false; keys.len()];
        filter.remove_many_into(&keys, &mut removed);
        assert!(keys.iter().map(|&key| key < 100).eq(removed));
        assert!(filter == empty, "k = {hashes}");
    }
}

#[test]
fn a_key_that_needs_more_than_a_counter_holds_is_not_removed() {
    let mut filter = CountingFilter::builder()
        .counters(2)
        .hashes(2)
        .seed(1)
        .build()
        .unwrap();
    let counts_of = |key: &u64| {
        let mut alone = filter.empty_like().unwrap();
        alone.insert(key);
        alone.as_bytes()[0]
    };
    let spread = (0..).find(|key| counts_of(key) == 0x11).unwrap();
    let doubled = (0..).find(|key| counts_of(key) == 0x02).unwrap();
    filter.insert(&spread);
    assert!(filter.contains(&doubled) && !filter.remove(&doubled));
    assert_eq!(filter.as_bytes()[0], 0x11);
}

#[test]
fn threads_that_come_and_go_never_hide_a_key_or_miscount() {
    let builder = CountingFilter::builder().counters(2_000).hashes(4);
    let mut before = builder.seed(1).build().unwrap();
    before.insert_iter(0..200);
    let shared = AtomicCountingFilter::from(before.clone());
    std::thread::scope(|scope| {
        let churn = [1_000..1_050, 1_025..1_075].map(|keys| {
            let shared = &shared;
            scope.spawn(move || {
                for _ in 0..1_000 {
                    shared.insert_iter(keys.clone());
                    assert!(keys.clone().all(|key| shared.remove(&key)));
                }
            })
        });
        while !churn.iter().all(|thread| thread.is_finished()) {
            assert!((0..200).all(|key| shared.contains(&key)));
            // Each key has four counts, so a copy with half of a key would not divide.
            let copy = shared.snapshot().unwrap();
            let counts = copy
                .as_bytes()
                .iter()
                .map(|byte| u32::from(byte % 16 + byte / 16));
            assert_eq!(counts.sum::<u32>() % 4, 0);
            std::thread::yield_now();
        }
    });
    assert_eq!(CountingFilter::from(shared), before);
}
