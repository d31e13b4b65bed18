//! Filters on several threads.

use std::prelude::rust_2024::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{thread, vec};

use super::{Maker, RATES, Subject};
use crate::variant::shared::SharedGeometry;
use crate::variant::{Atomic, BitGeometry, Fixed};
use crate::{
    ConcurrentFilter, ConcurrentFilterExt, FilterExt, LookupExt, ParallelInsert, ParallelLookup,
};

/// Keys that racing threads insert between two meetings.
const STRETCH: usize = 50;

/// [`check_sharing`] for a filter of fixed size, whose shared form is never a copy.
pub fn is_shared_between_threads<G: SharedGeometry>(maker: &Maker<Fixed<G>>) {
    for (capacity, fpr) in RATES
        .map(|fpr| (20_000, fpr))
        .into_iter()
        .chain([(1_000_000, 1e-9)])
    {
        let empty = maker.make(capacity, fpr, 1);
        check_sharing(&empty, |shared: &Atomic<G>| shared.snapshot().unwrap());
        let address = empty.as_bytes().as_ptr();
        assert_eq!(
            Fixed::from(Atomic::from(empty)).as_bytes().as_ptr(),
            address
        );
    }
}

/// One thread alone gives the plain filter. Racing threads lose no key, at most one of them is told
/// that a key is new, and a returned insert is seen by lookups and by snapshots.
pub fn check_sharing<F, A>(empty: &F, snapshot: impl Fn(&A) -> F)
where
    F: Subject + From<A>,
    A: ConcurrentFilter + From<F>,
{
    let keys: Vec<u64> = (0..20_000).collect();
    let (mut plain, alone) = (empty.clone(), A::from(empty.clone()));
    let repeated = [&keys[..3000], &keys[2000..9000]].concat();
    let (mut expected, mut was_new) = (vec![false; repeated.len()], vec![false; repeated.len()]);
    plain.insert_many_into(&repeated, &mut expected);
    alone.insert_many_into(&repeated, &mut was_new);
    assert!(
        was_new == expected && (8_990..9_100).all(|key| alone.insert(&key) == plain.insert(&key))
    );
    plain.insert_iter(&keys[9_100..]);
    alone.insert_many(&keys[9_100..9_105]);
    alone.insert_iter(&keys[9_105..]);
    assert!(
        alone
            .contains_iter(0..40_000)
            .eq(plain.contains_iter(0..40_000))
    );
    assert!((0..40_000).all(|key| alone.contains(&key) == plain.contains(&key)));
    assert_eq!(alone.estimated_len(), plain.estimated_len());
    assert!((alone.current_fpr() / plain.current_fpr() - 1.0).abs() < 1e-9);
    assert!(snapshot(&alone) == plain && F::from(alone) == plain);

    let (shared, arrived, published) =
        (A::from(empty.clone()), AtomicU64::new(0), AtomicU64::new(0));
    // The two racers meet often, or one would soon be far ahead of the other.
    let race = |insert: &dyn Fn(&[u64], &mut [bool])| {
        let mut was_new = vec![false; keys.len()];
        for (meeting, (keys, was_new)) in
            (1..).zip(keys.chunks(STRETCH).zip(was_new.chunks_mut(STRETCH)))
        {
            arrived.fetch_add(1, Ordering::Relaxed);
            for spins in (0..).take_while(|_| arrived.load(Ordering::Relaxed) < 2 * meeting) {
                if spins > 10_000 {
                    thread::sleep(core::time::Duration::from_micros(20));
                }
            }
            insert(keys, was_new);
            published.fetch_max(meeting * STRETCH as u64, Ordering::Release);
        }
        was_new
    };
    let one_by_one = |keys: &[u64], was_new: &mut [bool]| {
        keys.iter()
            .zip(was_new)
            .for_each(|(key, was_new)| *was_new = shared.insert(key));
    };
    let (first, second) = thread::scope(|scope| {
        let first = scope.spawn(|| race(&one_by_one));
        let second = scope.spawn(|| {
            race(&|keys, was_new| {
                one_by_one(&keys[..STRETCH / 2], &mut was_new[..STRETCH / 2]);
                shared.insert_many_into(&keys[STRETCH / 2..], &mut was_new[STRETCH / 2..]);
            })
        });
        scope.spawn(|| shared.insert_many(&keys[10_000..]));
        while !first.is_finished() {
            let done = published.load(Ordering::Acquire);
            assert!(
                shared
                    .contains_iter(done.saturating_sub(60)..done)
                    .all(|found| found)
            );
            let copy = F::from_bytes(&snapshot(&shared).to_bytes()).unwrap();
            assert!(copy.contains_iter(0..done).all(|found| found));
            thread::sleep(core::time::Duration::from_millis(2));
        }
        (first.join().unwrap(), second.join().unwrap())
    });
    assert!(
        first
            .iter()
            .zip(&second)
            .all(|(first, second)| !(first & second))
    );
    if empty.target().is_some_and(|target| target.fpr <= 1e-9) {
        assert!((0..10_000).all(|index| first[index] || second[index]));
    }
    assert!(shared.contains_iter(&keys).all(|found| found));
}

/// Parallel calls give the bits and answers of plain ones, whether threads copy the filter, split
/// it or share it, and however many there are.
pub fn works_in_parallel<G: BitGeometry + SharedGeometry>(maker: &Maker<Fixed<G>>) {
    // Threads hash small keys each for itself, and others between them.
    let keys: Vec<u64> = (0..100_000).collect();
    let wide_keys: Vec<u128> = (95_000..365_000).collect();
    for (capacity, fpr) in [
        (300_000, 0.01),
        (2_000_000, 0.01),
        (8_000_000, 0.3),
        (700_000, 1e-9),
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
