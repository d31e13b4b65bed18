//! Removing keys.

use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::vec;

use proptest::collection;
use proptest::prelude::*;

use super::{Maker, Subject, for_all, hashes_of, holding, refuses_unequal_slices};
use crate::{FilterExt, LookupExt, Remove, RemoveExt};

/// Against a multiset, in filters small enough to overflow: removing inserted keys loses no other,
/// a refusal changes nothing, and batches do as single calls.
pub fn removes<F: Subject + Remove>(maker: &Maker<F>) {
    let steps = collection::vec((any::<bool>(), 0..40_u8, 1..20_u32), 1..80);
    for_all(
        128,
        (1..40_u64, any::<u64>(), steps),
        |(capacity, seed, steps)| {
            let (mut filter, mut model) = (maker.make(capacity, 0.01, seed), BTreeMap::new());
            for (inserting, key, times) in steps {
                let count: &mut u32 = model.entry(key).or_default();
                if inserting {
                    (0..times).for_each(|_| _ = filter.insert(&key));
                    *count += times;
                } else {
                    assert!((0..times.min(*count)).all(|_| filter.remove(&key)));
                    *count -= times.min(*count);
                }
                assert!(
                    model
                        .iter()
                        .all(|(key, &count)| count == 0 || filter.contains(key))
                );
            }
            for stranger in 100..200 {
                let mut copy = filter.clone();
                let removed = copy.remove(&stranger);
                assert!(if removed {
                    filter.contains(&stranger)
                } else {
                    copy == filter
                });
            }
        },
    );

    for (capacity, fpr) in [(2000, 0.1), (2000, 1e-6), (3_000_000, 0.01)] {
        let empty = maker.make(capacity, fpr, 1);
        let mut single = empty.clone();
        single.insert_iter(0..1500);
        let [mut emptied, mut plain, mut answered] = [(); 3].map(|()| single.clone());
        emptied.remove_iter(0..1500);
        assert_eq!(emptied, empty);

        let keys: Vec<u64> = (0..3000).map(|index| index * 7 % 2500).collect();
        let expected: Vec<bool> = keys.iter().map(|key| single.remove(key)).collect();
        let mut removed = vec![false; keys.len()];
        plain.remove_many(&keys);
        answered.remove_many_into(&keys, &mut removed);
        assert!(removed == expected && plain == single && answered == single);
    }

    let filter = holding(maker, 0.01, 0..500);
    refuses_unequal_slices(&filter, F::remove_many_into);
    refuses_unequal_slices(&filter, |filter, keys, removed| {
        filter.remove_many_unchecked(&hashes_of(filter, keys), Some(removed));
    });
}
