//! The client against real servers, which each test starts and stops.
//!
//! `cargo test -p maybeset-valkey -- --ignored` runs them, with `redis-server` or the program that
//! `MAYBESET_SERVER` names.

mod access;
mod batching;
mod cluster;
#[cfg(target_os = "linux")]
mod crashes;
#[cfg(unix)]
mod failovers;
mod first_format;
mod interleaved;
mod loss;
mod rebuilding;
mod relay;
mod single;
mod snapshots;

use std::ops::Range;

use maybeset::prelude::*;
use maybeset::{Blocked, Shape};
use maybeset_test_servers::Server;
use maybeset_valkey::{Client, Error, SharedFilter};

const NAME: &str = "names";
const CATALOG: &str = "maybeset:names";
const SHARDS: &str = "maybeset:names#*";

/// For tests that do not restart the server. Pushes then need not wait for the disk.
const IN_MEMORY: &str = "appendonly no";

/// Asserts that a call failed with an error of this pattern.
macro_rules! assert_fails {
    ($result:expr, $pattern:pat) => {
        match $result {
            Err($pattern) => {}
            other => panic!("{other:?} is not {}", stringify!($pattern)),
        }
    };
}
use assert_fails;

fn client(server: &Server) -> Client {
    Client::new(&server.url()).unwrap()
}

fn shape(capacity: u64, seed: u64) -> Shape<Blocked> {
    let builder = BlockedFilter::builder().capacity(capacity).fpr(0.01);
    builder.seed(seed).shape().unwrap()
}

fn list(keys: Range<u64>) -> Vec<u64> {
    keys.collect()
}

fn local(shape: Shape<Blocked>, keys: Range<u64>) -> BlockedFilter {
    let mut filter = shape.build().unwrap();
    filter.insert_iter(keys);
    filter
}

/// Publishes a filter that is full with the keys `0..count`.
fn push_full(client: &Client, count: u64) -> SharedFilter {
    let filter = local(shape(count, 1), 0..count);
    client.push(NAME, &filter).unwrap()
}

fn count_present(filter: &mut SharedFilter, keys: Range<u64>) -> Result<usize, Error> {
    let keys = list(keys);
    let mut answers = vec![false; keys.len()];
    let result = filter.contains_many(&keys, &mut answers);
    let present = answers.iter().filter(|&&answer| answer).count();
    assert!(result.is_ok() || present == keys.len(), "absent on error");
    result.map(|()| present)
}

/// Looks up keys that were inserted. It may fail, but panics at a false negative.
#[track_caller]
fn find_all(filter: &mut SharedFilter, keys: Range<u64>) -> Result<(), Error> {
    let present = count_present(filter, keys.clone())?;
    assert_eq!(present, keys.count(), "false negatives");
    Ok(())
}

/// Asserts that both this handle and a new one refuse to answer, and give this reason.
#[track_caller]
fn assert_stopped(old: &mut SharedFilter, client: &Client, reason: &str) {
    for filter in [old, &mut client.open(NAME).unwrap()] {
        // The first call may only find that the connection has broken.
        _ = filter.contains(&0);
        let error = count_present(filter, 0..100).unwrap_err();
        let message = error.to_string();
        assert!(matches!(error, Error::Stopped { .. }), "{message}");
        assert!(
            message.contains(reason) && message.contains("maybeset trust"),
            "{message}"
        );
    }
}

/// The number of these keys that the server's bits really lack.
fn count_lost(client: &Client, keys: Range<u64>) -> usize {
    let mut heedless = client.clone().accept_data_loss(true).open(NAME).unwrap();
    keys.clone().count() - count_present(&mut heedless, keys).unwrap()
}

/// Publishes a filter with the keys `0..100`, and room for many more.
fn push_roomy(client: &Client) -> SharedFilter {
    client.push(NAME, &local(shape(30_000, 1), 0..100)).unwrap()
}

/// Absent keys pass as often as the model says of `inserted` keys, within five standard deviations.
#[track_caller]
fn assert_rate_of_the_model(filter: &mut SharedFilter, inserted: u64) {
    const FIRST: u64 = 1 << 40;
    const QUERIES: u64 = 200_000;
    let passed = count_present(filter, FIRST..FIRST + QUERIES).unwrap() as f64;
    let expected = filter.shape().expected_fpr(inserted) * QUERIES as f64;
    assert!(
        (passed - expected).abs() <= 5.0 * expected.sqrt(),
        "{passed} for {expected}"
    );
}

/// What an eviction and then another client's insert leave: as long as the shard, and all zeros.
fn lose_and_recreate(server: &Server, shard: &str) {
    let length: usize = server.ask(("STRLEN", shard));
    server.run(("SET", shard, vec![0_u8; length]));
}
