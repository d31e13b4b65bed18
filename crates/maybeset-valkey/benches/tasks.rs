//! Many tasks that each look up one key at a time: the async handle, beside the `redis` crate's
//! multiplexed connection sending one `BITFIELD_RO` for each key. Every answer is checked.
//!
//! `cargo bench -p maybeset-valkey --bench tasks`. It fails if the target is missed.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use maybeset::prelude::*;
use maybeset_test_servers::Server;
use maybeset_valkey::Client;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

const MEGABYTES: [u64; 2] = [1, 16];
const TASKS: u64 = 256;
const KEYS: u64 = 200 * TASKS;
const ROUNDS: usize = 5;
const TARGET: f64 = 2.0;

/// Lookups per second.
fn time<F: Future<Output = bool> + Send>(
    runtime: &Runtime,
    expected: &Arc<BlockedFilter>,
    contains: impl Fn(u64) -> F + Clone + Send + 'static,
) -> f64 {
    let task = |first| {
        let (contains, expected) = (contains.clone(), Arc::clone(expected));
        async move {
            for key in (first..KEYS).step_by(TASKS as usize) {
                assert_eq!(contains(key).await, expected.contains(&key));
            }
        }
    };
    let started = Instant::now();
    runtime.block_on(async {
        (0..TASKS)
            .map(task)
            .collect::<JoinSet<_>>()
            .join_all()
            .await
    });
    KEYS as f64 / started.elapsed().as_secs_f64()
}

/// Prints a row, and returns the ratio. Each side is credited with the runtime that suits it.
fn compare(megabytes: u64) -> f64 {
    let server = Server::start("appendonly no");
    let builder = BlockedFilter::builder().bits(8_000_000 * megabytes);
    let mut local = builder.hashes(7).seed(1).build().unwrap();
    local.insert_iter((0..KEYS).step_by(2));
    // The server counts from a byte's high bit.
    let bits: Vec<_> = local
        .as_bytes()
        .iter()
        .map(|it| it.reverse_bits())
        .collect();
    server.run(("SET", "baseline", bits));
    let shared = Client::new(&server.url()).unwrap().push("shared", &local);
    let shared = &*Box::leak(Box::new(shared.unwrap().into_async().unwrap()));
    let (shape, local) = (*local.shape(), Arc::new(local));

    let runtimes = [Builder::new_current_thread(), Builder::new_multi_thread()];
    let medians = runtimes.map(|mut builder| {
        let runtime = builder.enable_all().build().unwrap();
        let client = redis::Client::open(server.url()).unwrap();
        let connection = runtime.block_on(client.get_multiplexed_async_connection());
        let connection = connection.unwrap();
        let baseline = move |key| {
            let (mut connection, mut command) = (connection.clone(), redis::cmd("BITFIELD_RO"));
            command.arg("baseline");
            for position in shape.positions(&key) {
                command.arg(("GET", "u1", position));
            }
            async move {
                let bits: Vec<bool> = command.query_async(&mut connection).await.unwrap();
                !bits.contains(&false)
            }
        };
        let ours = move |key| async move { shared.contains(&key).await.unwrap() };
        let round = |_| {
            (
                time(&runtime, &local, ours),
                time(&runtime, &local, baseline.clone()),
            )
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
        [ours, theirs].map(|mut speeds| {
            speeds.sort_by(f64::total_cmp);
            speeds[ROUNDS / 2]
        })
    });
    let [[ours_one, theirs_one], [ours_many, theirs_many]] = medians;
    let ratio = ours_one.max(ours_many) / theirs_one.max(theirs_many);
    println!(
        "| {megabytes} MB | {ours_one:.0} | {theirs_one:.0} | {ours_many:.0} | {theirs_many:.0} \
         | {ratio:.2} |"
    );
    ratio
}

fn main() -> ExitCode {
    println!(
        "| Filter | Keys/s, one thread | Baseline | Keys/s, all threads | Baseline | Best ratio |\n\
         |---|--:|--:|--:|--:|--:|"
    );
    let is_missed = MEGABYTES.map(compare).iter().any(|&ratio| ratio < TARGET);
    ExitCode::from(u8::from(is_missed))
}
