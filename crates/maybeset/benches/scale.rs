//! Checks that nothing gives way in very large filters: speed, rate, evenness and memory.
//!
//! `cargo bench -p maybeset --features full --bench scale -- --full` takes 2.6 GB and some minutes.
//! `-- --keys 2000000` starts from that many keys in place of 200 million. With neither it does
//! nothing. It exits with 1 if a check fails; times are printed, not judged.

mod common;

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use common::{mix, timed};
use maybeset::Shape;
use maybeset::prelude::*;
use maybeset::variant::{BitGeometry, Fixed};

const FPR: f64 = 0.01;
const FULL_KEYS: u64 = 200_000_000;
const FEWEST_KEYS: u64 = 1_000_000;
const BATCH: u64 = 4096;

/// A lookup for every so many keys, half of them for members. With no more lookups than that, how
/// one filter differs from another is small beside the binomial noise.
const KEYS_A_LOOKUP: u64 = 5;

/// The normal quantile of a 99.9% interval.
const Z: f64 = 3.29;

/// The filter's fill is compared across this many equal parts.
const PARTS: u64 = 1024;

/// Below this size, the program's own memory would be more than 5% of the filter's.
const LEAST_JUDGED_BYTES: u64 = 128 << 20;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let Some(keys) = keys_asked_for()? else {
        println!("scale: skipped; give it --full, or --keys N");
        return Ok(ExitCode::SUCCESS);
    };
    let classic = |keys| {
        ClassicFilter::builder()
            .capacity(keys)
            .fpr(FPR)
            .seed(1)
            .shape()
    };
    let blocked = |keys| {
        BlockedFilter::builder()
            .capacity(keys)
            .fpr(FPR)
            .seed(1)
            .shape()
    };
    // The peak of resident memory never falls, so the filters go in order of size. At full scale,
    // the third has 9.6 billion bits, past 2^33.
    let [larger, largest] = [5, 10].map(|times| keys.saturating_mul(times));
    let passed = [
        check("classic", classic(keys)?, keys)?,
        check("blocked", blocked(keys)?, keys)?,
        check("classic", classic(larger)?, larger)?,
        check("blocked", blocked(largest)?, largest)?,
    ];
    Ok(ExitCode::from(u8::from(passed.contains(&false))))
}

/// Other arguments are criterion's or cargo's, which every benchmark is given.
fn keys_asked_for() -> Result<Option<u64>, String> {
    let mut words = env::args().skip_while(|word| word != "--full" && word != "--keys");
    match words.next().as_deref() {
        None => Ok(None),
        Some("--full") => Ok(Some(FULL_KEYS)),
        Some(_) => match words.next().and_then(|count| count.parse().ok()) {
            Some(keys @ FEWEST_KEYS..) => Ok(Some(keys)),
            _ => Err(format!("--keys takes a whole number from {FEWEST_KEYS} up")),
        },
    }
}

fn check<G: BitGeometry>(name: &str, shape: Shape<G>, keys: u64) -> Result<bool, Box<dyn Error>> {
    let (bits, bytes) = (shape.cells(), shape.size_in_bytes());
    println!(
        "{name}: {keys} keys, {bits} bits (2^{:.2}), k = {}",
        (bits as f64).log2(),
        shape.hashes()
    );
    let mut filter = shape.build()?;
    let touching = timed(|| filter.clear());
    let mut inserting = Duration::ZERO;
    batches(
        keys,
        |index| index,
        |_, batch| inserting += timed(|| filter.insert_many(batch)),
    );
    let lookups = look_up(&filter, keys);
    let a_key = |time: Duration, keys| time.as_nanos() as f64 / keys as f64;
    println!(
        "  time       insert {:.2} ns per key (and {:.2} to touch the pages first), lookup {:.2} ns",
        a_key(inserting, keys),
        a_key(touching, keys),
        a_key(lookups.time, lookups.members + lookups.others),
    );
    let (lost, members) = (lookups.false_negatives, lookups.members);
    let passed = [
        check_rate(&lookups, shape.expected_fpr(keys)),
        report(
            "members",
            lost == 0,
            format!("{lost} false negatives in {members}"),
        ),
        check_evenness(&filter, keys),
        check_memory(bytes),
    ];
    Ok(!passed.contains(&false))
}

fn report(what: &str, passed: bool, details: String) -> bool {
    println!(
        "  {what:<10} {details}: {}",
        if passed { "ok" } else { "FAILED" }
    );
    passed
}

