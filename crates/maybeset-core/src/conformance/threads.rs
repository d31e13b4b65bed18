//! What filters of plain bits do on several threads.

use std::prelude::rust_2024::*;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{thread, vec};

use fearless_simd::Fallback;

use super::{Maker, RATES};
use crate::variant::shared::insert::{SharedWord, set_bits};
use crate::variant::{Atomic, BitGeometry, Fixed};
use crate::{Lookup, ParallelInsert, ParallelLookup};

/// Racing threads lose no key, each new key is new to someone, a returned insert is seen by others,
/// and the bits are those of the plain filter, which is never copied.
pub fn is_shared_between_threads<G: BitGeometry>(maker: &Maker<Fixed<G>>) {
    let keys: Vec<u64> = (0..20_000).collect();
    for (capacity, fpr) in RATES
        .map(|fpr| (20_000, fpr))
        .into_iter()
        .chain([(1_000_000, 1e-9)])
    {
        let empty = maker.make(capacity, fpr, 1);
        let (mut plain, address) = (empty.clone(), empty.as_bytes().as_ptr());
        plain.insert_many(&keys);
        let (shared, start, published) = (Atomic::from(empty), Barrier::new(4), AtomicU64::new(0));
        let (by_single, by_batch) = thread::scope(|scope| {
            let single = scope.spawn(|| {
                start.wait();
                let insert = |key: &u64| {
                    (
                        shared.insert(key),
                        published.store(key + 1, Ordering::Release),
                    )
                        .0
                };
                keys.iter().map(insert).collect::<Vec<bool>>()
            });
            let batch = scope.spawn(|| {
                let mut was_new = vec![false; keys.len()];
                start.wait();
                shared.insert_many_into(&keys, &mut was_new);
                was_new
            });
            scope.spawn(|| {
                start.wait();
                shared.insert_many(&keys[10_000..]);
            });
            start.wait();
            while !single.is_finished() {
                let done = published.load(Ordering::Acquire);
                assert!(
                    shared
                        .contains_iter(done.saturating_sub(60)..done)
                        .all(|found| found)
                );
                thread::yield_now();
            }
            (single.join().unwrap(), batch.join().unwrap())
        });
        if fpr <= 1e-9 {
            assert!((0..10_000).all(|index| by_single[index] || by_batch[index]));
        }
        assert!(
            shared
                .contains_iter(0..40_000)
                .eq(plain.contains_iter(0..40_000))
        );
        assert!((0..40_000).all(|key| shared.contains(&key) == plain.contains(&key)));
        assert_eq!(shared.estimated_len(), plain.estimated_len());
        assert!((shared.current_fpr() / plain.current_fpr() - 1.0).abs() < 1e-9);
        assert_eq!(shared.snapshot().unwrap(), plain);
        let back = Fixed::from(shared);
        assert!(back == plain && back.as_bytes().as_ptr() == address);

        let alone = Atomic::from(maker.make(capacity, fpr, 1));
        alone.insert_many(&keys[..5]);
        alone.insert_iter(&keys[5..]);
        assert_eq!(Fixed::from(alone), plain);
    }
}

impl SharedWord for loom::sync::atomic::AtomicU64 {
    fn get(&self) -> u64 {
        self.load(Ordering::Relaxed)
    }

    fn set(&self, bits: u64) -> u64 {
        self.fetch_or(bits, Ordering::Relaxed)
    }
}

/// Under loom, with up to two preemptions: when two threads insert one key, each sees all of its
/// bits once its own call returns, and at least one is told that the key is new.
pub fn survives_every_race<G: BitGeometry>(maker: &Maker<Fixed<G>>) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    for fpr in [0.3, 0.1] {
        let shape = *maker.make(4, fpr, 1).shape();
        model.check(move || {
            let words =
                (0..shape.size_in_bytes() / 8).map(|_| loom::sync::atomic::AtomicU64::new(0));
            let words = std::sync::Arc::new(Vec::from_iter(words));
            let insert = move || {
                let hash = shape.hasher().hash("ada").bits();
                let was_new = set_bits(Fallback::new(), *shape.geometry(), &words, hash);
                for position in shape.positions("ada") {
                    assert_eq!(
                        words[position as usize / 64].get() >> (position % 64) & 1,
                        1
                    );
                }
                was_new
            };
            let other = loom::thread::spawn(insert.clone());
            assert!(insert() | other.join().unwrap());
        });
    }
}

/// Parallel calls give the bits and answers of plain ones, whether threads copy the filter, split
/// it or share it, and however many there are.
pub fn works_in_parallel<G: BitGeometry>(maker: &Maker<Fixed<G>>) {
    // Threads hash small keys each for itself, and others between them.
    let keys: Vec<u64> = (0..100_000).collect();
    let wide_keys: Vec<u128> = (95_000..365_000).collect();
    for (capacity, fpr) in [
        (300_000, 0.01),
        (2_000_000, 0.01),
        (8_000_000, 0.3),
        (11_000_000, 0.01),
    ] {
        let mut before = maker.make(capacity, fpr, 1);
        before.insert("ada");
        let mut plain = before.clone();
        plain.insert_many(&keys[..90_000]);
        plain.insert_many(&wide_keys);
        for threads in [1, 2, 5] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            let (mut filter, mut answers) = (before.clone(), vec![false; keys.len()]);
            pool.unwrap().install(|| {
                filter.par_insert_many(&keys[..90_000]);
                filter.par_insert_many(&wide_keys);
                filter.par_contains_many(&keys, &mut answers);
            });
            assert!(filter == plain && plain.contains_iter(&keys).eq(answers));
        }
    }
}
