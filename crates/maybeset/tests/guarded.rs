//! A filter in front of a store gives the store's answers.

#![cfg(feature = "blocked")]

use std::collections::BTreeSet;

use maybeset::prelude::*;
use maybeset::{Guarded, Store, StoreMut};

#[derive(Debug, PartialEq)]
struct TimedOut;

/// When it is slow, it does the work and then reports a failure.
#[derive(Default)]
struct Table {
    keys: BTreeSet<u64>,
    lookups: u64,
    is_slow: bool,
}

impl Store<u64> for Table {
    type Error = TimedOut;

    fn contains(&mut self, key: &u64) -> Result<bool, TimedOut> {
        self.lookups += 1;
        if self.is_slow {
            Err(TimedOut)
        } else {
            Ok(self.keys.contains(key))
        }
    }
}

impl StoreMut<u64> for Table {
    fn insert(&mut self, key: &u64) -> Result<bool, TimedOut> {
        let is_new = self.keys.insert(*key);
        if self.is_slow {
            Err(TimedOut)
        } else {
            Ok(is_new)
        }
    }
}

fn guard(table: Table) -> Guarded<BlockedFilter, Table> {
    Guarded::new(
        BlockedFilter::builder()
            .capacity(1000)
            .fpr(0.1)
            .seed(1)
            .build()
            .unwrap(),
        table,
    )
}

#[test]
fn answers_are_exact_and_the_store_is_asked_only_on_a_maybe() {
    let mut guarded = guard(Table::default());
    for key in 0..1000 {
        assert_eq!(guarded.insert(&key), Ok(true));
    }
    assert_eq!(guarded.insert(&0), Ok(false));
    for key in 0..10_000 {
        assert_eq!(guarded.contains(&key), Ok(key < 1000));
    }

    let maybes = (0..10_000_u64)
        .filter(|key| guarded.filter().contains(key))
        .count() as u64;
    assert!(maybes > 1000, "the test needs false positives");
    let stats = guarded.stats();
    assert_eq!(guarded.store().lookups, maybes);
    assert_eq!(
        (stats.asked, stats.saved, stats.false_positives),
        (maybes, 10_000 - maybes, maybes - 1000)
    );
    assert_eq!(stats.lookups(), 10_000);
}

#[test]
fn errors_are_passed_on_and_a_failed_write_that_landed_is_found() {
    let mut guarded = guard(Table {
        is_slow: true,
        ..Table::default()
    });
    assert_eq!(guarded.contains(&7), Ok(false));
    assert_eq!(guarded.insert(&7), Err(TimedOut));
    assert_eq!(guarded.contains(&7), Err(TimedOut));

    let (filter, table) = guarded.into_parts();
    let mut recovered = Guarded::new(
        filter,
        Table {
            is_slow: false,
            ..table
        },
    );
    assert_eq!(recovered.contains(&7), Ok(true));
}

#[test]
fn a_key_from_another_writer_is_found_once_noted() {
    let mut guarded = guard(Table {
        keys: [7].into(),
        ..Table::default()
    });
    guarded.note(&7_u64);
    assert_eq!(guarded.contains(&7), Ok(true));
}
