//! Nanoseconds a value, hashing included, beside the `parquet` crate. Half of the probes are present.
//!
//! That crate does not pick an instruction set at run time, so build with `-C target-cpu=native`.

use std::time::Instant;

use maybeset::variant::Isa;
use maybeset::{ParquetFilter, ParquetValue};
use maybeset_core::split_mix;
use parquet::bloom_filter::Sbbf;
use parquet::data_type::AsBytes;
use twox_hash::XxHash64;

/// Too many for the branch predictor to learn.
const PROBES: u64 = 1 << 20;
const PASSES: usize = 5;

/// Gives a rate of about 1%.
const BITS_PER_VALUE: f64 = 10.5;

/// The `parquet` crate's batch calls take hashes. This many stay in L1.
const CHUNK: usize = 1024;

/// The best of several passes.
fn nanoseconds_each(mut work: impl FnMut()) -> f64 {
    let pass = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e9 / PROBES as f64
    };
    (0..PASSES).map(pass).fold(f64::INFINITY, f64::min)
}

fn hash_chunks<V: AsBytes>(values: &[V], mut consume: impl FnMut(&[u64])) {
    let mut hashes = Vec::with_capacity(CHUNK);
    for chunk in values.chunks(CHUNK) {
        hashes.clear();
        hashes.extend(
            chunk
                .iter()
                .map(|value| XxHash64::oneshot(0, value.as_bytes())),
        );
        consume(&hashes);
    }
}

fn compare<V: ParquetValue + AsBytes>(kind: &str, bytes: u64, make: impl Fn(u64) -> V) {
    let members = (bytes as f64 * 8.0 / BITS_PER_VALUE) as u64;
    let mut ours = ParquetFilter::with_size(bytes).unwrap();
    for start in (0..members).step_by(CHUNK) {
        let indices = start..members.min(start + CHUNK as u64);
        ours.insert_many(&Vec::from_iter(indices.map(&make)));
    }
    let mut theirs = Sbbf::new(ours.as_bitset());
    let probes = Vec::from_iter((0..PROBES).map(|index| make(split_mix(2, index) % (2 * members))));

    let (mut expected, mut answers) = (Vec::new(), Vec::new());
    let check = nanoseconds_each(|| {
        expected.clear();
        expected.extend(probes.iter().map(|value| theirs.check(value)));
    });
    let contains = nanoseconds_each(|| {
        answers.clear();
        answers.extend(probes.iter().map(|value| ours.contains(value)));
    });
    assert!(answers == expected);

    let mut masks = Vec::new();
    let check_hashes = nanoseconds_each(|| {
        masks.clear();
        hash_chunks(&probes, |hashes| masks.push(theirs.check_hashes(hashes)));
    });
    answers.fill(false);
    let contains_many = nanoseconds_each(|| ours.contains_many(&probes, &mut answers));
    assert!(answers == expected && masks.iter().flatten().eq(answers));

    let insert_hash = nanoseconds_each(|| {
        hash_chunks(&probes, |hashes| {
            hashes.iter().for_each(|&hash| theirs.insert_hash(hash))
        });
    });
    let insert_many = nanoseconds_each(|| ours.insert_many(&probes));
    let mut bitset = Vec::new();
    theirs.write_bitset(&mut bitset).unwrap();
    assert!(bitset == ours.as_bitset());

    print!("| {kind} | {} KiB |", bytes >> 10);
    for (ours, theirs) in [
        (contains_many, check_hashes),
        (contains, check),
        (insert_many, insert_hash),
    ] {
        print!(" {ours:.1} / {theirs:.1} ({:.1}x) |", theirs / ours);
    }
    println!();
}

fn main() {
    println!(
        "{:?}, best of {PASSES} passes, maybeset / parquet\n",
        Isa::best()
    );
    println!("| Values | Bitset | Batch probe | Single probe | Batch insert |");
    println!("|---|---|---|---|---|");
    for bytes in [32 << 10, 128 << 20] {
        compare("INT64", bytes, |index| index as i64);
        compare("16 bytes", bytes, |index| {
            u128::from(index).to_le_bytes().to_vec()
        });
        compare("8 to 24 bytes", bytes, |index| {
            let length = 8 + split_mix(3, index) as usize % 17;
            [index.to_le_bytes(); 3].as_flattened()[..length].to_vec()
        });
    }
}
