//! Refusing keys.

use std::prelude::rust_2024::*;
use std::vec;

use super::{Maker, RATES, Subject, hashes_of, refuses_unequal_slices};
use crate::{FilterExt, TryInsert, TryInsertExt};

/// `try_insert` takes at least the capacity, and does as `insert` until it refuses. A refusal
/// changes nothing, the rate holds up to it, and a batch stops at the same key.
pub fn refuses_only_when_full<F: Subject + TryInsert>(maker: &Maker<F>) {
    for (fpr, capacity) in RATES
        .into_iter()
        .flat_map(|fpr| [1, 7, 100, 1500].map(|capacity| (fpr, capacity)))
    {
        let keys = Vec::from_iter(0..3 * capacity);
        let [mut tried, mut inserted, mut batched] = [(); 3].map(|()| maker.make(capacity, fpr, 1));
        let taken = Vec::from_iter(keys.iter().map_while(|key| tried.try_insert(key).ok()));
        assert!(taken.len() as u64 >= capacity, "{tried:?}");
        assert!(tried.expected_fpr(taken.len() as u64) <= fpr, "{tried:?}");
        let expected = keys[..taken.len()].iter().map(|key| inserted.insert(key));
        assert!(expected.eq(taken.iter().copied()) && tried == inserted);

        let mut was_new = vec![false; keys.len()];
        let outcome = batched.try_insert_many(&keys, Some(&mut was_new));
        assert_eq!(outcome.is_ok(), taken.len() == keys.len());
        assert!(was_new[..taken.len()] == taken && batched == inserted);
    }
    refuses_unequal_slices(&maker.make(1000, 0.01, 1), |filter, keys, was_new| {
        _ = filter.try_insert_many_unchecked(&hashes_of(filter, keys), Some(was_new));
    });
}
