//! The calls that take keys. No sequence of keys is ever replayed, since a CPU would learn its
//! branches, and every timed answer is checked.

use std::hint::black_box;
use std::ops::Deref;
use std::time::Duration;

use criterion::Throughput;
use maybeset::prelude::*;

use crate::Group;
use crate::common::{mix, timed};
use crate::keys::{Numbered, SLICE, slices};

/// An iteration of inserts fills a small filter from empty, and adds so many to a large one as its
/// last keys. An iteration of removals is the reverse.
const MOST_AN_ITERATION: u64 = 1 << 18;

/// One way to make a call: its name, and the call on a filter, keys and room for answers.
type Form<F, K> = (&'static str, fn(&mut F, &[K], &mut [bool]));

pub struct Filters<F> {
    /// Lacks the keys of one iteration.
    partial: F,
    pub full: F,
}

/// Filters for the keys numbered below `keys`.
pub struct Subject<'a, F> {
    pub keys: u64,
    pub filters: &'a dyn Deref<Target = Filters<F>>,
}

pub fn fill<F: Filter + Clone, K: Numbered>(mut full: F, keys: u64) -> Filters<F> {
    let first = keys.saturating_sub(MOST_AN_ITERATION);
    slices::<K>(first, |index| index, |_, keys| full.insert_many(keys));
    let partial = full.clone();
    slices::<K>(
        keys - first,
        |index| first + index,
        |_, keys| full.insert_many(keys),
    );
    Filters { partial, full }
}

fn each<K>(keys: &[K], answers: &mut [bool], mut call: impl FnMut(&K) -> bool) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = call(key);
    }
}

/// Hides the filter's type, so that its calls stay virtual.
fn erased<F: Filter>(filter: &mut F) -> &mut dyn Filter {
    black_box(filter as &mut dyn Filter)
}

/// Lookups in a full filter, with members and other keys shuffled half and half.
pub fn contains<F: Filter + Clone, K: Numbered>(group: &mut Group<'_>, subject: &Subject<'_, F>) {
    let forms: [Form<F, K>; 5] = [
        ("single", |filter, keys, answers| {
            each(keys, answers, |key| filter.contains(key))
        }),
        ("batch", |filter, keys, answers| {
            filter.contains_many(keys, answers)
        }),
        ("iterator", |filter, keys, answers| {
            let write = |(index, found)| answers[index] = found;
            filter.contains_iter(keys).enumerate().for_each(write);
        }),
        ("dyn-single", |filter, keys, answers| {
            let filter = erased(filter);
            each(keys, answers, |key| filter.contains(key));
        }),
        ("dyn-batch", |filter, keys, answers| {
            erased(filter).contains_many(keys, answers)
        }),
    ];
    let number = |draw| match mix(draw) {
        random if random.is_multiple_of(2) => random / 2 % subject.keys,
        random => subject.keys + random / 2,
    };
    group.throughput(Throughput::Elements(SLICE));
    let (mut filter, mut drawn) = (None, 0);
    for (form, call) in forms {
        group.bench_function(format!("contains/{}/{form}", K::KIND), |bencher| {
            let filter = filter.get_or_insert_with(|| subject.filters.full.clone());
            bencher.iter_custom(|iterations| {
                let mut time = Duration::ZERO;
                slices(
                    iterations * SLICE,
                    |index| number(drawn + index),
                    |start, keys| {
                        let mut answers = [false; SLICE as usize];
                        time += timed(|| call(filter, keys, &mut answers));
                        let is_kept = |(draw, found)| found || number(draw) >= subject.keys;
                        assert!(
                            (drawn + start..).zip(answers).all(is_kept),
                            "a false negative"
                        );
                        assert!(answers.contains(&false), "every key was found");
                    },
                );
                drawn += iterations * SLICE;
                time
            });
        });
    }
}

pub fn insert<F: Filter + Clone, K: Numbered>(group: &mut Group<'_>, subject: &Subject<'_, F>) {
    let forms: [Form<F, K>; 6] = [
        ("single", |filter, keys, was_new| {
            each(keys, was_new, |key| filter.insert(key))
        }),
        ("batch", |filter, keys, _| filter.insert_many(keys)),
        ("batch-into", |filter, keys, was_new| {
            filter.insert_many_into(keys, was_new)
        }),
        ("iterator", |filter, keys, _| filter.insert_iter(keys)),
        ("dyn-single", |filter, keys, was_new| {
            let filter = erased(filter);
            each(keys, was_new, |key| filter.insert(key));
        }),
        ("dyn-batch", |filter, keys, _| {
            erased(filter).insert_many(keys)
        }),
    ];
    update(group, subject, "insert", &forms, false);
}

pub fn remove<F: Remove + Clone, K: Numbered>(group: &mut Group<'_>, subject: &Subject<'_, F>) {
    let forms: [Form<F, K>; 6] = [
        ("single", |filter, keys, removed| {
            each(keys, removed, |key| filter.remove(key))
        }),
        ("batch", |filter, keys, _| filter.remove_many(keys)),
        ("batch-into", |filter, keys, removed| {
            filter.remove_many_into(keys, removed)
        }),
        ("iterator", |filter, keys, _| filter.remove_iter(keys)),
        ("dyn-single", |filter, keys, removed| {
            let filter = black_box(filter as &mut dyn Remove);
            each(keys, removed, |key| filter.remove(key));
        }),
        ("dyn-batch", |filter, keys, _| {
            black_box(filter as &mut dyn Remove).remove_many(keys)
        }),
    ];
    update(group, subject, "remove", &forms, true);
}

/// Times calls that change a filter. Each iteration has new keys and a new copy of the filter,
/// whose pages the copying has touched.
fn update<F: Filter + Clone, K: Numbered>(
    group: &mut Group<'_>,
    subject: &Subject<'_, F>,
    operation: &str,
    forms: &[Form<F, K>],
    removes: bool,
) {
    let count = subject.keys.min(MOST_AN_ITERATION);
    group.throughput(Throughput::Elements(count));
    let mut first = subject.keys;
    let mut iteration = |call: fn(&mut F, &[K], &mut [bool])| {
        first += count;
        let number = |index| first + index;
        let mut filter = subject.filters.partial.clone();
        if removes {
            slices::<K>(count, number, |_, keys| filter.insert_many(keys));
        }
        let (mut time, mut answers) = (Duration::ZERO, [false; SLICE as usize]);
        slices(count, number, |_, keys| {
            time += timed(|| call(&mut filter, keys, &mut answers[..keys.len()]));
            let found = filter.contains_iter(keys).filter(|&found| found).count();
            // A few removed keys are false positives, or short names that came up twice.
            let is_right = if removes {
                found < keys.len() / 4
            } else {
                found == keys.len()
            };
            assert!(
                is_right,
                "{found} of {} keys found after {operation}",
                keys.len()
            );
        });
        time
    };
    for &(form, call) in forms {
        group.bench_function(format!("{operation}/{}/{form}", K::KIND), |bencher| {
            // Fills the filters, if this is their first use, before criterion gauges an iteration.
            black_box(&subject.filters.partial);
            bencher.iter_custom(|iterations| (0..iterations).map(|_| iteration(call)).sum());
        });
    }
}
