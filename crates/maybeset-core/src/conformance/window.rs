//! What a filter does in place of never forgetting, if its window is its last `capacity` inserts.

use std::prelude::rust_2024::*;

use proptest::prelude::*;
use proptest::{collection, sample};

use super::{Maker, RATES, Subject, for_all};
use crate::{FilterExt, LookupExt};

/// Against a list of the inserts, through any mix of calls: every key within the window is found, so
/// a repeat renews a key, and an insert calls a key new only if it was absent.
pub fn remembers_its_window<F: Subject>(maker: &Maker<F>) {
    let steps = collection::vec((0..8_u8, collection::vec(0..600_u32, 0..140)), 1..12);
    let cases = (0..300_u64, sample::select(&RATES[..]), any::<u64>(), steps);
    for_all(96, cases, |(capacity, fpr, seed, steps)| {
        let (mut filter, mut inserts) = (maker.make(capacity, fpr, seed), Vec::new());
        for (call, keys) in steps {
            match call {
                0 => {
                    filter.clear();
                    assert!(inserts.drain(..).all(|key| !filter.contains(&key)));
                    continue;
                }
                1 | 2 => filter.insert_many(&keys),
                3 | 4 => filter.insert_iter(&keys),
                _ => {
                    for key in &keys {
                        let was_absent = !filter.contains(key);
                        assert_eq!(filter.insert(key), was_absent);
                    }
                }
            }
            inserts.extend(keys);
            let mut window = inserts.iter().rev().take(capacity.max(1) as usize);
            assert!(window.all(|key| filter.contains(key)));
        }
    });
}

/// However many keys have come, the model keeps the rate, and old keys pass only as strangers do.
pub fn keeps_the_rate_for_ever<F: Subject>(maker: &Maker<F>) {
    for (capacity, fpr) in [(0, 0.01), (1, 0.5), (1000, 0.99), (1000, 1e-6), (1, 1e-17)] {
        assert!(maker.make(capacity, fpr, 1).expected_fpr(u64::MAX) <= fpr);
    }
    let mut filter = maker.make(1000, 1e-9, 1);
    filter.insert_iter(0..50_000);
    assert!(!filter.contains_iter(0..48_500).any(|found| found));
}