/// Calls `visit` with each batch's first index and its keys. Distinct numbers give distinct keys.
fn batches(count: u64, number: impl Fn(u64) -> u64, mut visit: impl FnMut(u64, &[u64])) {
    let mut batch = Vec::new();
    for start in (0..count).step_by(BATCH as usize) {
        batch.clear();
        batch.extend((start..count.min(start + BATCH)).map(|index| mix(number(index))));
        visit(start, &batch);
    }
}

#[derive(Default)]
struct Lookups {
    time: Duration,
    members: u64,
    false_negatives: u64,
    others: u64,
    false_positives: u64,
}

/// Asks about members from the first to the last, shuffled with keys that were never inserted.
fn look_up(filter: &impl Lookup, keys: u64) -> Lookups {
    let is_member = |index: u64| mix(!index).is_multiple_of(2);
    let number = |index| index * KEYS_A_LOOKUP + if is_member(index) { 0 } else { keys };
    let (mut tally, mut answers) = (Lookups::default(), [false; BATCH as usize]);
    batches(keys / KEYS_A_LOOKUP, number, |start, batch| {
        let answers = &mut answers[..batch.len()];
        tally.time += timed(|| filter.contains_many(batch, answers));
        for (is_member, &found) in (start..).map(is_member).zip(&*answers) {
            tally.members += u64::from(is_member);
            tally.false_negatives += u64::from(is_member & !found);
            tally.others += u64::from(!is_member);
            tally.false_positives += u64::from(!is_member & found);
        }
    });
    tally
}

/// The rate holds if the model is at most the target, and lies in Wilson's interval.
fn check_rate(lookups: &Lookups, model: f64) -> bool {
    let (found, asked) = (lookups.false_positives as f64, lookups.others as f64);
    let centre = (found + Z * Z / 2.0) / (asked + Z * Z);
    let reach = Z * (found * (asked - found) / asked + Z * Z / 4.0).sqrt() / (asked + Z * Z);
    let [rate, low, high, model_percent, target] =
        [found / asked, centre - reach, centre + reach, model, FPR].map(|rate| 100.0 * rate);
    report(
        "rate",
        (model - centre).abs() <= reach && model <= FPR,
        format!(
            "{rate:.4}% of {asked} (99.9% interval {low:.4} to {high:.4}), \
             model {model_percent:.4}%, target {target}%"
        ),
    )
}

fn check_evenness<G: BitGeometry>(filter: &Fixed<G>, keys: u64) -> bool {
    let (shape, bytes) = (filter.shape(), filter.as_bytes());
    let lines = bytes.len() as u64 / 64;
    let fill = |part: u64| {
        let [start, end] = [part, part + 1].map(|part| (part * lines / PARTS * 64) as usize);
        let words = bytes[start..end].as_chunks().0.iter();
        let set: u64 = words
            .map(|&word| u64::from(u64::from_le_bytes(word).count_ones()))
            .sum();
        set as f64 / (shape.cells().min(8 * end as u64) - 8 * start as u64) as f64
    };
    let fills: Vec<f64> = (0..PARTS).map(fill).collect();
    let mean = fills.iter().sum::<f64>() / PARTS as f64;
    let (least, most) = fills.iter().fold((mean, mean), |(least, most), &fill| {
        (fill.min(least), fill.max(most))
    });
    // A part gets a Poisson number of visits, each of which sets at most k / lines_per_key bits.
    // That bounds the standard deviation of its fill, of which chance may be allowed five.
    let lines_a_key = f64::from(shape.geometry().lines_per_key());
    let visits = keys as f64 * lines_a_key / PARTS as f64;
    let deviation = visits.sqrt() * f64::from(shape.hashes()) / lines_a_key;
    let allowed = 5.0 * deviation / (shape.cells() / PARTS) as f64;
    let [least, most, mean, allowed] = [least, most, mean, allowed].map(|fill| 100.0 * fill);
    report(
        "evenness",
        mean - least <= allowed && most - mean <= allowed,
        format!(
            "{PARTS} parts are {least:.2} to {most:.2}% full; chance allows {mean:.2} ± {allowed:.2}"
        ),
    )
}

fn check_memory(bytes: u64) -> bool {
    let Some(peak) = peak_resident_bytes() else {
        println!("  memory     not measured: it is read from Linux's /proc");
        return true;
    };
    let ratio = peak as f64 / bytes as f64;
    let details = format!("peak of {peak} bytes is {ratio:.4} times the filter");
    if bytes < LEAST_JUDGED_BYTES {
        println!("  memory     {details}: too small to judge");
        return true;
    }
    report("memory", ratio <= 1.05, details)
}

fn peak_resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kib.parse::<u64>().ok()? << 10)
}
