//! A shared filter beside the usual way to keep one on a server: one string, and one pipelined
//! `BITFIELD_RO` or `BITFIELD` per key. Both hold the same bits on the same server, with its
//! append-only file on, and every answer is checked against a local filter.
//!
//! `cargo bench -p maybeset-valkey --bench bitfield`. It fails if a target is missed.

use std::process::ExitCode;
use std::time::Instant;

use maybeset::prelude::*;
use maybeset::{Blocked, Shape};
use maybeset_test_servers::Server;
use maybeset_valkey::Client;
use redis::{Cmd, Connection, Value};

/// The first has lines close enough to fetch together. The last is near the baseline's limit.
const MEGABYTES: [u64; 3] = [1, 16, 500];
const BATCHES: [usize; 3] = [1, 1000, 20_000];
const HASHES: u32 = 7;
const ROUNDS: usize = 5;

/// Commands that the baseline sends at a time. It is credited with the faster.
const DEPTHS: [usize; 2] = [64, 512];

/// "A few milliseconds".
const LONGEST_COMMAND_MS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Insert,
    Lookup,
}

impl Call {
    fn target(self) -> f64 {
        match self {
            Self::Insert => 1.0,
            Self::Lookup => 3.0,
        }
    }
}

struct Baseline {
    connection: Connection,
    shape: Shape<Blocked>,
    command: Cmd,
}

impl Baseline {
    /// Keeps a second lot of commands in flight, so that client and server work at once.
    fn run(&mut self, call: Call, depth: usize, keys: &[u64], answers: &mut [bool]) {
        let mut lots = keys.chunks(depth);
        self.send(call, lots.next());
        for answers in answers.chunks_mut(depth) {
            self.send(call, lots.next());
            for answer in answers {
                let bits = self.connection.recv_response().unwrap();
                let has_zero = bits.as_sequence().unwrap().contains(&Value::Int(0));
                *answer = has_zero == (call == Call::Insert);
            }
        }
    }

    fn send(&mut self, call: Call, keys: Option<&[u64]>) {
        let Some(keys) = keys else { return };
        let mut bytes = Vec::new();
        for key in keys {
            self.command.clear();
            self.command.arg(match call {
                Call::Insert => ("BITFIELD", "baseline"),
                Call::Lookup => ("BITFIELD_RO", "baseline"),
            });
            for position in self.shape.positions(key) {
                match call {
                    Call::Insert => self.command.arg(("SET", "u1", position ^ 7, "1")),
                    Call::Lookup => self.command.arg(("GET", "u1", position ^ 7)),
                };
            }
            self.command.write_packed_command(&mut bytes);
        }
        self.connection.send_packed_command(&bytes).unwrap();
    }
}

/// One side's passes: keys a second, and microseconds of the server's processor a key.
#[derive(Default)]
struct Passes(Vec<(f64, f64)>);

impl Passes {
    fn time(
        &mut self,
        server: &Server,
        batch: usize,
        (keys, expected): &(Vec<u64>, Vec<bool>),
        mut run: impl FnMut(&[u64], &mut [bool]),
    ) {
        let busy = || server.info::<f64>("used_cpu_user") + server.info::<f64>("used_cpu_sys");
        let mut answers = vec![false; keys.len()];
        let (busy_before, started) = (busy(), Instant::now());
        for (keys, answers) in keys.chunks(batch).zip(answers.chunks_mut(batch)) {
            run(keys, answers);
        }
        let (seconds, count) = (started.elapsed().as_secs_f64(), keys.len() as f64);
        self.0
            .push((count / seconds, 1e6 * (busy() - busy_before) / count));
        assert!(answers == *expected, "wrong answers");
    }

    fn median(mut self) -> (f64, f64) {
        self.0.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.0[self.0.len() / 2]
    }
}

/// Makes keys, and the answers that they must get.
struct Workload {
    local: BlockedFilter,
    next_key: u64,
}

impl Workload {
    /// New keys to insert. To look up, the latest keys inserted and as many absent ones.
    fn draw(&mut self, call: Call, count: u64) -> (Vec<u64>, Vec<bool>) {
        let first = match call {
            Call::Insert => self.next_key,
            Call::Lookup => self.next_key - count / 2,
        };
        let keys: Vec<_> = (first..first + count).collect();
        let mut answers = vec![false; keys.len()];
        if call == Call::Insert {
            self.next_key += count;
            self.local.insert_many_into(&keys, &mut answers);
        } else {
            self.local.contains_many(&keys, &mut answers);
        }
        (keys, answers)
    }
}

