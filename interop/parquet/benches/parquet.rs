//! Nanoseconds a value, hashing included, beside the `parquet` crate. Half of the probes are present.

use std::hint::black_box;
use std::time::Instant;

use maybeset::{Isa, ParquetFilter, ParquetValue};
use maybeset_core::split_mix;
use parquet::bloom_filter::Sbbf;
use parquet::data_type::AsBytes;

/// Too many for the branch predictor to learn.
const PROBES: u64 = 1 << 20;
const PASSES: usize = 7;

/// Gives a rate of about 1%.
const BITS_PER_VALUE: f64 = 10.5;

fn nanoseconds_each(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e9 / PROBES as f64
}

fn compare<V: ParquetValue + AsBytes>(kind: &str, bytes: u64, make: impl Fn(u64) -> V) {
    let members = (bytes as f64 * 8.0 / BITS_PER_VALUE) as u64;
    let mut ours = ParquetFilter::with_size(bytes).unwrap();
    for start in (0..members).step_by(4096) {
        ours.insert_many(&Vec::from_iter(
            (start..members.min(start + 4096)).map(&make),
        ));
    }
    let mut theirs = Sbbf::new(ours.as_bitset());
    let probes = Vec::from_iter((0..PROBES).map(|index| make(split_mix(2, index) % (2 * members))));

    let (mut expected, mut answers) = (vec![false; probes.len()], vec![false; probes.len()]);
    let mut best = [f64::INFINITY; 5];
    let mut keep = |column: usize, time: f64| best[column] = best[column].min(time);
    for _ in 0..PASSES {
        keep(
            0,
            nanoseconds_each(|| {
                for (value, answer) in probes.iter().zip(&mut expected) {
                    *answer = theirs.check(value);
                }
            }),
        );
        keep(
            1,
            nanoseconds_each(|| ours.contains_many(&probes, &mut answers)),
        );
        assert!(answers == expected);
        answers.fill(false);
        keep(
            2,
            nanoseconds_each(|| {
                for (value, answer) in probes.iter().zip(&mut answers) {
                    *answer = ours.contains(value);
                }
            }),
        );
        assert!(answers == expected);
    }
    for _ in 0..PASSES {
        keep(
            3,
            nanoseconds_each(|| probes.iter().for_each(|value| theirs.insert(value))),
        );
        keep(4, nanoseconds_each(|| ours.insert_many(black_box(&probes))));
    }
    let mut bitset = Vec::new();
    theirs.write_bitset(&mut bitset).unwrap();
    assert!(bitset == ours.as_bitset());

    let [check, batch, single, insert, insert_many] = best;
    println!(
        "| {kind} | {} KiB | {check:.1} | {batch:.1} ({:.1}x) | {single:.1} | {insert:.1} | {insert_many:.1} ({:.1}x) |",
        bytes >> 10,
        check / batch,
        insert / insert_many,
    );
}

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    println!("{:?}, best of {PASSES} passes\n", Isa::best());
    println!(
        "| Values | Bitset | `Sbbf::check` | `contains_many` | `contains` | `Sbbf::insert` | `insert_many` |"
    );
    println!("|---|---|---|---|---|---|---|");
    for bytes in [32 << 10, 512 << 10, 128 << 20] {
        compare("INT64", bytes, |index| index as i64);
        compare("8 to 24 bytes", bytes, |index| {
            let length = 8 + split_mix(3, index) as usize % 17;
            [index.to_le_bytes(); 3].as_flattened()[..length].to_vec()
        });
    }
}
