//! What only some filters do.

use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::vec;

use proptest::collection;
use proptest::prelude::*;

use super::{Maker, RATES, Subject, for_all, refuses_unequal_slices};
use crate::{
    BitGeometry, Error, FilterExt, Fixed, Intersect, Lookup, LookupExt, Remove, RemoveExt, Shape,
    Union,
};

fn holding<F: Subject>(maker: &Maker<F>, fpr: f64, keys: impl Iterator<Item = u64>) -> F {
    let mut filter = maker.make(1000, fpr, 1);
    filter.insert_iter(keys);
    filter
}

fn refuses_unlike<F: Subject>(maker: &Maker<F>, merge: fn(&mut F, &F) -> Result<(), Error>) {
    let before = holding(maker, 0.01, 0..500);
    for (mut other, differs) in [
        (maker.make(1000, 0.01, 2), "seed"),
        (maker.make(2000, 0.01, 1), "size"),
    ] {
        other.insert("ada");
        let mut filter = before.clone();
        assert_eq!(merge(&mut filter, &other), Err(Error::Mismatch(differs)));
        assert_eq!(filter, before);
    }
}

/// Union gives the filter of both sets of keys, and refuses an unlike filter.
pub fn unions<F: Subject + Union>(maker: &Maker<F>) {
    for fpr in RATES {
        // Enough repeats of one key to take counters past their maximum.
        let (left, right) = (|| (0..600).chain([7; 9]), || (400..1000).chain([7; 9]));
        let mut filter = holding(maker, fpr, left());
        filter.union(&holding(maker, fpr, right())).unwrap();
        assert_eq!(filter, holding(maker, fpr, left().chain(right())));
    }
    refuses_unlike(maker, F::union);
}

/// Intersection passes exactly the keys that both filters do, and refuses an unlike filter.
pub fn intersects<F: Subject + Intersect>(maker: &Maker<F>) {
    for fpr in RATES {
        let (left, right) = (holding(maker, fpr, 0..600), holding(maker, fpr, 400..1000));
        let mut both = left.clone();
        both.intersect(&right).unwrap();
        assert!(
            (0..5000)
                .all(|key| both.contains(&key) == (left.contains(&key) && right.contains(&key)))
        );
    }
    refuses_unlike(maker, F::intersect);
}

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

    let mut filter = holding(maker, 0.01, 0..500);
    filter.insert_hashes(&Vec::from_iter(0..10), None);
    refuses_unequal_slices(&filter, F::remove_many_into);
    refuses_unequal_slices(&filter, |filter, hashes, removed| {
        filter.remove_hashes(hashes, Some(removed));
    });
}

/// A client with only the shape, and a server with only positions, make the same filter.
pub fn takes_positions<G: BitGeometry>(maker: &Maker<Fixed<G>>) {
    for fpr in RATES {
        let (mut direct, mut server) = (maker.make(300, fpr, 1), maker.make(300, fpr, 1));
        let client = Shape::<G>::from_bytes(&server.shape().to_bytes()).unwrap();
        for key in 0..600 {
            let positions = client.positions(&(key % 400));
            assert_eq!(positions.len(), client.hashes() as usize);
            assert_eq!(
                server.test_positions(&positions),
                Ok(direct.contains(&(key % 400)))
            );
            assert_eq!(
                server.set_positions(&positions),
                Ok(direct.insert(&(key % 400)))
            );
        }
        assert_eq!(server, direct);

        let (mut empty, end) = (maker.make(300, fpr, 1), client.cells());
        let outside = Err(Error::OutOfRange {
            name: "position",
            value: end,
            min: 0,
            max: end - 1,
        });
        assert_eq!(empty.test_positions(&[0, end]), outside);
        assert_eq!(empty.set_positions(&[0, end]), outside);
        assert_eq!(empty.estimated_len(), 0);
    }
}