/// Prints a row for each call and batch size. True if all the targets are met.
fn compare(megabytes: u64) -> bool {
    let server = Server::start("auto-aof-rewrite-percentage 0");
    let builder = BlockedFilter::builder().bits(8_000_000 * megabytes);
    let shape = builder.hashes(HASHES).seed(1).shape().unwrap();
    let client = Client::new(&server.url()).unwrap();
    let mut shared = client.create_with_shape("shared", shape).unwrap();
    // Growing a string touches its pages, so that the baseline takes no page faults later.
    server.run(("SETBIT", "baseline", 0, 0));
    server.run(("SETBIT", "baseline", shape.cells() - 1, 0));
    let mut baseline = Baseline {
        connection: server.connect(),
        shape,
        command: Cmd::new(),
    };
    let [mut our_keys, mut their_keys] = [(); 2].map(|()| Workload {
        local: shape.build().unwrap(),
        next_key: 0,
    });

    let mut all_met = true;
    for call in [Call::Insert, Call::Lookup] {
        for batch in BATCHES {
            let count = if batch == 1 { 500 } else { 20_000 };
            let (mut ours, mut theirs) = (Passes::default(), DEPTHS.map(|_| Passes::default()));
            for _ in 0..ROUNDS {
                let work = our_keys.draw(call, count);
                ours.time(&server, batch, &work, |keys, answers| match call {
                    Call::Insert => shared.insert_many_into(keys, answers).unwrap(),
                    Call::Lookup => shared.contains_many(keys, answers).unwrap(),
                });
                for (passes, depth) in theirs.iter_mut().zip(DEPTHS) {
                    let work = their_keys.draw(call, count);
                    passes.time(&server, batch, &work, |keys, answers| {
                        baseline.run(call, depth, keys, answers);
                    });
                }
            }
            let (ours, theirs) = (ours.median(), theirs.map(Passes::median));
            let theirs = theirs.iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            let ratio = ours.0 / theirs.0;
            let verdict = match batch {
                1 => "none".to_owned(),
                _ => judge(call.target(), ratio >= call.target(), &mut all_met),
            };
            println!(
                "| {megabytes} MB | {call:?} | {batch} | {:.0} | {:.0} | {ratio:.2} | {verdict} \
                 | {:.2} | {:.2} |",
                ours.0, theirs.0, ours.1, theirs.1
            );
        }
    }
    all_met
}

/// Takes a filter of 1 GiB through every call, and reads the server's log of slow commands.
fn longest_command() -> bool {
    let server = Server::start("appendonly no\nslowlog-log-slower-than 100\nslowlog-max-len 99999");
    let client = Client::new(&server.url()).unwrap();
    let builder = BlockedFilter::builder().bits(8 << 30).hashes(HASHES);
    let shape = builder.shape().unwrap();
    let mut shared = client.create_with_shape("large", shape).unwrap();
    let (keys, mut answers): (Vec<_>, Vec<_>) = (0..100_000_u64).map(|key| (key, false)).unzip();
    shared.insert_many(&keys).unwrap();
    let started = Instant::now();
    let local = shared.pull().unwrap();
    let pulled = started.elapsed();
    let mut shared = client.push("large", &local).unwrap();
    let pushed = started.elapsed() - pulled;
    shared.contains_many(&keys, &mut answers).unwrap();
    assert!(!answers.contains(&false), "wrong answers");
    shared.describe().unwrap();
    client.drop_filter("large").unwrap();

    let log: Vec<Vec<Value>> = server.ask(("SLOWLOG", "GET", -1));
    let micros = |entry: &Vec<Value>| redis::from_redis_value_ref::<u64>(&entry[2]).unwrap();
    let longest = log.iter().map(micros).max().unwrap() as f64 / 1000.0;
    let mut is_met = true;
    let verdict = judge(
        LONGEST_COMMAND_MS,
        longest <= LONGEST_COMMAND_MS,
        &mut is_met,
    );
    println!("\n1 GiB: pull {pulled:.1?}, push {pushed:.1?}");
    println!("Longest command: {longest:.1} ms (target {verdict})");
    is_met
}

fn judge(target: f64, is_met: bool, all_met: &mut bool) -> String {
    *all_met &= is_met;
    format!("{target}, {}", if is_met { "met" } else { "MISSED" })
}

fn main() -> ExitCode {
    println!(
        "| Filter | Call | Batch | Keys/s | Baseline | Ratio | Target | Server µs/key | Baseline |\n\
         |---|---|--:|--:|--:|--:|---|--:|--:|"
    );
    let speeds_met = MEGABYTES.map(compare) == [true; MEGABYTES.len()];
    ExitCode::from(u8::from(!(longest_command() && speeds_met)))
}
